"""Telling chatdesk's own files from what sync programs and file managers put beside them."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from chatdesk.patterns import lazily
from chatdesk.vault.disk import is_temporary, names_in

HASHED_NAME = lazily(r"(?<![0-9a-f])[0-9a-f]{32}(?![0-9a-f])")
is_usual_log_name = re.compile(r"[0-9a-f]{32}\.(?:log|arc)").fullmatch  # Nearly all are, and need no other test.
_OWN_MAGIC, LOG_MAGIC = b"CHATD", b"CHATDLOG"
_TOP_FOLDER = lazily(r"(?i)(?<![a-z])(sessions|archive|blobs|library|tombstones|keys)(?![a-z])")
_FOREIGN = lazily(
    r"(?i)desktop\.ini|(eh)?thumbs\.db|icon\r|lost\+found|system volume information|\$recycle\.bin|"
    r"@eadir|[@#](recycle|snapshot|recently-snapshot|tmp)|"
    r"\.(ds_store|directory|localized|stfolder|stignore|appledouble)|(\._|[.~]syncthing[.~]).*|.*:zone\.identifier",
    re.DOTALL,
)
# What iCloud, Nextcloud, ownCloud and odrive leave where a file or folder is not downloaded.
_PLACEHOLDER = lazily(r"\.(.+)\.icloud|(.+)\.(?:nextcloud|owncloud|cloudf?)")


def is_foreign(name: str) -> bool:
    """Made by a system or a sync program for itself, and worth nothing elsewhere."""
    return _FOREIGN.fullmatch(name) is not None or is_temporary(name)


def is_ignored(name: str) -> bool:
    return (name.startswith((".", "~")) or is_foreign(name)) and not stands_for(name)


def stands_for(name: str) -> str:
    """The name of the file that this placeholder stands for. Empty if it is no placeholder."""
    return (match[1] or match[2]) if (match := _PLACEHOLDER.fullmatch(name)) else ""


def is_awaited(path: str) -> bool:
    """Whether this is a placeholder, and its file has not come."""
    folder, _, name = path.rpartition(os.sep)
    return bool(real := stands_for(name)) and not Path(folder, real).exists()


def top_folder_of(name: str) -> str:
    """Which of the vault's folders this is, or is a twin of, as `sessions (1)` is. Empty if none."""
    return match[1].lower() if (match := _TOP_FOLDER.search(name)) else ""


def hashed_name_in(name: str) -> str:
    return match[0] if (match := HASHED_NAME.search(name.lower())) else ""


def is_log(file: os.DirEntry[str]) -> bool:
    """By the name that chatdesk gave it, or by its first bytes if a sync program has changed that too much."""
    if is_usual_log_name(file.name):
        return file.is_file()
    surely, maybe = _names_a_log(file.name.lower())
    return maybe and file.is_file() and (surely or first_bytes(file.path, len(LOG_MAGIC)) == LOG_MAGIC)


def _names_a_log(name: str) -> tuple[bool, bool]:
    has_id = HASHED_NAME.search(name) is not None
    maybe = (has_id or ".log" in name or ".arc" in name) and not stands_for(name)
    return has_id and name.endswith((".log", ".arc")), maybe


def blob_name_of(name: str) -> str:
    """The hashed id of the attachment that a file of this name holds, if it holds one."""
    is_blob = ".blob" in name.lower() and not stands_for(name)
    return hashed_name_in(name) if is_blob else ""


def is_sealed(path: str) -> bool:
    return first_bytes(path, len(_OWN_MAGIC)) == _OWN_MAGIC


def first_bytes(path: str, count: int) -> bytes:
    try:
        with Path(path).open("rb") as file:
            return file.read(count)
    except OSError:
        return b""


def entries_in(folder: str | Path) -> list[os.DirEntry[str]]:
    """Without the hidden and the foreign."""
    try:
        with os.scandir(folder) as found:
            return [entry for entry in found if is_usual_log_name(entry.name) or not is_ignored(entry.name)]
    except (FileNotFoundError, NotADirectoryError):
        return []


def has_entries(folder: str | Path) -> bool:
    return not all(map(is_ignored, names_in(Path(folder))))


def is_folder(entry: os.DirEntry[str]) -> bool:
    """A link counts only under one of chatdesk's own names, so that no walk wanders off through someone else's."""
    is_own = _TOP_FOLDER.fullmatch(entry.name) or HASHED_NAME.fullmatch(entry.name)
    return entry.is_dir(follow_symlinks=bool(is_own))


def walk(folder: str | Path, unreadable: Callable[[OSError], None] = lambda _: None) -> Iterator[os.DirEntry[str]]:
    """Every file and folder below this one, without the hidden and the foreign."""
    try:
        entries = entries_in(folder)
    except OSError as error:
        unreadable(error)
        return
    for entry in entries:
        yield entry
        if is_folder(entry):
            yield from walk(entry.path, unreadable)


def key_folder_files(keys: Path) -> list[Path]:
    """Those in the folder of keys and in its twins."""
    try:
        tops = [entry.path for entry in entries_in(keys.parent) if top_folder_of(entry.name) == keys.name]
    except OSError:
        tops = [str(keys)]
    found = (entry for top in tops for entry in walk(top, _raise_in(keys)))
    return sorted(Path(entry.path) for entry in found if entry.is_file() and not stands_for(entry.name))


def _raise_in(folder: Path) -> Callable[[OSError], None]:
    def unreadable(error: OSError) -> None:
        if error.filename == str(folder):
            raise error

    return unreadable
