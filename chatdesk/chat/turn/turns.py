"""Each chat's running turn and its queue, in any number of chats at once."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import partial
from typing import TYPE_CHECKING

import msgspec

from chatdesk.chat.turn import openings
from chatdesk.chat.turn.live import (
    ChatBusyError,
    LiveReply,
    Prompt,
    QueueChanged,
    ReplyChanged,
    ReplyEnded,
    Turn,
    TurnEnded,
    TurnListener,
    TurnNotice,
)
from chatdesk.chat.turn.openings import Opening
from chatdesk.chat.turn.queue import forget_repeats, stranded
from chatdesk.chat.turn.starting import Held, Order, put_in_queue, try_to_open
from chatdesk.errors import CancelledByUserError, InvalidInputError
from chatdesk.session.events import CUT_SHORT, FAILED, FINISHED, STOPPED, Part
from chatdesk.session.ids import new_id
from chatdesk.session.registers import Edit
from chatdesk.session.text import mend
from chatdesk.session.values import ModelRef
from chatdesk.tracebacks import describe
from chatdesk.translation import tr

if TYPE_CHECKING:
    from chatdesk.chat.context.fetching import Fetcher
    from chatdesk.chat.context.sent_pictures import SentPictures
    from chatdesk.models import Models
    from chatdesk.providers.loop import NetworkLoop
    from chatdesk.tools.base import ToolSource
    from chatdesk.vault.service.service import VaultService
    from chatdesk.vault.store.store import Store

log = logging.getLogger(__name__)
_STOPPED = (ReplyEnded(STOPPED),)


class _Running(msgspec.Struct):
    order: Order
    replies: list[LiveReply]
    stop: Future[None] = msgspec.field(default_factory=Future)


class Turns:
    """Every method returns at once and may be called on any thread. Listeners are called on any thread.

    A turn's own `listener` hears only of that turn, and is the one that is asked its questions.
    `models` asks for one reply from each, for this turn only.
    """

    def __init__(
        self,
        service: VaultService,
        models: Models,
        loop: NetworkLoop,
        pictures: Callable[[], SentPictures],
        fetcher: Callable[[], Fetcher],
        tool_sources: Callable[[], Sequence[ToolSource]] = tuple,
    ) -> None:
        self._fetcher, self._tool_sources = fetcher, tool_sources
        self._service, self._models, self._loop, self._pictures = service, models, loop, pictures
        self._lock = threading.RLock()
        self._running: dict[str, _Running] = {}
        self._queues: dict[str, list[Order]] = {}
        self._handed_back: set[str] = set()
        self._listeners: list[Callable[[TurnNotice], None]] = []

    def subscribe(self, listener: Callable[[TurnNotice], None]) -> Callable[[], None]:
        """To every turn. Returns the function that unsubscribes."""
        self._listeners.append(listener)
        return lambda: self._listeners.remove(listener)

    def live(self, session_id: str) -> tuple[LiveReply, ...]:
        """The replies of the chat's running turn, if it has one."""
        running = self._running.get(session_id)
        return tuple(running.replies) if running else ()

    def busy(self) -> set[str]:
        """The chats that are getting a reply."""
        with self._lock:
            return set(self._running)

    def queued(self, session_id: str) -> tuple[Prompt, ...]:
        with self._lock:
            return tuple(order.prompt for order in self._queues.get(session_id, ()) if order.prompt)

    def send(
        self,
        session_id: str,
        text: str,
        attachments: Sequence[Part] = (),
        edits: Sequence[Edit] = (),
        *,
        models: Sequence[ModelRef] = (),
        listener: TurnListener | None = None,
    ) -> Turn:
        """Save the prompt under the current leaf and answer it, or queue it while the chat is getting a reply.

        An unknown id starts a chat. `edits`, such as a new chat's notebook or model, are saved with the prompt.
        """
        prompt = _prompt(text, attachments)
        opening = partial(openings.by_sending, session_id, prompt)
        order = Order(session_id, opening, tuple(edits), tuple(models), listener, prompt)
        with self._lock:
            if session_id not in self._running:
                return self._begin(order)
            self._queues.setdefault(session_id, []).append(order)
            stored = self._service.submit(lambda store: put_in_queue(store, order, prompt))
            stored.add_done_callback(partial(self._queue_stored, order))
            self._announce_queue(session_id)
        return order.turn

    def edit(
        self,
        session_id: str,
        message_id: str,
        text: str,
        attachments: Sequence[Part] = (),
        *,
        listener: TurnListener | None = None,
    ) -> Turn:
        """Save a new wording of a prompt as its sibling, and answer it. Raises `ChatBusyError`, as the next two do."""
        prompt = _prompt(text, attachments)
        opening = partial(openings.by_editing, session_id, message_id, prompt)
        return self._begin(Order(session_id, opening, reworded=prompt, listener=listener))

    def retry(
        self,
        session_id: str,
        message_id: str | None = None,
        edits: Sequence[Edit] = (),
        *,
        models: Sequence[ModelRef] = (),
        listener: TurnListener | None = None,
    ) -> Turn:
        """Answer again the prompt at or before a message, by default the last."""
        opening = partial(openings.by_retrying, session_id, message_id)
        return self._begin(Order(session_id, opening, tuple(edits), tuple(models), listener))

    def continue_reply(self, session_id: str, message_id: str, *, listener: TurnListener | None = None) -> Turn:
        """Make a sibling of a reply that starts with its words and goes on from there."""
        return self._begin(
            Order(session_id, partial(openings.by_continuing, session_id, message_id), listener=listener)
        )

    def keep(
        self, session_id: str, text: str, edits: Sequence[Edit] = (), attachments: Sequence[Part] = ()
    ) -> Future[None]:
        """Put a prompt in the chat without sending it, for a later `retry`."""
        prompt = _prompt(text, attachments)

        def save(store: Store) -> None:
            openings.by_sending(session_id, prompt, store, edits)
            forget_repeats(store, session_id, prompt)

        return self._service.submit(save)

    def stop(self, session_id: str) -> None:
        """Every reply of its turn. The words so far are saved. Queued prompts are not sent: see `reclaim`."""
        with self._lock:
            running = self._running.get(session_id)
            if running and not running.stop.done():
                running.stop.set_result(None)

    def abandon(self, turn: Turn) -> None:
        """Stop it, or take it out of its queue. Nothing happens to one that has ended."""
        with self._lock:
            for session_id, running in self._running.items():
                if running.order.turn is turn:
                    self.stop(session_id)
            queued = [order for queue in self._queues.values() for order in queue if order.turn is turn]
            for order in queued:
                self._leave_queue(order)
        for order in queued:
            self._end_unsent(order, _STOPPED)

    def stop_all(self) -> Future[None]:
        """For locking and quitting. Resolves once every reply is saved, after which the vault may be closed."""
        all_saved: Future[None] = Future()

        def stop_next(_: object = None) -> None:
            with self._lock:
                for session_id in self._running:
                    self.stop(session_id)
                running = next(iter(self._running.values()), None)
            if running:
                running.order.turn.ended.add_done_callback(stop_next)
            else:
                all_saved.set_result(None)

        stop_next()
        return all_saved

    def unqueue(self, session_id: str, prompt_id: str) -> Prompt | None:
        """Take a queued prompt back. None if it has been sent meanwhile. It stays on disk until `forget_queued`."""
        with self._lock:
            queue = self._queues.get(session_id, ())
            order = next((order for order in queue if order.prompt and order.prompt.id == prompt_id), None)
            if order is None:
                return None
            self._leave_queue(order)
            self._handed_back.add(prompt_id)
        self._end_unsent(order, _STOPPED)
        return order.prompt

    def reclaim(self, session_id: str) -> Future[list[Prompt]]:
        """Hand back, once, the prompts that waited for a turn that was stopped, declined, failed or died with the app.

        Call it when a chat is opened and when the open chat's turn ends, and put the prompts in the composer.
        They stay on disk until `forget_queued`.
        """

        def take(waiting: set[str], store: Store) -> list[Prompt]:
            found = stranded(store, session_id, waiting)
            with self._lock:
                prompts = [prompt for prompt in found if prompt.id not in self._handed_back]
                self._handed_back.update(prompt.id for prompt in prompts)
            return prompts

        with self._lock:
            waiting = {prompt.id for prompt in self.queued(session_id)}
            if (running := self._running.get(session_id)) and running.order.prompt:
                waiting.add(running.order.prompt.id)
            return self._service.submit(partial(take, waiting))

    def _begin(self, order: Order) -> Turn:
        session_id = order.session_id
        asked = order.models or (None,)
        replies = [LiveReply(session_id, new_id(), place=n, among=len(asked), asked=ref) for n, ref in enumerate(asked)]
        with self._lock:
            if session_id in self._running:
                raise ChatBusyError
            opened = self._service.submit(lambda store: try_to_open(store, self._models, order))
            running = self._running[session_id] = _Running(order, replies)
            for reply in replies:
                self._publish(running, ReplyChanged(session_id, reply))
        opened.add_done_callback(partial(self._run, running))
        return order.turn

    def _run(self, running: _Running, opened: Future[Opening | Held]) -> None:
        order = running.order
        try:
            opening = opened.result()
            if isinstance(opening, Opening) or order.prompt:
                _settle(order.turn.saved, None)
            from chatdesk.chat.turn.run import TurnRun  # Late: it needs asyncio, and a launch does not.

            publish = partial(self._publish, running)
            parts = self._service, self._models, self._pictures(), self._fetcher(), self._tool_sources
            run = TurnRun(*parts, order, publish, running.stop)
            ran = self._loop.submit(run.run(tuple(running.replies), opening))
        except Exception as error:
            _settle(order.turn.saved, error)
            self._end(running, _failure(error))
        else:
            ran.add_done_callback(lambda _: self._end(running, _outcome(ran)))

    def _end(self, running: _Running, replies: tuple[ReplyEnded, ...]) -> None:
        session_id = running.order.session_id
        ended = TurnEnded(session_id, replies)
        _settle(
            running.order.turn.saved, ended.error if ended.ending == FAILED else CancelledByUserError(tr("Stopped."))
        )
        with self._lock:
            del self._running[session_id]
            self._service.submit(lambda store: store.replies.claims.release(session_id))
            goes_on = any(reply.ending in (FINISHED, CUT_SHORT) for reply in replies) and not running.stop.done()
            unsent = [] if goes_on else self._queues.pop(session_id, [])
            if unsent:
                self._announce_queue(session_id)
            self._publish(running, ended)
            if self._queues.get(session_id) and session_id not in self._running:
                self._begin(self._queues[session_id].pop(0))
                self._announce_queue(session_id)
        running.order.turn.ended.set_result(ended)
        for order in unsent:
            self._end_unsent(order, _STOPPED)

    def _end_unsent(self, order: Order, replies: tuple[ReplyEnded, ...]) -> None:
        """Only its own listener hears, since the chat's running turn may go on."""
        ended = TurnEnded(order.session_id, replies)
        _tell(order.listener, ended)
        order.turn.ended.set_result(ended)

    def _queue_stored(self, order: Order, stored: Future[None]) -> None:
        with self._lock:
            error, running = stored.exception(), self._running.get(order.session_id)
            if error and running and running.order is order:
                return  # Its own turn will tell whether it was saved.
            was_waiting = order in self._queues.get(order.session_id, ())
            if error and was_waiting:
                self._leave_queue(order)
        _settle(order.turn.saved, error)
        if error and was_waiting:
            self._end_unsent(order, _failure(error))

    def _leave_queue(self, order: Order) -> None:
        self._queues[order.session_id].remove(order)
        self._announce_queue(order.session_id)

    def _announce_queue(self, session_id: str) -> None:
        self._notify(QueueChanged(session_id, self.queued(session_id)))

    def _publish(self, running: _Running, notice: TurnNotice) -> None:
        if isinstance(notice, ReplyChanged):
            running.replies[notice.reply.place] = notice.reply
        _tell(running.order.listener, notice)
        self._notify(notice)

    def _notify(self, notice: TurnNotice) -> None:
        for listener in self._listeners.copy():
            _tell(listener, notice)


def _tell(listener: Callable[[TurnNotice], object] | None, notice: TurnNotice) -> None:
    try:
        if listener:
            listener(notice)
    except Exception as error:  # A face that fails must not cost the reply.
        log.error("A turn listener raised %s", describe(error))


def _prompt(text: str, attachments: Sequence[Part]) -> Prompt:
    if not text.strip() and not attachments:
        raise InvalidInputError(tr("The message is empty. Write something to send."))
    return Prompt(new_id(), mend(text), tuple(attachments))


def _settle(saved: Future[None], error: BaseException | None) -> None:
    if saved.done():
        return
    if error:
        saved.set_exception(error)
    else:
        saved.set_result(None)


def _outcome(ran: Future[tuple[ReplyEnded, ...]]) -> tuple[ReplyEnded, ...]:
    if ran.cancelled():
        return _STOPPED
    error = ran.exception()
    return _failure(error) if error else ran.result()


def _failure(error: BaseException) -> tuple[ReplyEnded, ...]:
    from chatdesk.chat.context.errors import explained  # Late: it brings the context builder along.

    return (ReplyEnded(FAILED, error=explained(error)),)
