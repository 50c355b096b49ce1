import sys
import threading

import pytest

from chatdesk.vault import right_of_way
from chatdesk.vault.right_of_way import RightOfWay


@pytest.fixture
def lasting(monkeypatch):
    monkeypatch.setattr(right_of_way, "_LONGEST_CLAIM_SECONDS", 60)
    monkeypatch.setattr(right_of_way, "_LIVELY_SECONDS", 60)
    return RightOfWay()


@pytest.mark.skipif(sys.version_info >= (3, 12), reason="There a step gives way only as it begins.")
def test_a_long_step_waits_at_its_next_call_until_the_frame_is_drawn(lasting):
    order, began, claimed = [], threading.Event(), threading.Lock()

    def step():
        with lasting.giving_way():
            began.set()
            claimed.acquire()
            (lambda: order.append("work"))()
        order.append(sys.gettrace())

    lasting.release()
    with claimed:
        (worker := threading.Thread(target=step)).start()
        began.wait()
        lasting.claim()
    worker.join(0.1)
    order.append("frame")
    lasting.release()
    worker.join()
    assert order == ["frame", "work", None]


def test_a_step_that_others_wait_for_does_not_give_way(lasting):
    lasting.release()
    lasting.claim()
    (worker := threading.Thread(target=lasting.giving_way(unless=lambda: True)(lambda: None), daemon=True)).start()
    worker.join(30)
    assert not worker.is_alive()


def test_a_claim_that_is_never_released_lapses():
    way = RightOfWay()
    way.claim()
    (worker := threading.Thread(target=way.give_way, daemon=True)).start()
    worker.join(30)
    assert not worker.is_alive()


def test_a_script_with_no_window_is_not_slowed():
    before = sys.gettrace()
    with RightOfWay().giving_way():
        assert sys.gettrace() is before
