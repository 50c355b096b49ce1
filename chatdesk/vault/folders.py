"""Where chatdesk keeps things."""

import errno
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

_LOCATION_FILE = "vault-location"


@dataclass(frozen=True)
class Folders:
    vault: Path  # The user's data. Safe to copy, back up or sync.
    state: Path  # This computer only.
    cache: Path  # Disposable.
    models: Path
    usual_vault: Path  # Where the vault is unless it was moved to a synced folder.

    @classmethod
    def find(cls, home: str | os.PathLike[str] | None = None) -> Self:
        """Changes nothing on disk."""
        home = home or os.environ.get("CHATDESK_HOME")
        if home:
            data = Path(home).expanduser().resolve()
            state, cache = data / "state", data / "cache"
        else:
            import platformdirs

            places = platformdirs.PlatformDirs("chatdesk", appauthor=False)
            data, state, cache = places.user_data_path, places.user_state_path, places.user_cache_path
            if state == data:  # Windows and macOS have one folder for both.
                state = data / "state"
        return cls(data / "vault", state, cache, data / "models", data / "vault").refreshed()

    def refreshed(self) -> Self:
        """With the vault where it is now, which a move to a synced folder changes."""
        try:
            recorded = os.fsdecode(self.location_file.read_bytes().rstrip(b"\r\n"))
        except (FileNotFoundError, NotADirectoryError):
            recorded = ""
        return type(self)(Path(recorded or self.usual_vault), self.state, self.cache, self.models, self.usual_vault)

    @property
    def location_file(self) -> Path:
        """Holds the path of a vault that was moved."""
        return self.state / _LOCATION_FILE

    @property
    def passphrase_only_file(self) -> Path:
        """Exists while the user wants to be asked for the passphrase on this computer."""
        return self.state / "ask-for-passphrase"

    @property
    def lends_key_file(self) -> Path:
        """Exists while Lock takes the key out of this computer's keyring, and unlocking puts it back."""
        return self.state / "keyring-until-locked"

    @property
    def keyring_entries(self) -> Path:
        """A file for each key, with the name of this computer's keyring entry for it."""
        return self.state / "keyring-entries"

    @property
    def meaning_file(self) -> Path:
        """Exists while search by meaning is on for this computer."""
        return self.state / "search-by-meaning"

    @cached_property  # Every save looks for it.
    def pin_file(self) -> Path:
        """Says which key this computer expects, once the key has been replaced."""
        return self.state / "key-in-use.json"

    @property
    def resealing_file(self) -> Path:
        """Exists while files of this computer's may still be under an earlier key."""
        return self.state / "resealing"

    @property
    def is_relocated(self) -> bool:
        return self.vault != self.usual_vault

    @cached_property  # Every save reads it.
    def manifest(self) -> Path:
        return self.vault / "vault.json"

    @cached_property
    def keys(self) -> Path:
        return self.vault / "keys"

    @cached_property
    def sessions(self) -> Path:
        return self.vault / "sessions"

    @cached_property
    def archive(self) -> Path:
        return self.vault / "archive"

    @property
    def library(self) -> Path:
        return self.vault / "library"

    @property
    def blobs(self) -> Path:
        return self.vault / "blobs"

    @property
    def tombstones(self) -> Path:
        return self.vault / "tombstones"

    def vault_is_present(self) -> bool:
        """False for the empty mount point that an unplugged drive leaves behind."""
        return self.keys.is_dir() or self.manifest.is_file()

    def require_vault(self) -> None:
        """Call before making a file in the vault, so that an absent vault is never begun afresh."""
        if not self.vault_is_present():
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT))
