"""Adding and removing the ways into an unlocked vault."""

import contextlib
import hashlib
import os

import msgspec

from chatdesk.errors import InvalidInputError
from chatdesk.vault.disk import Disk
from chatdesk.vault.errors import KeyringError, KeyringRefusedError, SaveError
from chatdesk.vault.folders import Folders
from chatdesk.vault.keychain import Keychain
from chatdesk.vault.passphrases import DEFAULT_COST, Cost, recovery_secret
from chatdesk.vault.sealing import KEY_BYTES, MasterKey
from chatdesk.vault.slots import KEYRING, PASSPHRASE, RECOVERY, Slot, read_slot_files, read_slots, wrap


def home_digest(folders: Folders) -> str:
    return hashlib.sha256(os.fsencode(folders.state)).hexdigest()[:12]


def keyring_entry(slot: Slot) -> str:
    return f"{slot.id}-{slot.home}"


def asks_for_passphrase(folders: Folders) -> bool:
    """Whether the user chose, on this computer, not to let the keyring open the vault."""
    return folders.passphrase_only_file.exists()


class WaysIn:
    """These block on Argon2id or on the keyring. They need no lock, so use them off the persistence thread."""

    def __init__(self, folders: Folders, disk: Disk, key: MasterKey) -> None:
        self._folders, self._disk, self._key = folders, disk, key

    def slots(self, kind: str | None = None) -> list[Slot]:
        ours = {slot.id: slot for slot in read_slots(self._folders.keys) if slot.key_id == self._key.id.hex()}
        return [slot for slot in ours.values() if kind in (None, slot.kind)]

    def add_keyring(self, keychain: Keychain) -> None:
        secret = os.urandom(KEY_BYTES)
        slot = wrap(self._key, KEYRING, secret, home=home_digest(self._folders))
        keychain.set(keyring_entry(slot), secret.hex())
        if keychain.get(keyring_entry(slot)) != secret.hex():
            raise KeyringRefusedError("The system keyring did not keep the key. Check the keyring, then retry.")
        try:
            self.store(slot)
        except SaveError:
            if slot not in self.slots():
                with contextlib.suppress(KeyringError):
                    keychain.delete(keyring_entry(slot))
            raise

    def set_passphrase(self, passphrase: str, cost: Cost = DEFAULT_COST) -> None:
        """The old passphrase stops working only once the new one is on disk."""
        if not passphrase:
            raise InvalidInputError("The passphrase is empty. Type one that you will remember.")
        self._replace(wrap(self._key, PASSPHRASE, passphrase, cost=cost))

    def set_recovery_code(self, code: str) -> None:
        """`code` comes from `new_recovery_code`, and replaces any earlier one."""
        secret = recovery_secret(code)
        if secret is None:
            raise InvalidInputError("That is not a recovery code. Check it for typing errors.")
        self._replace(wrap(self._key, RECOVERY, secret))

    def remove(self, *slots: Slot) -> None:
        doomed = {slot.id for slot in slots}
        if all(slot.id in doomed for slot in self.slots()):
            raise InvalidInputError("This is the last way into your chats. Add another before you remove it.")
        try:
            for name, slot in read_slot_files(self._folders.keys).items():
                if (slot and slot.id in doomed) or name[:16] in doomed:  # Damaged and conflict copies too.
                    self._disk.remove(self._folders.keys / name)
            self._disk.flush_folder(self._folders.keys)
        except OSError as error:
            raise SaveError(error) from error

    def store(self, slot: Slot) -> None:
        """Write whichever of its two copies is absent or differs."""
        on_disk = read_slot_files(self._folders.keys)
        try:
            for name in slot.file_names:
                if on_disk.get(name) != slot:
                    self._disk.publish(self._folders.keys / name, [msgspec.json.encode(slot) + b"\n"])
        except OSError as error:
            raise SaveError(error) from error

    def _replace(self, slot: Slot) -> None:
        old = self.slots(slot.kind)
        self.store(slot)
        if old:
            self.remove(*old)
