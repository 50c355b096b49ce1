import queue
import sys
import threading
import time

import psutil
import pytest

from chatdesk.errors import ChatdeskError
from chatdesk.providers.embedded.child import Child
from chatdesk.providers.loop import NetworkLoop


@pytest.mark.parametrize("while_starting", [True, False])
def test_closing_leaves_no_child_process_behind(while_starting):
    loop, reached = NetworkLoop(), threading.Event()
    before = set(psutil.Process().children())

    async def job():
        if while_starting:
            reached.set()
            time.sleep(0.1)  # Lets the request to close queue up behind this step.
        child = await Child.start([sys.executable, "-c", "open(0).read()"])
        try:
            reached.set()
            await child.answer()
        finally:
            await child.stop()

    future = loop.submit(job())
    reached.wait()
    loop.close()
    assert future.cancelled() and set(psutil.Process().children()) <= before
    with pytest.raises(ChatdeskError, match="closing"):
        loop.submit(job())


def test_closing_ends_a_child_that_is_slow_to_leave():
    loop, children = NetworkLoop(), queue.SimpleQueue()

    async def job():
        child = await Child.start([sys.executable, "-c", "import time; time.sleep(60)"])
        children.put(child)
        await child.stop()

    loop.submit(job())
    child = children.get(timeout=30)
    loop.close()
    assert not child.running
