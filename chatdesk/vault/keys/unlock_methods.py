"""Adding and removing the ways into an unlocked vault."""

import contextlib
import errno
import hashlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from chatdesk.errors import InvalidInputError
from chatdesk.translation import plural, to_translate, tr
from chatdesk.vault.disk import Disk
from chatdesk.vault.errors import (
    KeyringError,
    KeyringRefusedError,
    KeyringUnavailableError,
    SaveError,
    WrongPassphraseError,
)
from chatdesk.vault.folders import Folders
from chatdesk.vault.keys.keychain import Keychain
from chatdesk.vault.keys.manifest import require_writable
from chatdesk.vault.keys.passphrases import DEFAULT_COST, Cost, recovery_secret
from chatdesk.vault.keys.pinning import read_pin
from chatdesk.vault.keys.recipients import Recipients
from chatdesk.vault.keys.replacements import Replacement, ended_ids, read_replacements, replacement, write_replacement
from chatdesk.vault.keys.slots import (
    KEYRING,
    PASSPHRASE,
    RECOVERY,
    Opened,
    Slot,
    read_slot_files,
    read_slots,
    unwrap_typed,
    wrap,
)
from chatdesk.vault.keys.vouching import voucher_files
from chatdesk.vault.sealing import KEY_BYTES, MasterKey

KEYRING_ONLY = to_translate(
    "Only this computer's keyring opens your chats. If it is lost or reset, nobody can ever read them again."
)


def home_digest(folders: Folders) -> str:
    return hashlib.sha256(os.fsencode(folders.state)).hexdigest()[:12]


def keyring_entry(slot: Slot) -> str:
    return f"{slot.id}-{slot.home}"


def asks_for_passphrase(folders: Folders) -> bool:
    """Whether the user chose, on this computer, not to let the keyring open the vault."""
    return folders.passphrase_only_file.exists()


def uses_keyring(folders: Folders) -> bool:
    """Whether this computer's keyring is meant to open the vault. The keyring itself is not asked."""
    home = home_digest(folders)
    return not asks_for_passphrase(folders) and any(slot.home == home for slot in read_slots(folders.keys))


def unwrap_entry(slot: Slot, stored: str | None) -> Opened | None:
    try:
        return slot.open(bytes.fromhex(stored)) if stored else None
    except ValueError:
        return None


class UnlockStatus(NamedTuple):
    """What the key files say. The times are when each was set, and None where there is none."""

    uses_keyring: bool  # On this computer.
    passphrase: int | None
    recovery_code: int | None
    lends_key: bool = False  # The keyring has it only until Lock.

    @property
    def can_lock(self) -> bool:
        """Locking means nothing where the keyring would open the vault again."""
        return self.passphrase is not None and (self.lends_key or not self.uses_keyring)

    @property
    def opens_elsewhere(self) -> bool:
        return self.passphrase is not None or self.recovery_code is not None


class KeyWarnings(NamedTuple):
    rests_on_keyring: bool
    doubled: dict[str, str]


