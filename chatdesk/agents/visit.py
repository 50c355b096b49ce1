"""One agent's use of the vault, with its current session. What it reads is recorded before it gets it."""

import json
from collections.abc import Callable, Iterable
from contextlib import suppress

from msgspec.structs import replace

from chatdesk.agents import queries, reads, shapes, thinking
from chatdesk.agents.reach import Reach
from chatdesk.agents.shapes import Data, moment, page_of
from chatdesk.chat.edits.memories import CHAT, checked
from chatdesk.chat.edits.notes import deciding
from chatdesk.errors import InvalidInputError, NotFoundError
from chatdesk.recall.by_words import rank
from chatdesk.recall.recalling import Recaller
from chatdesk.session import fields
from chatdesk.session.card import Card
from chatdesk.session.events import ASSISTANT, Event
from chatdesk.session.ids import is_agents, new_agents_id
from chatdesk.session.library import Memory
from chatdesk.session.registers import Edit
from chatdesk.session.session import Session
from chatdesk.session.titles import MAX_TAG_LENGTH, one_line, shorten
from chatdesk.session.values import Brief, Decision, Thought
from chatdesk.vault.errors import DamagedError
from chatdesk.vault.index.indexer import Freshness
from chatdesk.vault.index.stamps import read_stamps
from chatdesk.vault.service.service import VaultService
from chatdesk.vault.store.store import Store

_SESSIONS_A_PAGE, _MEMORIES_A_PAGE, _PASSAGES_A_PAGE = 50, 50, 10
_MOST_PASSAGES = 100
_LISTED_PROBLEM = 300  # Characters.


