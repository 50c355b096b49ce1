"""Choosing and recording where the vault is."""

import os
import shutil
from dataclasses import replace
from pathlib import Path

from chatdesk.errors import InvalidInputError
from chatdesk.vault.disk import Disk, names_in
from chatdesk.vault.folders import Folders
from chatdesk.vault.manifest import has_vault_data, read_manifest, refuse_newer_format
from chatdesk.vault.slots import read_slots

_SUBFOLDER = "chatdesk"


def vault_in(folders: Folders, chosen: Path) -> Folders:
    """These folders with the vault where the user's choice means it: in `chosen` if that is empty or is a vault."""
    chosen = chosen.expanduser().resolve()
    if not chosen.is_dir():
        raise InvalidInputError(f"There is no folder {chosen}. Make it, or reconnect its drive, then try again.")
    here, below = replace(folders, vault=chosen), replace(folders, vault=chosen / _SUBFOLDER)
    is_empty = all(name.startswith(".") for name in names_in(chosen))  # Sync programs keep hidden markers.
    target = here if is_empty or _is_vault(here) else below
    own = [folders.usual_vault, folders.state, folders.cache, folders.models, folders.vault]
    if any(
        target.vault.is_relative_to(folder) or folder.is_relative_to(target.vault) for folder in map(Path.resolve, own)
    ):
        raise InvalidInputError("chatdesk already uses that folder. Choose the one that your sync program looks after.")
    if not _is_vault(target) and any(not name.startswith(".") for name in names_in(target.vault)):
        raise InvalidInputError(
            f"{target.vault} holds other files, or chats that are still arriving. Wait, or choose another folder."
        )
    refuse_newer_format(target)
    return target


def record_location(disk: Disk, folders: Folders) -> None:
    """The one step that switches this computer over. Until it is done, the old place is the vault."""
    if folders.is_relocated:
        disk.publish(folders.location_file, [os.fsencode(folders.vault) + b"\n"])
    else:
        disk.remove(folders.location_file)
        disk.flush_folder(folders.state)


def retire(disk: Disk, folders: Folders, *, is_all_elsewhere: bool) -> None:
    """Remove the vault that was left, or only set it aside. A synced folder stays, for the computers that use it."""
    if not folders.is_relocated:
        aside = disk.set_aside(folders.vault)  # First, so that half of it is never taken for a vault.
        if is_all_elsewhere:
            shutil.rmtree(aside, ignore_errors=True)


def _is_vault(folders: Folders) -> bool:
    return has_vault_data(folders) and bool(read_manifest(folders) or read_slots(folders.keys))
