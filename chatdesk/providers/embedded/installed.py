"""The models that are installed on this computer: one small record for each, beside the downloaded files."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from chatdesk.providers.embedded.catalogue import Offer
from chatdesk.providers.embedded.file_names import parts_of
from chatdesk.providers.embedded.header import active_size, has_vision, trained_context
from chatdesk.session.ids import derived_id

DEFAULT_CONTEXT = 8_192
SMALLEST_CONTEXT = 256  # llama.cpp rounds a window up to a multiple of this.
_OFFER_FILE = "offer"


class Installed(msgspec.Struct, frozen=True):
    """`path` and `projector` are bare names for a download, and absolute for files that the user keeps elsewhere."""

    name: str
    label: str
    path: str
    size: int
    sha256: str
    trained_context: int
    repository: str = ""
    source: str = ""  # Its revision and file in the repository.
    projector: str = ""
    active_size: int = 0  # As in `Offer`.

    @property
    def sees_images(self) -> bool:
        return bool(self.projector)

    def context_for(self, wanted: int | None) -> int:
        tokens = max(SMALLEST_CONTEXT, (wanted or DEFAULT_CONTEXT) // SMALLEST_CONTEXT * SMALLEST_CONTEXT)
        return min(tokens, self.trained_context)


class InstalledModels:
    """`models` is the result of the last `scan`, and None before the first. Every method touches the disk."""

    def __init__(self, folder: Path, publish: Callable[[Path, list[bytes]], None]) -> None:
        """`publish` puts a whole file in place, or leaves the old one."""
        self.folder, self._publish = folder, publish
        self.models: dict[str, Installed] | None = None
        self._failed_projectors: set[str] = set()

    def scan(self) -> dict[str, Installed]:
        found = []
        for record in self.folder.glob("*.json"):
            with suppress(OSError, msgspec.DecodeError):
                model = msgspec.json.decode(record.read_bytes(), type=Installed)
                if model.projector in self._failed_projectors or not (self.folder / model.projector).is_file():
                    model = msgspec.structs.replace(model, projector="")
                if all((self.folder / part).is_file() for part in parts_of(model.path)):
                    found.append(model)
        self.models = {model.name: model for model in sorted(found, key=lambda model: model.size)}
        return self.models

    def path_of(self, model: Installed) -> Path:
        return self.folder / model.path

    def projector_of(self, model: Installed) -> Path | None:
        return self.folder / model.projector if model.projector else None

    def set_projector_aside(self, model: Installed) -> None:
        """Until the app next starts, the model is for text only."""
        self._failed_projectors.add(model.projector)
        self.scan()

    def download_folder(self, name: str) -> Path:
        """Where an unfinished download waits."""
        return self.folder / f"{derived_id(name)}.download"

    def note_download(self, offer: Offer) -> None:
        (self.download_folder(offer.name) / _OFFER_FILE).write_bytes(msgspec.json.encode(offer))

    def unfinished(self) -> dict[str, tuple[Offer, int]]:
        """By name, each with the bytes that it has so far."""
        found = {}
        for folder in self.folder.glob("*.download"):
            with suppress(OSError, msgspec.DecodeError):
                offer = msgspec.json.decode((folder / _OFFER_FILE).read_bytes(), type=Offer)
                found[offer.name] = (offer, min(offer.size, sum(file.stat().st_size for file in folder.iterdir())))
        return found

    def free_space(self) -> int:
        import shutil  # Late: it brings the compression libraries.

        return shutil.disk_usage(next(path for path in (self.folder, *self.folder.parents) if path.exists())).free

    def adopt(self, offer: Offer, parts: Sequence[Path], projector: Path | None, sha256: str) -> Installed:
        """Move a finished download into place."""
        stem = derived_id(offer.name)
        names = parts_of(f"{stem}-00001-of-{len(parts):05}.gguf" if len(parts) > 1 else f"{stem}.gguf")
        moves, projector_name = dict(zip(names, parts, strict=True)), ""
        if projector and has_vision(projector):
            projector_name = f"{stem}-mmproj.gguf"
            moves[projector_name] = projector
        model = Installed(
            name=offer.name,
            label=offer.label,
            path=names[0],
            size=sum(file.stat().st_size for file in moves.values()),
            sha256=sha256,
            trained_context=trained_context(parts[0]),
            repository=offer.repository,
            source=offer.source,
            projector=projector_name,
            active_size=active_size(parts),
        )
        for source in moves.values():
            source.chmod(0o600)
            with source.open("r+b") as file:
                os.fsync(file.fileno())
        for name, source in moves.items():
            source.replace(self.folder / name)
        self.record(model)
        self.discard_download(offer.name)
        return model

    def record(self, model: Installed) -> None:
        self._failed_projectors.discard(model.projector)
        self._publish(self._record_path(model.name), [msgspec.json.encode(model)])
        self.scan()

    def remove(self, name: str) -> None:
        """A file that the user keeps elsewhere is only forgotten."""
        for file in self.folder.glob(f"{derived_id(name)}*.gguf"):
            file.unlink(missing_ok=True)
        self._record_path(name).unlink(missing_ok=True)
        self.discard_download(name)
        self.scan()

    def discard_download(self, name: str) -> None:
        import shutil

        shutil.rmtree(self.download_folder(name), ignore_errors=True)

    def _record_path(self, name: str) -> Path:
        return self.folder / f"{derived_id(name)}.json"