class Visit:
    def __init__(self, service: VaultService, recaller: Recaller, reach: Reach, agent: str, current: str = "") -> None:
        self._service, self._recaller, self._reach = service, recaller, reach
        self._agent = shorten(one_line(agent), MAX_TAG_LENGTH) or "Agent"
        self.current = current

    def start(self, brief: Brief, kind: str) -> str:
        self.current = self._service.call(lambda store: thinking.start(store, brief, kind))
        return self.current

    def think(self, text: str, branch_id: str, thought: Thought) -> str:
        return self._write(lambda session: thinking.thinking(session, self._agent, text, branch_id, thought))

    def branch(self, name: str, from_thought: str, purpose: str) -> str:
        return self._write(lambda session: thinking.branching(session, name, from_thought, purpose))

    def merge(self, branch_id: str, target_thought: str) -> None:
        self._write(lambda session: thinking.merging(session, branch_id, target_thought))

    def decide(self, decision: Decision) -> str:
        decision_id = new_agents_id()
        self._write(lambda session: [deciding(session, decision_id, decision)])
        return decision_id

    def remember(self, text: str, tags: str, code: str, language: str, confidence: float) -> Memory:
        """It applies to the agent's own chat alone, and so goes with none of the owner's."""
        chat_id = self._current_id()
        memory = Memory(new_agents_id(), text, (tags,), code, confidence, CHAT, chat_id, chat_id)

        def save(store: Store) -> Memory:
            with store.access.lock.held():
                self._load_current(store)
                named = replace(memory, language=shorten(one_line(language), MAX_TAG_LENGTH))
                store.library.put(stored := checked(named, store.library.current))
                return stored

        return self._service.call(save)

    def resume(self, chat_id: str) -> Data:
        session = self._load(chat_id)
        if not is_agents(chat_id):
            raise InvalidInputError("This chat is the owner's, and you may only read it. Call read_chat.")
        self.current = session.id
        return self.figures()

    def figures(self) -> Data:
        session = self._current_session()
        messages = self._reach.messages(session)
        return {
            "session_id": session.id,
            "session_type": session.get(fields.SESSION_TYPE),
            "total_thoughts": sum(message.role == ASSISTANT for message in messages),
            "total_memories": sum(memory.source_session == session.id for memory in self._memories()),
            "total_branches": len(set(thinking.branch_ids(session).values())),
            "architecture_decisions": len(self._reach.decisions(session)),
            "discovered_packages": 0,
            "created_at": moment(session.created_at),
            "updated_at": moment(max((message.at for message in messages), default=session.created_at)),
        }

    def sessions(self, page: int) -> Data:
        cards = self._cards()
        shown, paging = page_of(cards, page, _SESSIONS_A_PAGE)
        listed = [
            {
                "id": session.id,
                "problem": shorten(session.get(fields.BRIEF).problem, _LISTED_PROBLEM) or self._reach.title(session),
                "type": session.get(fields.SESSION_TYPE) if is_agents(session.id) else "chat",
                "file": "",
                "created": moment(session.created_at),
            }
            for session in self._load_each(card.id for card in shown).values()
        ]
        self._record([each["id"] for each in listed], reads.LISTED)
        return {"count": len(cards), "sessions": listed} | paging

    def memories(self, tags: str, content: str, page: int) -> Data:
        found = queries.matching(self._memories(), tags, content)
        shown, paging = page_of(found, page, _MEMORIES_A_PAGE)
        self._record([memory.source_session for memory in shown], reads.MEMORIES)
        return {"count": len(found), "memories": list(map(shapes.of_memory, shown))} | paging

    def search(self, query: str, page: int) -> Data:
        if not query.strip():
            raise InvalidInputError("The query is empty. Give some words or a question.")
        scope = self._reach.scope(self._cards)
        ranked = self._recaller.recall(query, scope, _MOST_PASSAGES, catch_up=True).wait()
        chats = self._load_each({passage.session_id for passage in ranked if passage.session_id})
        visible = [
            (passage, session)
            for passage in ranked
            if (session := chats.get(passage.session_id or "")) and self._reach.shows(session, passage.source_id)
        ]
        # A passage is also found by its chat's title and its neighbours. Where those are hidden, it must match alone.
        partial = {key for key, session in chats.items() if self._reach.hides_part_of(session)}
        alone = {each.key for each in rank(query, (passage for passage, chat in visible if chat.id in partial))}
        found = [
            passage.public | {"title": self._reach.title(session)}
            for passage, session in visible
            if session.id not in partial or passage.key in alone
        ]
        shown, paging = page_of(found, page, _PASSAGES_A_PAGE)
        self._record([each["session_id"] for each in shown], reads.FOUND)
        results = [{name: value for name, value in each.items() if name != "page"} for each in shown]
        return {"count": len(found), "results": results} | paging

    def read(self, chat_id: str, page: int) -> Data:
        session = self._load(chat_id)
        (entries,), paging = page_of(shapes.in_pages(shapes.entries(session, self._reach)), page, 1)
        self._record([chat_id], reads.READ)
        return {"session_id": chat_id, "title": self._reach.title(session), "messages": entries} | paging

    def export(self, as_json: bool, only_memories: bool, tags: str) -> str:
        memories = queries.matching(self._memories(), tags, "")[::-1]
        if only_memories:
            title, said = "Memories", []
        else:
            session = self._current_session()
            title, said = self._reach.title(session), list(shapes.entries(session, self._reach))
            memories = [memory for memory in memories if memory.source_session == session.id]
            self._record([session.id], reads.READ)
        self._record([memory.source_session for memory in memories], reads.MEMORIES)
        if not as_json:
            return shapes.as_markdown(title, said, memories)
        whole = {"title": title, "messages": said, "memories": list(map(shapes.of_memory, memories))}
        return json.dumps(whole, ensure_ascii=False)

    def _cards(self) -> list[Card]:
        cards = self._service.query(lambda index: index.cards(), Freshness.CARDS, read_stamps).wait()
        return list(filter(self._reach.allows, cards))

    def _memories(self) -> list[Memory]:
        return self._reach.memories(self._service.call(lambda store: store.library.current), self._cards())

    def _load(self, chat_id: str) -> Session:
        return self._service.call(lambda store: self._reach.load(store, chat_id))

    def _load_each(self, chat_ids: Iterable[str]) -> dict[str, Session]:
        loaded = {}
        for chat_id in chat_ids:
            with suppress(NotFoundError, DamagedError):
                loaded[chat_id] = self._load(chat_id)
        return loaded

    def _current_id(self) -> str:
        """Chosen once, so that another agent's new session does not take this one's thoughts."""
        self.current = self.current or next((card.id for card in self._cards() if is_agents(card.id)), "")
        if not self.current:
            raise NotFoundError("There is no session yet. Call start_session.")
        return self.current

    def _current_session(self) -> Session:
        self._current_id()
        return self._service.call(self._load_current)

    def _load_current(self, store: Store) -> Session:
        try:
            return self._reach.load(store, self.current)
        except NotFoundError:
            raise NotFoundError("The owner deleted the current session. Call start_session or load_session.") from None

    def _write(self, drafts: Callable[[Session], list[Event | Edit]]) -> str:
        """Gives the id of the first event."""
        chat_id = self._current_id()

        def write(store: Store) -> str:
            with store.access.lock.held():  # A write would bring a chat back from the trash.
                return store.sessions.commit(chat_id, drafts(self._load_current(store)))[0].id

        return self._service.call(write)

    def _record(self, chat_ids: list[str], how: str) -> None:
        self._service.call(lambda store: reads.record(store, chat_ids, self._agent, how))
