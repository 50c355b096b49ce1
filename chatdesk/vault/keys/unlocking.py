"""Getting the master key: from the keyring, from what the user typed, or by making the vault."""

import contextlib
from collections.abc import Callable

from chatdesk.translation import tr
from chatdesk.vault.disk import Disk, names_in
from chatdesk.vault.errors import (
    KeyFilesLostError,
    KeyringEntryMissingError,
    KeyringEntryWrongError,
    KeyringError,
    NewPassphraseNeededError,
    NoVaultError,
    PassphraseNeededError,
    SaveError,
    UnlockError,
    VaultMissingError,
    WrongPassphraseError,
)
from chatdesk.vault.file_names import stands_for
from chatdesk.vault.folders import Folders
from chatdesk.vault.keys.keychain import Keychain
from chatdesk.vault.keys.manifest import (
    has_vault_data,
    manifest_for,
    read_manifest,
    refuse_newer_format,
    replaced_ids,
    write_manifest,
)
from chatdesk.vault.keys.passphrases import DEFAULT_COST, Cost, looks_like_recovery_code, recovery_secret
from chatdesk.vault.keys.pinning import Pin, finish_replacement, read_pin, unpin
from chatdesk.vault.keys.recipients import Recipients
from chatdesk.vault.keys.slots import KEYRING, PASSPHRASE, RECOVERY, Opened, Slot, read_slots, unwrap_typed, wrap
from chatdesk.vault.keys.unlock_methods import (
    UnlockMethods,
    asks_for_passphrase,
    home_digest,
    keyring_entry,
    unwrap_entry,
)
from chatdesk.vault.locks import HomeLock
from chatdesk.vault.sealing import MasterKey


def obtain_key(
    folders: Folders, disk: Disk, keychain: Keychain, typed: str | None, *, create: bool, cost: Cost = DEFAULT_COST
) -> MasterKey:
    """`typed` is a passphrase or a recovery code. Nothing on disk changes unless the key is obtained."""
    if not has_vault_data(folders):
        if folders.is_relocated or (folders.vault.is_symlink() and not folders.vault.exists()):
            raise VaultMissingError(
                tr(
                    "Your chats are kept in {folder}, which is missing or empty. "
                    "Reconnect that drive or folder, then retry.",
                    folder=folders.vault,
                )
            )
        if not create:
            raise NoVaultError(
                tr(
                    "There are no chats in {folder} yet. Start one with `chatdesk` or `chatdesk ask`.",
                    folder=folders.vault,
                )
            )
        if key := _create(folders, disk, keychain, typed, cost):
            return key
    refuse_newer_format(folders)
    pin = read_pin(folders)
    slots = _of_the_key_in_use(folders, pin)
    if not slots and any(map(stands_for, names_in(folders.keys) + names_in(folders.vault))):
        raise VaultMissingError(
            tr(
                "The files in {folder} are not downloaded. "
                "Have your sync program keep that folder on this computer, then retry.",
                folder=folders.vault,
            )
        )
    if not slots:
        # A sync may bring the removal of a replaced key's files before all else.
        wait = [tr("If their key was just replaced, wait for them to sync.")] if folders.is_relocated else []
        lost = tr(
            "The key files in {folder} are missing or damaged, so your chats can't be opened.", folder=folders.keys
        )
        advice = tr("Put that folder back from a copy, or restore a backup. Nothing was changed.")
        raise KeyFilesLostError(" ".join([lost, *wait, advice]))

    def attempt(slots: list[Slot]) -> Opened:
        # A passphrase in the environment must not shut out a vault that has none and that the keyring opens.
        if typed and (looks_like_recovery_code(typed) or any(slot.kind == PASSPHRASE for slot in slots)):
            return key_from_typed(slots, typed)
        return _from_keyring(folders, keychain, slots)

    opened = _without_ended(folders, disk, slots, attempt, pin)
    with contextlib.suppress(OSError, SaveError, KeyringError):  # A read-only vault still opens.
        _repair(folders, disk, keychain, opened)
    return opened.key


def key_of_vault(folders: Folders, disk: Disk, typed: str) -> MasterKey:
    """By a passphrase or recovery code alone. Nothing in the vault changes."""
    opened = _without_ended(folders, disk, _of_the_key_in_use(folders), lambda slots: key_from_typed(slots, typed))
    Recipients(folders, disk, opened.key).note(opened.slot, opened.recipient)
    return opened.key


def _of_the_key_in_use(folders: Folders, pin: Pin | None = None) -> list[Slot]:
    replaced = replaced_ids(read_manifest(folders), pin)
    known = [*read_slots(folders.keys), *(pin.slots if pin else ())]
    slots = [slot for slot in known if slot.kind in (KEYRING, PASSPHRASE, RECOVERY) and slot.key_id not in replaced]
    if replaced and not slots:
        lost = tr(
            "These chats' key was replaced, and the new key's files are not in {folder}. "
            "Wait for them to sync, or put them back from a copy.",
            folder=folders.keys,
        )
        raise KeyFilesLostError(" ".join([lost, _way_back(folders) if pin else tr("Nothing was changed.")]))
    return slots


def _way_back(folders: Folders) -> str:
    return tr("If you put other or older chats there yourself, delete {path}.", path=folders.pin_file)


