"""A report on this installation that is safe to share: it holds no key, no title and no chat text."""

import asyncio
import os
import platform
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from chatdesk.children import NO_CONSOLE, child_command
from chatdesk.diagnostics import crashes, display
from chatdesk.engine.engine import Engine
from chatdesk.engine.opening import open_engine
from chatdesk.errors import ChatdeskError
from chatdesk.providers.embedded.handover import memory_folder
from chatdesk.providers.embedded.installed import InstalledModels
from chatdesk.providers.embedded.process import describe_runtime
from chatdesk.session.counting import size_text
from chatdesk.vault import errors
from chatdesk.vault.disk import Disk
from chatdesk.vault.folders import Folders
from chatdesk.vault.keys.keychain import SystemKeychain
from chatdesk.vault.keys.slots import KEYRING, PASSPHRASE, RECOVERY, read_slots
from chatdesk.version import __version__

_KEYRING_PATIENCE_SECONDS = 10
_DISPLAY_PATIENCE_SECONDS = 60
_LOW_SPACE_BYTES = 100_000_000
_UNLOCK_METHODS = {KEYRING: "keyring", PASSPHRASE: "passphrase", RECOVERY: "recovery code"}


class DoctorLine(NamedTuple):
    topic: str
    text: str
    is_problem: bool = False

    def __str__(self) -> str:
        return f"{self.topic:<15}{'PROBLEM: ' if self.is_problem else ''}{self.text}"


def examine(folders: Folders, engine: Engine | None = None) -> Iterator[DoctorLine]:
    """Blocks. Unless `engine` is given, the vault is opened if that needs no question, and never created."""
    kind = "packaged" if getattr(sys, "frozen", False) else "from source"
    yield DoctorLine("chatdesk", f"{__version__}, {kind}, Python {platform.python_version()}")
    yield DoctorLine("System", platform.platform())
    for name, path in {"Vault": folders.vault, "State": folders.state, "Cache": folders.cache}.items():
        yield _folder(f"{name} folder", path)
    yield _folder("Models folder", folders.models)
    yield _keyring()
    kinds = {slot.kind for slot in read_slots(folders.keys)}
    yield DoctorLine("Ways in", ", ".join(name for kind, name in _UNLOCK_METHODS.items() if kind in kinds) or "none")
    yield _health(engine) if engine else _closed_vault(folders)
    yield _display()
    yield _model_runtime()
    yield DoctorLine("Models", f"{len(InstalledModels(folders.models, Disk().publish).scan())} on this computer")
    log = crashes.log_path()
    yield DoctorLine("Log", _shown(log) if os.access(log, os.F_OK) else "nothing has been logged")


def _folder(topic: str, path: Path) -> DoctorLine:
    nearest = next((folder for folder in (path, *path.parents) if os.access(folder, os.F_OK)), None)
    if nearest is None or not nearest.is_dir() or not os.access(nearest, os.W_OK):
        return DoctorLine(topic, f"{_shown(path)} can't be written to. Check its drive and its permissions.", True)
    free = shutil.disk_usage(nearest).free
    if free < _LOW_SPACE_BYTES:
        return DoctorLine(topic, f"{_shown(path)} is on a disk that is nearly full. Free some space.", True)
    return DoctorLine(topic, f"{_shown(path)} ({'' if nearest == path else 'not made yet, '}{size_text(free)} free)")


def _keyring() -> DoctorLine:
    """Having none is no problem in itself. Where it keeps the vault shut, that finding says so."""
    try:
        return DoctorLine("Keyring", SystemKeychain(_KEYRING_PATIENCE_SECONDS).name())
    except errors.KeyringUnavailableError:
        return DoctorLine("Keyring", "none, so chatdesk needs a passphrase")
    except errors.KeyringError as error:
        return DoctorLine("Keyring", str(error), True)


def _closed_vault(folders: Folders) -> DoctorLine:
    try:
        with open_engine(folders, create=False, keychain=SystemKeychain(_KEYRING_PATIENCE_SECONDS)) as engine:
            return _health(engine)
    except errors.NoVaultError:
        return DoctorLine("Vault", "none yet; the first chat makes it")
    except errors.PassphraseNeededError:
        return DoctorLine("Vault", "locked; set CHATDESK_PASSPHRASE to have it examined")
    except (ChatdeskError, OSError) as error:
        return DoctorLine("Vault", str(error), True)


def _health(engine: Engine) -> DoctorLine:
    health = engine.backups.health().result()
    counts = f"chats: {health.chats:,}, in the trash: {health.in_trash:,}"
    if engine.save_error:
        return DoctorLine("Vault", str(engine.save_error), True)
    if health.damaged:
        return DoctorLine("Vault", f"{counts}, damaged or incomplete: {health.damaged:,}. Run `chatdesk verify`.", True)
    notes = f". {' '.join(health.key_notes)}" if health.key_notes else ""
    return DoctorLine("Vault", f"opens; {counts}; no known damage{notes}")


def _display() -> DoctorLine:
    if not display.is_present():
        return DoctorLine("Display", "none, so only the commands work here")
    try:
        # In another process, because Qt aborts where it cannot start.
        probe = subprocess.run(
            child_command("display"),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_DISPLAY_PATIENCE_SECONDS,
            creationflags=NO_CONSOLE,
        )
    except subprocess.TimeoutExpired:
        return DoctorLine("Display", "it does not answer. Log in to the desktop again.", True)
    if probe.returncode:
        reason = next(iter(probe.stderr.strip().splitlines()), "it crashed")
        return DoctorLine("Display", f"the window can't open: {reason}", True)
    return DoctorLine("Display", probe.stdout.strip())


def _model_runtime() -> DoctorLine:
    try:
        runtime = asyncio.run(describe_runtime())
    except ChatdeskError as error:
        return DoctorLine("Model runtime", str(error), True)
    devices = ", ".join(runtime.gpus) or "CPU only"
    warm = "warm resume is available" if memory_folder() else "warm resume is off unless you turn it on"
    return DoctorLine("Model runtime", f"llama.cpp (xllamacpp {runtime.version}), {devices}; {warm}")


def _shown(path: Path) -> str:
    """Without the user's name, which a shared report need not carry."""
    return str("~" / path.relative_to(Path.home())) if path.is_relative_to(Path.home()) else str(path)
