"""Opens the vault for a command, asking on the terminal for whatever that needs."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

from chatdesk.cli.output import ProgressLine
from chatdesk.session.progress import Steps

if TYPE_CHECKING:
    from chatdesk.vault.folders import Folders
    from chatdesk.vault.service import VaultService
    from chatdesk.vault.store import Store

T = TypeVar("T")


@contextmanager
def opened_vault(folders: "Folders | None" = None, *, create: bool = False) -> Iterator["VaultService"]:
    """Only commands that bring something new pass `create`. Leaving the block saves what is queued."""
    from chatdesk.vault.folders import Folders
    from chatdesk.vault.opening import open_vault

    service = open_vault(folders or Folders.find(), create=create)
    try:
        yield service
    finally:
        service.close()


def run_job(service: "VaultService", steps: Callable[["Store"], Steps[T]], label: str = "") -> T:
    """Shows its progress, and cancels it on Ctrl+C."""
    with ProgressLine(label) as progress:
        job = service.run_steps(steps, on_progress=progress)
        try:
            return job.future.result()
        except KeyboardInterrupt:
            job.cancel()
            raise
