"""`Vault`: a script's way into the encrypted history."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, Self

from chatdesk.api import _convert, results
from chatdesk.api._asking import AskingMethods
from chatdesk.api._backups import BackupMethods
from chatdesk.api._context import ContextMethods
from chatdesk.api._exchange import ExchangeMethods
from chatdesk.api._notes import NoteMethods
from chatdesk.engine.home import Folders
from chatdesk.engine.opening import open_engine
from chatdesk.errors import InvalidInputError
from chatdesk.session import fields
from chatdesk.session.ids import new_id
from chatdesk.session.times import in_utc
from chatdesk.session.titles import checked_title, one_line


class Vault(AskingMethods, BackupMethods, ContextMethods, ExchangeMethods, NoteMethods):
    """Every change is on disk when its method returns, and a failure is a `ChatdeskError`.

    Threads may share one, and other scripts and the window may have the same vault open.
    """

    @classmethod
    def open(
        cls, home: str | os.PathLike[str] | None = None, passphrase: str | None = None, create: bool = True
    ) -> Self:
        """By default the usual folders, unlocked by CHATDESK_PASSPHRASE or the keyring. It never asks anything."""
        return cls(open_engine(Folders.find(home), passphrase=passphrase, create=create))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def create_session(
        self, id: str | None = None, title: str | None = None, system: str | None = None
    ) -> results.Session:
        """It takes copies of the default model and, unless one is given, the default system prompt."""
        session_id = new_id() if id is None else _convert.text(id, "id")
        chosen = [] if system is None else [fields.SYSTEM.to(_convert.text(system, "system"))]
        if title is not None and one_line(_convert.text(title, "title")):
            chosen.append(fields.TITLE.to(checked_title(title)))
        return _convert.session(self._engine.chats.create(session_id, *chosen).result(), {})

    def append(
        self,
        session_id: str,
        role: str,
        text: str,
        tool_calls: Iterable[Mapping[str, Any] | results.ToolCall] | None = None,
        *,
        parent: str | None = None,
    ) -> results.Message:
        """Add a message at the end of the current branch. With `parent`, add it after that message, as a new branch."""
        session_id, message = _convert.text(session_id, "session_id"), _convert.new_message(role, text, tool_calls)
        return _convert.message(self._engine.chats.append(session_id, message, parent).result())

    def load(self, session_id: str) -> results.Session:
        session = self._load(session_id)
        return _convert.session(session, self._engine.context.sources(session.id, session.messages).result())

    def list_sessions(self) -> list[results.SessionInfo]:
        """Newest first, without those in the trash."""
        return [_convert.session_info(card) for card in self._engine.chats.cards().result()]

    def rename(self, session_id: str, title: str) -> None:
        session_id, title = _convert.text(session_id, "session_id"), _convert.text(title, "title")
        self._engine.chats.rename(session_id, title).result()

    def delete(self, session_id: str) -> None:
        """Move a session to the trash."""
        self._engine.trash.put(_convert.text(session_id, "session_id")).result()

    def restore(self, session_id: str) -> None:
        """Take a session out of the trash."""
        self._engine.trash.restore(_convert.text(session_id, "session_id")).result()

    def list_trash(self) -> list[results.TrashedSession]:
        """The last to be deleted first. As `chatdesk trash` does, it first erases those whose 30 days are up."""
        return [
            results.TrashedSession(
                **vars(_convert.session_info(card)), trashed_at=in_utc(card.trashed_at or 0), days_left=days
            )
            for card, days in self._engine.trash.expire_and_list().wait()
        ]

    def empty_trash(self) -> int:
        """Erase every session in the trash for good, without asking, and return how many went."""
        trash = self._engine.trash
        return trash.purge([card.id for card in trash.cards().result()]).wait()

    def search(self, query: str, limit: int | None = None, exact: bool = False) -> list[results.SearchHit]:
        """Titles and every message, from an index that is brought up to date first. `limit` counts sessions."""
        if limit is not None and not (isinstance(limit, int) and limit >= 0):
            raise InvalidInputError("A limit is a whole number of sessions. Give one, or None.")
        job = self._engine.recall.search(_convert.text(query, "query"), chats=limit, exact=bool(exact), catch_up=True)
        return [results.SearchHit(**line._asdict()) for line in job.wait().lines()]

    def recall(self, question: str, limit: int = 10) -> list[results.Passage]:
        """The best passages in all sessions and notebook files, one for each message or page, the best first."""
        if not (isinstance(limit, int) and limit >= 0):
            raise InvalidInputError("A limit is a whole number of passages. Give one, such as 10.")
        job = self._engine.recall.recall(_convert.text(question, "question"), limit=limit, catch_up=True)
        return [results.Passage(**passage.public) for passage in job.wait()]