class UnlockMethods:
    """These block on Argon2id or on the keyring. They need no lock, so use them off the persistence thread."""

    def __init__(self, folders: Folders, disk: Disk, key: MasterKey) -> None:
        self._folders, self._disk, self._key = folders, disk, key
        self._recipients = Recipients(folders, disk, key)

    def slots(self, kind: str | None = None) -> list[Slot]:
        return list({slot.id: slot for slot in self.readings() if kind in (None, slot.kind)}.values())

    def readings(self) -> list[Slot]:
        """Both copies of a slot where they disagree, since only its secret tells which is right."""
        slots = self._on_disk()
        ended = ended_ids(slots, self._replacements())
        return [slot for slot in slots if slot.id not in ended]

    def ended(self) -> set[str]:
        """The ids of slots that were replaced or removed, and whose files are still here or have come back."""
        return ended_ids(self._on_disk(), self._replacements())

    def rests_on_keyring(self) -> bool:
        return {slot.kind for slot in self.slots()} == {KEYRING}

    def doubled(self) -> dict[str, str]:
        """What to tell the user, by kind, where several work. Only the user knows which of them is remembered."""
        kinds = [slot.kind for slot in self.slots()]
        said = {
            PASSPHRASE: plural(
                "{count} passphrase opens your chats, set on different computers or brought back from a copy.",
                "{count} passphrases open your chats, set on different computers or brought back from a copy.",
                kinds.count(PASSPHRASE),
            ),
            RECOVERY: plural(
                "{count} recovery code opens your chats, set on different computers or brought back from a copy.",
                "{count} recovery codes open your chats, set on different computers or brought back from a copy.",
                kinds.count(RECOVERY),
            ),
        }
        advice = tr("Set a new one, and it replaces them all.")
        return {kind: f"{text} {advice}" for kind, text in said.items() if kinds.count(kind) > 1}

    def warnings(self) -> KeyWarnings:
        return KeyWarnings(self.rests_on_keyring(), self.doubled())

    def status(self) -> UnlockStatus:
        slots = self.slots()
        passphrase, code = (
            max((slot.created for slot in slots if slot.kind == kind), default=None) for kind in (PASSPHRASE, RECOVERY)
        )
        return UnlockStatus(uses_keyring(self._folders), passphrase, code, self._folders.lends_key_file.exists())

    def working_keyring(self, keychain: Keychain) -> str:
        """The keyring's name if it really opens the vault for this home, and otherwise an empty string."""
        return keychain.name() if self._own_keyring_slot(keychain) else ""

    def use_keyring(self, keychain: Keychain) -> None:
        """Let this computer's keyring open the vault without a question."""
        if not self.working_keyring(keychain):
            self.add_keyring(keychain)
        self.delete_replaced_entries(keychain)
        try:
            self._disk.remove(self._folders.passphrase_only_file)
        except OSError as error:
            raise SaveError(error) from error

    def ask_for_passphrase(self, passphrase: str, keychain: Keychain) -> None:
        """Take the key out of this computer's keyring, once the user has shown that they know the passphrase."""
        self._leave_keyring(keychain, [self._proven(passphrase)])
        try:
            self._disk.remove(self._folders.lends_key_file)
        except OSError as error:
            raise SaveError(error) from error

    def allow_locking(self, passphrase: str) -> None:
        """For a keyring user, who may not have typed the passphrase in years and must not be locked out."""
        self._proven(passphrase)
        try:
            self._disk.publish(self._folders.lends_key_file, [])
        except OSError as error:
            raise SaveError(error) from error

    def lock(self, keychain: Keychain) -> None:
        """Leave nothing on this computer that opens the vault without a secret from the user."""
        status = self.status()
        if not status.can_lock:
            raise InvalidInputError(tr("Lock needs a passphrase. Set one first."))
        if status.uses_keyring:
            self.working_keyring(keychain)  # One that cannot be reached would keep the key, so that is an error.
            self._leave_keyring(keychain, [slot for slot in self.readings() if slot.kind == PASSPHRASE])

    def _proven(self, passphrase: str) -> Slot:
        slots = [slot for slot in self.readings() if slot.kind == PASSPHRASE]
        if not slots:
            raise InvalidInputError(tr("There is no passphrase to ask for. Set one first."))
        if not (proven := unwrap_typed(slots, passphrase)):
            raise WrongPassphraseError(tr("That passphrase is wrong. Try again, or set a new one first."))
        return proven.slot

    def _leave_keyring(self, keychain: Keychain, relying_on: list[Slot]) -> None:
        try:
            opened = list(_opened_by(keychain, self.readings()))
        except KeyringUnavailableError:
            opened = []
        own = [slot for slot in self.slots() if self._is_this_homes(slot)]
        for slot in opened:
            if slot in own:  # Another home's entry stays: the folder that this one was copied from needs it.
                keychain.delete(keyring_entry(slot))
        # In a synced folder, a slot that this keyring does not open may be another computer's with the same path.
        given_up = [slot for slot in own if slot in opened] if self._folders.is_relocated else own + opened
        self.remove(*given_up, relying_on=relying_on)
        self.delete_replaced_entries(keychain)
        try:
            self._disk.publish(self._folders.passphrase_only_file, [])
        except OSError as error:
            raise SaveError(error) from error

    def add_keyring(self, keychain: Keychain) -> None:
        slot = self.enrol(keychain)
        try:
            self._store_in_vault(slot)
        finally:
            self.withdraw_unless_stored(slot, keychain)

    def enrol(self, keychain: Keychain) -> Slot:
        """Put a new secret in the keyring and read it back. The slot that it opens is not stored yet."""
        secret = os.urandom(KEY_BYTES)
        slot = wrap(self._key, KEYRING, secret, home=home_digest(self._folders)).slot
        keychain.set(keyring_entry(slot), secret.hex())
        if keychain.get(keyring_entry(slot)) != secret.hex():
            raise KeyringRefusedError(tr("The system keyring did not keep the key. Check the keyring, then retry."))
        self.note_entry(slot)
        return slot

    def note_entry(self, slot: Slot) -> None:
        """When another computer replaces the key, the slot that names the entry is gone before this one hears of it."""
        note, entry = self._folders.keyring_entries / slot.key_id, keyring_entry(slot).encode()
        with contextlib.suppress(OSError):
            if not note.exists() or note.read_bytes() != entry:
                self._disk.publish(note, [entry])

    def delete_replaced_entries(self, keychain: Keychain) -> None:
        """Those of keys that this computer no longer accepts. Call once a way into the new key has been proven."""
        pin = read_pin(self._folders)
        for key_id in pin.replaced if pin and pin.admits(self._key) else ():
            note = self._folders.keyring_entries / key_id
            with contextlib.suppress(OSError, KeyringError):  # The next launch tries again.
                entry = note.read_text("ascii", "replace")
                if entry.endswith(f"-{home_digest(self._folders)}"):  # Else the home that this was copied from has it.
                    keychain.delete(entry)
                self._disk.remove(note)

    def withdraw_unless_stored(self, slot: Slot, keychain: Keychain) -> None:
        if slot.kind == KEYRING and slot not in self.readings():
            with contextlib.suppress(KeyringError):
                keychain.delete(keyring_entry(slot))

    def set_passphrase(self, passphrase: str, cost: Cost = DEFAULT_COST) -> None:
        """The old passphrase stops working only once the new one is on disk."""
        if not passphrase:
            raise InvalidInputError(tr("The passphrase is empty. Type one that you will remember."))
        self._replace(wrap(self._key, PASSPHRASE, passphrase, cost=cost), self._on_disk(PASSPHRASE))

    def remove_passphrase(self, keychain: Keychain) -> None:
        """A key file alone proves nothing, since its keyring entry may be lost or on another computer."""
        if not (keyring := self.keyring_in_use(keychain)):
            raise InvalidInputError(
                tr("The passphrase is what opens your chats on this computer. Let the system keyring open them first.")
            )
        self.remove(*self.slots(PASSPHRASE), relying_on=keyring)

    def set_recovery_code(self, code: str) -> None:
        """`code` comes from `new_recovery_code`, and replaces any earlier one."""
        secret = recovery_secret(code)
        if secret is None:
            raise InvalidInputError(tr("That is not a recovery code. Check it for typing errors."))
        self._replace(wrap(self._key, RECOVERY, secret), self._on_disk(RECOVERY))

    def remove_recovery_code(self, keychain: Keychain) -> None:
        if self._folders.is_relocated:
            raise InvalidInputError(tr("Synced chats always have a recovery code. Replace it with a new one instead."))
        self.remove(*self.slots(RECOVERY), relying_on=self.slots(PASSPHRASE) or self.keyring_in_use(keychain))

    def remove(self, *slots: Slot, relying_on: Sequence[Slot] = ()) -> None:
        """In any copy of the vault, `slots` stop working once one of `relying_on` is there too."""
        if not any(slot in relying_on for slot in self.readings()):
            raise InvalidInputError(tr("This is the last way into your chats. Add another before you remove it."))
        if slots:
            self._record(replacement(slots, relying_on))
            self._forget(slots)
            self._delete({slot.id for slot in slots})

    def readmit(self, slots: list[Slot], typed: str) -> None:
        """Add a backup's ways in. `typed` opens one of them, and works from now on even if it was replaced since.

        It gets a new slot, which no record of a replacement can name, here or on its way here.
        """
        for slot in slots:
            self.store(slot)
        same = [slot for slot in dict.fromkeys(slots + self._on_disk()) if unwrap_typed([slot], typed)]
        code = recovery_secret(typed) if same[0].kind == RECOVERY else None
        self._replace(wrap(self._key, same[0].kind, code or typed, cost=same[0].cost), same)

    def slots_with(self, there: "UnlockMethods") -> list[Slot]:
        """Those of this copy of the vault and of another that neither has replaced or removed."""
        slots = self.slots() + there.slots()
        ended = ended_ids(slots, self._replacements() + there._replacements())
        return [slot for slot in slots if slot.id not in ended]

    def copy_to(self, there: "UnlockMethods") -> None:
        """Into another copy of this vault. A passphrase or code that was changed there is not undone from here."""
        here, known, live = self._replacements(), there._replacements(), self.slots_with(there)
        theirs = [slot for slot in there.slots() if slot in live]
        newer = {slot_id for record in here for slot_id in record.new}
        recorded = {slot_id for record in here + known for slot_id in (*record.old, *record.new)}
        for path in voucher_files(self._folders.keys, self._key):
            there._disk.publish(there._folders.keys / path.name, [path.read_bytes()])
        for slot in self.slots():
            rivals = {other.id for other in theirs if other.kind == slot.kind != KEYRING}
            # A rival that no record names may have replaced this one under release 1.0, which keeps no records.
            if not rivals or slot.id in rivals or (slot.id in newer and rivals <= recorded):
                there.store(slot)
        for record in here:
            if record not in known:
                there._record(record)
        there.delete_ended()

    def delete_ended(self) -> None:
        if ended := self.ended():
            self._forget([slot for slot in self._on_disk() if slot.id in ended and self._recipients.of(slot)])
            self._delete(ended)

    def _delete(self, doomed: set[str]) -> None:
        files = read_slot_files(self._folders.keys)
        # Damaged and conflict copies too.
        names = [name for name, slot in files.items() if (slot.id if slot else Path(name).name[:16]) in doomed]
        try:
            for name in names:
                self._disk.remove(self._folders.keys / name)
                self._disk.flush_folder((self._folders.keys / name).parent)
        except OSError as error:
            raise SaveError(error) from error

    def store(self, slot: Slot) -> None:
        """Write whichever of its two copies is absent or differs, and read it back."""
        on_disk, encoded = read_slot_files(self._folders.keys), msgspec.json.encode(slot) + b"\n"

        def check(written: Path) -> None:
            if written.read_bytes() != encoded:
                raise OSError(errno.EIO, "a key file did not read back")

        try:
            for name in slot.file_names:
                if on_disk.get(name) != slot:
                    self._disk.publish(self._folders.keys / name, [encoded], check)
        except OSError as error:
            raise SaveError(error) from error

    def _store_in_vault(self, slot: Slot) -> None:
        """A key file written where an unplugged drive belongs would pass for the vault."""
        try:
            require_writable(self._folders, self._key)
        except OSError as error:
            raise SaveError(error) from error
        self.store(slot)

    def _replace(self, new: Opened, old: list[Slot]) -> None:
        slot = new.slot
        if old:  # The record comes first, so that the one write that makes the new slot work also ends the old.
            self._record(replacement(old, [slot]))
        self._forget([slot])
        self._store_in_vault(slot)
        self._recipients.note(slot, new.recipient)
        self.delete_ended()

    def _forget(self, slots: Sequence[Slot]) -> None:
        try:
            for kind in {PASSPHRASE, RECOVERY} & {slot.kind for slot in slots}:
                self._recipients.forget(kind)
        except OSError as error:
            raise SaveError(error) from error

    def _record(self, record: Replacement) -> None:
        try:
            require_writable(self._folders, self._key)
            write_replacement(self._disk, self._folders.keys, self._key, record)
        except OSError as error:
            raise SaveError(error) from error

    def _on_disk(self, kind: str | None = None) -> list[Slot]:
        slots = read_slots(self._folders.keys)
        return [slot for slot in slots if slot.key_id == self._key.id.hex() and kind in (None, slot.kind)]

    def _replacements(self) -> list[Replacement]:
        return read_replacements(self._folders.keys, self._key)

    def _is_this_homes(self, slot: Slot) -> bool:
        return slot.kind == KEYRING and slot.home == home_digest(self._folders)

    def _own_keyring_slot(self, keychain: Keychain) -> Slot | None:
        return next(_opened_by(keychain, list(filter(self._is_this_homes, self.readings()))), None)

    def keyring_in_use(self, keychain: Keychain) -> list[Slot]:
        return [slot] if uses_keyring(self._folders) and (slot := self._own_keyring_slot(keychain)) else []


def _opened_by(keychain: Keychain, slots: list[Slot]) -> Iterator[Slot]:
    """The newest first, since asking for an entry that is gone may bring up the keyring's prompt."""
    for slot in sorted(slots, key=lambda slot: -slot.created):
        if slot.kind == KEYRING and unwrap_entry(slot, keychain.get(keyring_entry(slot))):
            yield slot
