"""The short list of models that chatdesk offers to download."""

from pathlib import PurePosixPath
from typing import Final

import msgspec

from chatdesk.resources import resource_path

TINY_NAME: Final = "SmolLM2-135M-Instruct"


class Offer(msgspec.Struct, frozen=True):
    """`file` is empty for the tiny model, which is converted here. `size` is for show: the hub has the last word."""

    label: str
    repository: str
    file: str
    size: int
    about: str = ""
    memory_gb: int = 0  # The least that leaves room for the model, its context and the user's other programs.

    @property
    def name(self) -> str:
        """What the model is called once it is installed."""
        return PurePosixPath(self.file).stem if self.file else TINY_NAME

    def fits(self, memory: int) -> bool:
        return self.memory_gb * 10**9 <= memory


def read_catalogue() -> list[Offer]:
    """Smallest first, so the first is the tiny model."""
    return msgspec.json.decode(resource_path("catalogue.json").read_bytes(), type=list[Offer])


def best_for(catalogue: list[Offer], memory: int, free_disk: int) -> Offer:
    fitting = [offer for offer in catalogue if offer.fits(memory) and offer.size * 1.5 <= free_disk]
    return fitting[-1] if fitting else catalogue[0]
