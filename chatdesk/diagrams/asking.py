"""Having a diagram drawn by a process of its own, which is ended if it takes too much time or memory."""

import sys
import time
from collections.abc import Callable
from contextlib import suppress

import msgspec
import psutil

from chatdesk.children import ask_child
from chatdesk.diagrams.orders import MOST_SECONDS, DiagramError, Drawn, Order
from chatdesk.errors import CancelledByUserError
from chatdesk.translation import to_translate, tr

_LONGEST_SOURCE = 200_000
_MOST_BYTES = 700 * 10**6
_LONGEST_WAIT = 4 * MOST_SECONDS  # By the clock, which on a busy computer says little.
_TOO_MUCH = to_translate("This diagram is too large or too intricate to draw.")


def draw(order: Order, is_unwanted: Callable[[], bool] = lambda: False) -> Drawn:
    """It blocks."""
    if len(order.source) > _LONGEST_SOURCE:
        raise DiagramError(tr(_TOO_MUCH))
    if is_unwanted():
        raise CancelledByUserError()
    deadline = time.monotonic() + _LONGEST_WAIT
    used_at_first: dict[int, float] = {}  # Wine's count for a new process does not start at nought.

    def watch(pid: int) -> None:
        if is_unwanted():
            raise CancelledByUserError()
        if time.monotonic() > deadline or _takes_too_much(pid, used_at_first):
            raise DiagramError(tr(_TOO_MUCH))

    said = ask_child("diagram", msgspec.msgpack.encode(order), watch)
    if said is None:
        raise DiagramError(tr(_TOO_MUCH))
    answer: Drawn | str = msgspec.msgpack.decode(said, type=Drawn | str)
    if isinstance(answer, str):
        raise DiagramError(answer)
    return answer


def _takes_too_much(pid: int, used_at_first: dict[int, float]) -> bool:
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        # On Windows, a virtual environment's Python is a launcher with the real one as its child.
        for each in (process, *(process.children() if sys.platform == "win32" else ())):
            used = sum(each.cpu_times()[:2])
            if each.memory_info().rss > _MOST_BYTES or used - used_at_first.setdefault(each.pid, used) > MOST_SECONDS:
                return True
    return False