def _without_ended(
    folders: Folders, disk: Disk, slots: list[Slot], attempt: Callable[[list[Slot]], Opened], pin: Pin | None = None
) -> Opened:
    """Only the key tells which slots have ended. If one of those gave it, try again as if their files were gone."""
    opened = attempt(slots)
    if pin and not pin.admits(opened.key):
        with contextlib.suppress(UnlockError):
            return _without_ended(folders, disk, [slot for slot in slots if slot != opened.slot], attempt, pin)
        refusal = tr(
            "That opens a key which does not come from the one that this computer uses. "
            "Use the passphrase or code that last worked here."
        )
        raise WrongPassphraseError(f"{refusal} {_way_back(folders)}")
    ended = UnlockMethods(folders, disk, opened.key).ended()
    if opened.slot.id in ended:
        return _without_ended(folders, disk, [slot for slot in slots if slot.id not in ended], attempt, pin)
    return opened


def _what_to_type(slots: list[Slot]) -> str:
    """Empty if only a keyring opens these."""
    kinds = {slot.kind for slot in slots}
    if PASSPHRASE in kinds:
        return tr("Use your passphrase or recovery code.") if RECOVERY in kinds else tr("Use your passphrase.")
    return tr("Use your recovery code.") if RECOVERY in kinds else ""


def _create(folders: Folders, disk: Disk, keychain: Keychain, passphrase: str | None, cost: Cost) -> MasterKey | None:
    """None if another process has made the vault meanwhile."""
    key = MasterKey.generate()
    unlock_methods = UnlockMethods(folders, disk, key)
    try:
        # Before the lock is taken, so that a keyring that hangs does not hold up a passphrase.
        typed = wrap(key, PASSPHRASE, passphrase, cost=cost) if passphrase else None
        slot = typed.slot if typed else unlock_methods.enrol(keychain)
    except KeyringError as error:
        raise NewPassphraseNeededError(
            tr("{reason} Or choose a passphrase to protect your chats.", reason=error)
        ) from error
    try:
        disk.ensure_folder(folders.state)
        with HomeLock(folders.state).held():
            if has_vault_data(folders):
                return None
            unpin(disk, folders)
            unlock_methods.store(slot)
            write_manifest(disk, folders, key)
            if typed:
                Recipients(folders, disk, key).note(slot, typed.recipient)
    except OSError as error:
        raise SaveError(error) from error
    finally:
        unlock_methods.withdraw_unless_stored(slot, keychain)
    return key


def key_from_typed(slots: list[Slot], typed: str) -> Opened:
    """Raises `WrongPassphraseError`, saying what is wrong with it."""
    if opened := unwrap_typed(slots, typed):
        return opened
    kinds = {slot.kind for slot in slots}
    if recovery_secret(typed):
        if RECOVERY in kinds:
            raise WrongPassphraseError(
                tr("That recovery code was replaced by a newer one, or belongs to other chats. Try another.")
            )
        raise WrongPassphraseError(tr("That recovery code belongs to other chats. Try another."))
    if looks_like_recovery_code(typed):
        raise WrongPassphraseError(tr("That recovery code has a typing error. Check each character and try again."))
    if PASSPHRASE not in kinds:
        raise WrongPassphraseError(tr("That isn't the recovery code. It has eight groups of four characters."))
    if RECOVERY in kinds:
        raise WrongPassphraseError(tr("That passphrase is wrong. Try again, or use your recovery code."))
    raise WrongPassphraseError(tr("That passphrase is wrong. Try again."))


def _from_keyring(folders: Folders, keychain: Keychain, slots: list[Slot]) -> Opened:
    candidates = [slot for slot in slots if slot.kind == KEYRING]
    if not candidates or (asks_for_passphrase(folders) and len(candidates) < len(slots)):
        raise PassphraseNeededError(
            tr(
                "Your chats are locked. {advice} A script can give it in CHATDESK_PASSPHRASE.",
                advice=_what_to_type(slots),
            )
        )
    found_entry = False
    # Another home's entry is tried too, or moving the folder would lock its owner out.
    for slot in sorted(candidates, key=lambda slot: (slot.home != home_digest(folders), -slot.created)):
        if (stored := keychain.get(keyring_entry(slot))) is not None:
            found_entry = True
            if opened := unwrap_entry(slot, stored):
                return opened
    ways = _what_to_type(slots)
    advice = (
        tr("{advice} Or restore the keyring and retry.", advice=ways) if ways else tr("Restore the keyring and retry.")
    )
    if not found_entry and ways and any(slot.format > 1 for slot in slots):
        raise KeyringEntryMissingError(
            tr(
                "These chats' key has been replaced, and this computer's keyring lacks the new one. {advice}",
                advice=ways,
            )
        )
    if found_entry:
        raise KeyringEntryWrongError(
            tr("The key in the system keyring has changed and no longer fits. {advice}", advice=advice)
        )
    raise KeyringEntryMissingError(
        tr(
            "The system keyring has no key for these chats, unless it is in a database that is closed or locked. "
            "{advice}",
            advice=advice,
        )
    )


def _repair(folders: Folders, disk: Disk, keychain: Keychain, opened: Opened) -> None:
    key, proven = opened.key, opened.slot
    unlock_methods = UnlockMethods(folders, disk, key)
    disk.ensure_folder(folders.state)
    if proven.kind != KEYRING:
        Recipients(folders, disk, key).note(proven, opened.recipient)
    finish_replacement(disk, folders)
    unlock_methods.store(proven)
    if read_manifest(folders) != manifest_for(key):
        write_manifest(disk, folders, key)
    if proven.kind == KEYRING and proven.home != home_digest(folders):
        unlock_methods.add_keyring(keychain)  # A copy gets an entry of its own, so that neither can remove the other's.
    elif proven.kind == KEYRING:
        unlock_methods.note_entry(proven)
        unlock_methods.delete_replaced_entries(keychain)
    unlock_methods.delete_ended()
