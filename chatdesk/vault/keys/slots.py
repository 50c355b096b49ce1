"""Key slots: the master key, wrapped once for each way in."""

import os
import re
import time
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Final, NamedTuple

import msgspec
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from chatdesk.session.events import Value
from chatdesk.vault.errors import DamagedError
from chatdesk.vault.file_names import key_folder_files
from chatdesk.vault.keys.passphrases import Cost, key_from_passphrase, recovery_secret
from chatdesk.vault.sealing import KEY_BYTES, SEALING_VERSION, MasterKey

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey
    from cryptography.hazmat.primitives.hpke import Suite

KEYRING: Final = "keyring"
PASSPHRASE: Final = "passphrase"
RECOVERY: Final = "recovery"
_MAX_FILE_BYTES = 1 << 16
_ID_IN_NAME = re.compile(r"[0-9a-f]{16}")


class Slot(Value, frozen=True):
    """Written once. A new passphrase is a new slot, so that synced folders never hold two versions of one file."""

    format: int
    id: str
    kind: str
    key_id: str
    salt: bytes
    nonce: bytes
    wrapped: bytes
    created: int = 0
    cost: Cost | None = None
    home: str = ""  # For a keyring slot, a digest of the home folder that it was made for.

    @property
    def has_usable_id(self) -> bool:
        return self.id.isascii() and self.id.isalnum()

    @property
    def file_names(self) -> tuple[str, str]:
        return (f"{self.id}.json", f"{self.id}.copy.json")

    def open(self, secret: str | bytes) -> "Opened | None":
        try:
            wrapping = _wrapping_key(self.kind, secret, self.salt, self.cost)
            context = _context(self.id, self.kind, self.key_id)
            if self.nonce:
                plain = AESGCM(wrapping).decrypt(self.nonce, self.wrapped, context)
            else:
                plain = _suite().decrypt(self.wrapped, _private_key(wrapping), info=context)
        except (InvalidTag, ValueError, DamagedError):
            return None
        earlier = [plain[start : start + KEY_BYTES] for start in range(KEY_BYTES, len(plain), KEY_BYTES)]
        key = MasterKey(plain[:KEY_BYTES], earlier)
        is_as_stated = key.id.hex() == self.key_id and bool(self.nonce or earlier)
        return Opened(key, self, wrapping) if is_as_stated else None


class Recipient(Value, frozen=True):
    """All that is needed to wrap a new key for a way in, and nothing that opens it."""

    kind: str
    salt: bytes
    cost: Cost | None
    public: bytes


class Opened(NamedTuple):
    key: MasterKey
    slot: Slot
    wrapping_key: bytes

    @property
    def recipient(self) -> Recipient:
        return _recipient(self.slot.kind, self.slot.salt, self.slot.cost, self.wrapping_key)


def wrap(key: MasterKey, kind: str, secret: str | bytes, *, cost: Cost | None = None, home: str = "") -> Opened:
    """`secret` is text for a passphrase, which needs a `cost`, and random bytes otherwise."""
    slot_id, salt, nonce = os.urandom(8).hex(), os.urandom(16), os.urandom(12)
    wrapping = _wrapping_key(kind, secret, salt, cost)
    if key.earlier:
        return Opened(key, wrap_for(key, _recipient(kind, salt, cost, wrapping), home), wrapping)
    wrapped = AESGCM(wrapping).encrypt(nonce, key.secret, _context(slot_id, kind, key.id.hex()))
    slot = Slot(key.format, slot_id, kind, key.id.hex(), salt, nonce, wrapped, int(time.time()), cost, home)
    return Opened(key, slot, wrapping)


def wrap_for(key: MasterKey, recipient: Recipient, home: str = "") -> Slot:
    """For a key that replaces others, which go along with it."""
    from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PublicKey

    slot_id, (kind, salt, cost, public) = os.urandom(8).hex(), msgspec.structs.astuple(recipient)
    plain, context = b"".join(each.secret for each in (key, *key.earlier)), _context(slot_id, kind, key.id.hex())
    wrapped = _suite().encrypt(plain, X25519PublicKey.from_public_bytes(public), info=context)
    return Slot(key.format, slot_id, kind, key.id.hex(), salt, b"", wrapped, int(time.time()), cost, home)


def unwrap_typed(slots: Iterable[Slot], typed: str) -> Opened | None:
    """Try what a person typed as a recovery code and as a passphrase."""
    secrets: dict[str, str | bytes | None] = {RECOVERY: recovery_secret(typed), PASSPHRASE: typed}
    for slot in sorted(slots, key=lambda slot: (slot.kind != RECOVERY, -slot.format, -len(slot.wrapped))):
        if (secret := secrets.get(slot.kind)) and (opened := slot.open(secret)):
            return opened
    return None


def read_slot_files(folder: Path) -> dict[str, Slot | None]:
    """By file name, or by whole path for one in a twin of the folder. None for a file that is no slot any more."""
    found: dict[str, Slot | None] = {}
    for path in key_folder_files(folder):
        if ".json" in path.name.lower() and not path.name.endswith(".damaged"):
            try:
                with path.open("rb") as file:
                    slot = msgspec.json.decode(file.read(_MAX_FILE_BYTES), type=Slot)
            except (OSError, ValueError, msgspec.DecodeError, RecursionError):
                slot = None
            if slot or (_ID_IN_NAME.match(path.name) and path.suffix.lower() == ".json"):
                found[path.name if path.parent == folder else str(path)] = slot if slot and slot.has_usable_id else None
    return found


def read_slots(folder: Path) -> list[Slot]:
    """Every different reading. Where the two copies of a slot disagree, only unwrapping tells which is right."""
    return list(dict.fromkeys(slot for slot in read_slot_files(folder).values() if slot))


def _wrapping_key(kind: str, secret: str | bytes, salt: bytes, cost: Cost | None) -> bytes:
    if isinstance(secret, bytes):
        return MasterKey(secret).derive(f"{kind} slot", salt)
    if cost is None:
        raise ValueError("A passphrase slot needs a cost")
    return key_from_passphrase(secret, salt, cost)


def _context(slot_id: str, kind: str, key_id: str) -> bytes:
    return f"chatdesk slot {SEALING_VERSION} {slot_id} {kind} {key_id}".encode()


def _recipient(kind: str, salt: bytes, cost: Cost | None, wrapping_key: bytes) -> Recipient:
    return Recipient(kind, salt, cost, _private_key(wrapping_key).public_key().public_bytes_raw())


def _private_key(wrapping_key: bytes) -> "X25519PrivateKey":
    from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

    return X25519PrivateKey.from_private_bytes(MasterKey(wrapping_key).derive("slot identity"))


def _suite() -> "Suite":
    from cryptography.hazmat.primitives.hpke import AEAD, KDF, KEM, Suite

    return Suite(KEM.X25519, KDF.HKDF_SHA256, AEAD.AES_256_GCM)
