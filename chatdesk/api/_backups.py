"""Backups, and the check for damage."""

import os
from pathlib import Path

from chatdesk.api import results
from chatdesk.api._base import VaultBase
from chatdesk.errors import InvalidInputError
from chatdesk.session.times import in_utc


class BackupMethods(VaultBase):
    def verify(self) -> results.Verification:
        """Read every chat, attachment and key file. Damage is reported, not raised, and nothing is changed."""
        report = self._engine.backups.verify().result()
        findings = [
            results.Finding(
                title=each.title, session_id=each.session_id or None, problems=each.problems, notes=each.notes
            )
            for each in report.findings
        ]
        return results.Verification(
            ok=not report.damaged,
            sessions=report.chats,
            messages=report.messages,
            attachments=report.attachments,
            findings=findings,
        )

    def backup(self, path: str | os.PathLike[str], *, force: bool = False) -> results.Backup:
        """Write everything to one encrypted file, or to a new one in a folder. Only `force` replaces a file."""
        from chatdesk.engine.backups import backup_path

        target = backup_path(_path(path))
        if os.path.lexists(target) and not force:
            raise InvalidInputError(f"{target} exists. Choose another name, or pass force=True.")
        written = self._engine.backups.write(target).result()
        return results.Backup(
            path=written.path,
            size=written.size,
            sessions=written.chats,
            complete=not written.flaws,
            created_at=in_utc(written.at),
        )

    def restore_backup(self, path: str | os.PathLike[str], passphrase: str | None = None) -> results.Restoration:
        """Merge a backup in, keeping newer work. Another vault's backup needs its passphrase or recovery code."""
        from chatdesk.engine.backups import read_backup, unlock_backup

        backups, locked = self._engine.backups, read_backup(_path(path)).result()
        if (backup := backups.unlock_own(locked).result()) is None:
            if not isinstance(passphrase, str) or not passphrase:
                raise InvalidInputError("This backup is of other chats. Give its passphrase or code as `passphrase`.")
            backup = unlock_backup(locked, passphrase).result()
        restored = backups.restore(backup).result()
        merged = restored.merged
        return results.Restoration(
            added=merged.added,
            updated=merged.updated,
            unchanged=merged.unchanged,
            left_out=list(merged.deleted),
            complete=restored.is_whole,
        )


def _path(path: object) -> Path:
    name = os.fspath(path) if isinstance(path, os.PathLike) else path
    if not isinstance(name, str) or not name or "\0" in name:
        raise InvalidInputError(f"`path` must name a file or folder, and {path!r} does not. Nothing was changed.")
    return Path(os.path.expanduser(name))  # noqa: PTH111  Path's own raises for a name such as "~draft".
