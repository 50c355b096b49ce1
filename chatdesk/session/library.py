"""What belongs to no single chat: notebooks, memories, connections, presets and shared settings."""

from collections.abc import Iterable
from typing import Any, ClassVar, TypeVar

import msgspec

from chatdesk.session.events import Assignment, Event, Part, Value
from chatdesk.session.registers import Edit, Family, Field, Registers
from chatdesk.session.values import ModelRef, Sampling

T = TypeVar("T")
_EXISTS = "exists"


class Item(Value, frozen=True):
    """Stored as one field for each attribute, `<kind>/<id>/<attribute>`, so that edits on two computers both hold."""

    kind: ClassVar[str]
    id: str


class Notebook(Item, frozen=True):
    kind: ClassVar[str] = "notebook"
    name: str = ""
    instructions: str = ""
    model: ModelRef | None = None


class NotebookFile(Item, frozen=True):
    """Its blob's owner is the notebook."""

    kind: ClassVar[str] = "notebook_file"
    notebook: str = ""
    part: Part = Part("attachment")
    at: float = 0.0


class Memory(Item, frozen=True):
    """`scope` is "everywhere", or "chat" or "notebook" with that one's id in `scope_id`."""

    kind: ClassVar[str] = "memory"
    text: str = ""
    tags: tuple[str, ...] = ()
    code: str = ""
    confidence: float | None = None
    scope: str = "everywhere"
    scope_id: str = ""
    source_session: str = ""
    source_message: str = ""
    local_only: bool = False  # From a local chat: a hosted model gets it only by consent.
    at: float = 0.0


class Connection(Item, frozen=True):
    """`api` is openai, anthropic, gemini, ollama or embedded. `preset` names the service, where it is a known one."""

    kind: ClassVar[str] = "connection"
    name: str = ""
    api: str = "openai"
    preset: str = ""
    base_url: str = ""
    api_key: str = ""

    def __repr__(self) -> str:
        return f"Connection(id={self.id!r}, api={self.api!r})"


class Preset(Item, frozen=True):
    kind: ClassVar[str] = "preset"
    name: str = ""
    system: str = ""
    sampling: Sampling = Sampling()
    model: ModelRef | None = None


ItemT = TypeVar("ItemT", bound=Item)

DEFAULT_MODEL: Field[ModelRef | None] = Field("setting/default_model", ModelRef, None)
DEFAULT_SYSTEM = Field("setting/default_system", str, "")


class Library:
    """An unchanging view of the library, safe to read on any thread."""

    def __init__(self, events: Iterable[Event] = ()) -> None:
        self.registers = Registers()
        self.clock = 0
        for event in events:
            self.clock = max(self.clock, event.clock)
            if isinstance(event, Assignment):
                self.registers.assign(event)
        self._by_kind: dict[str, dict[str, Any]] = {}

    def get(self, field: Field[T]) -> T:
        return self.registers.get(field)

    def members(self, family: Family[T]) -> dict[str, T]:
        return self.registers.members(family)

    def items(self, kind: type[ItemT]) -> list[ItemT]:
        """Oldest first."""
        return list(self._items(kind).values())

    def find(self, kind: type[ItemT], item_id: str) -> ItemT | None:
        return self._items(kind).get(item_id)

    def edits_to_put(self, item: Item) -> list[Edit]:
        stored = self.find(type(item), item.id)
        prefix = f"{item.kind}/{item.id}/"
        changed = [
            Edit(prefix + name, msgspec.to_builtins(getattr(item, name)))
            for name in item.__struct_fields__
            if name != "id" and (stored is None or getattr(stored, name) != getattr(item, name))
        ]
        return changed if stored else [*changed, Edit(prefix + _EXISTS, True)]

    def edits_to_remove(self, kind: type[Item], item_id: str) -> list[Edit]:
        """Every attribute is cleared as well, so that its words leave the disk with the next rewrite."""
        prefix = f"{kind.kind}/{item_id}/"
        return [Edit(key, None) for key in self.registers.winners if key.startswith(prefix)]

    def _items(self, kind: type[ItemT]) -> dict[str, ItemT]:
        if kind.kind not in self._by_kind:
            prefix, suffix = f"{kind.kind}/", f"/{_EXISTS}"
            births = [
                winner
                for key, winner in self.registers.winners.items()
                if key.startswith(prefix) and key.endswith(suffix) and winner.value
            ]
            ids = [birth.key[len(prefix) : -len(suffix)] for birth in sorted(births, key=lambda birth: birth.order)]
            attributes = [field for field in msgspec.structs.fields(kind) if field.name != "id"]
            self._by_kind[kind.kind] = {item_id: self._assemble(kind, item_id, attributes) for item_id in ids}
        return self._by_kind[kind.kind]

    def _assemble(self, kind: type[ItemT], item_id: str, attributes: list[msgspec.structs.FieldInfo]) -> ItemT:
        prefix = f"{kind.kind}/{item_id}/"
        values = {field.name: self.get(Field(prefix + field.name, field.type, field.default)) for field in attributes}
        return kind(id=item_id, **values)
