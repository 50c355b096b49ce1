"""The Secret Service (GNOME Keyring, KWallet, KeePassXC), through the client that the keyring package uses too.

Importing that package takes a third of a bare window's launch time. Either can read the other's entries.
"""

import contextlib
from collections.abc import Iterator

import secretstorage
from secretstorage.exceptions import SecretStorageException

from chatdesk.vault.errors import KEYRING_LOCKED, KEYRING_NOT_SET_UP, KeyringLockedError, KeyringUnavailableError


class SecretService:
    @staticmethod
    def is_available() -> bool:
        try:
            with contextlib.closing(secretstorage.dbus_init()) as bus:
                return bool(secretstorage.check_service_availability(bus))
        except (SecretStorageException, OSError):
            return False

    def get_password(self, service: str, username: str) -> str | None:
        with _unlocked_collection() as collection:
            for item in collection.search_items({"service": service, "username": username}):
                _unlock(item)
                return item.get_secret().decode(errors="replace")
        return None

    def set_password(self, service: str, username: str, password: str) -> None:
        with _unlocked_collection() as collection:
            attributes = {"service": service, "username": username}
            collection.create_item("The key to your chatdesk chats", attributes, password.encode(), replace=True)

    def delete_password(self, service: str, username: str) -> None:
        with _unlocked_collection() as collection:
            for item in collection.search_items({"service": service, "username": username}):
                item.delete()


@contextlib.contextmanager
def _unlocked_collection() -> Iterator[secretstorage.Collection]:
    with contextlib.closing(secretstorage.dbus_init()) as bus:
        try:
            collection = secretstorage.get_default_collection(bus)
        except SecretStorageException:
            raise KeyringUnavailableError(KEYRING_NOT_SET_UP) from None
        _unlock(collection)
        yield collection


def _unlock(holder: secretstorage.Collection | secretstorage.Item) -> None:
    if holder.is_locked():
        holder.unlock()
        if holder.is_locked():  # Its prompt was dismissed, or there is nowhere to show one.
            raise KeyringLockedError(KEYRING_LOCKED)
