"""Frame times of the whole window on the generated vault, with the longest chat open, on a real X server.

A frame is an action and all that the event loop then does, painting included. While a reply streams, an export is
imported or the index is rebuilt, the action is scrolling the chat. Exits with 1 if a target is missed.
"""

import argparse
import itertools
import multiprocessing
import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from chatdesk.exchange.importer.importing import Importer
from chatdesk.exchange.sealed import Passphrases
from chatdesk.markup.made import Made
from chatdesk.session import fields
from chatdesk.session.values import ModelRef
from chatdesk.ui.startup import app as window_app
from chatdesk.ui.startup.collector import Collector
from chatdesk.vault.index.indexer import Freshness
from tests.benchmarks import corpus, full_use
from tests.benchmarks.bench_finding import FRAME_MS, Bench
from tests.benchmarks.bench_import import write_export
from tests.benchmarks.bench_transcript import REPLY_CHARACTERS, reply
from tests.support.desktop import XServer
from tests.support.scripted_server import Reply, ScriptedServer
from tests.support.vaults import add_turns
from tests.support.window import DeskDriver

COMPARED, DIAGRAMS = 3, 40
EXPORT_BYTES, REBUILD_SECONDS = 20 * 10**6, 30


def paced(bench, actions, until=lambda: False):
    times = []
    for action in actions:
        if until():
            break
        times.append(bench.frame(action))
        time.sleep(max(0.001, (FRAME_MS - times[-1]) / 1000))
    return times


def scrolling(desk):
    return itertools.repeat(lambda: desk.transcript.canvas.scroll_by(-72))


def resizing(desk):
    return (lambda step=step: desk.window.resize(1040 + abs(step % 72 - 36) * 10, 800) for step in range(217))


def serve(pipe, delay):
    server = ScriptedServer()
    text = "".join(map(reply, range(120)))[:REPLY_CHARACTERS]
    server.respond = lambda _: Reply(text, delay=delay)
    pipe.send((server.connection(), server.models[0]))
    pipe.recv()


def streaming(bench, desk, count=1):
    """Several replies share the thousand words a second that one has alone."""
    # In another process, as a real one is: reading a request of 10 MB would stall this one.
    ours, theirs = multiprocessing.Pipe()
    server = multiprocessing.get_context("spawn").Process(target=serve, args=[theirs, count / 1000])
    server.start()
    try:
        connection, name = ours.recv()
        chosen = fields.MODEL.to(ModelRef(connection.id, name))
        desk.vault.call(
            lambda store: (store.library.put(connection), store.sessions.commit(corpus.LONG_CHAT, [chosen]))
        )
        desk.transcript.scroll_to_end()
        models = [ModelRef(connection.id, name)] * count
        choosing = paced(bench, [partial(desk.open_chat.compare, tuple(models) * (count > 1)), *[int] * 10])
        desk.open_chat.compare(())  # As Send does.
        turn = desk.workspace.engine.turns.send(corpus.LONG_CHAT, "Go on at length.", models=models)
        view = desk.transcript  # Following the end is the harder case.
        times = paced(bench, itertools.repeat(lambda: view.place() and view.scroll_to_end()), turn.ended.done)
        times += paced(bench, [int] * 30) + choosing
        assert [len(one.message.text) for one in turn.ended.result().replies] == [REPLY_CHARACTERS] * count
        if count > 1:
            assert sum(column.isVisible() for column in desk.pane.comparing.page.columns) == count
            desk.pane.comparing.close()
        return times
    finally:
        server.kill()


def diagrams(bench, desk):
    """They are drawn as they come into view, and the last is open in the preview."""
    sources = [
        "flowchart LR\n" + "\n".join(f"  n{step // 2}[Part {number}.{step // 2}] --> n{step}" for step in range(1, 9))
        for number in range(DIAGRAMS)
    ]
    turns = [text for source in sources for text in ("Draw it.", f"Here it is.\n\n```mermaid\n{source}\n```")]
    add_turns(desk.vault, "diagrams", *turns)
    desk.open("diagrams")
    desk.open_chat.show_made(Made("", "mermaid", sources[-1]))
    bench.waitUntil(lambda: desk.preview.attachment.picture.decoded)
    canvas = desk.transcript.canvas
    times = paced(bench, [partial(canvas.scroll_by, -24)] * 250)
    bench.waitUntil(lambda: canvas.is_settled)  # The rest of the frames are sure to have finished ones in view.
    times += paced(bench, [partial(canvas.scroll_by, step) for step in ([24] * 10 + [-24] * 10) * 12])
    bench.report_frames("Scrolling through diagrams", times)
    assert any(button.accessibleName() == "Enlarge the diagram" for button in shown_buttons(desk))
    bench.report_frames("Resizing with diagrams", paced(bench, resizing(desk)))
    desk.preview.show_open_chat()
    desk.open(corpus.LONG_CHAT)


def shown_buttons(desk):
    return [button for widget in desk.transcript.canvas.widgets() for button in widget.buttons]


def importing(bench, desk, folder):
    count = write_export(folder / "export.zip", EXPORT_BYTES)
    with ThreadPoolExecutor(1) as worker:
        job = worker.submit(Importer(desk.vault, Passphrases()).run, [folder / "export.zip"], lambda _: None)
        times = paced(bench, scrolling(desk), job.done)
    assert len(job.result().added) == count
    return times


def opened(bench, home, collector):
    desk = DeskDriver(bench, home)
    collector.set_aside()
    desk.open(corpus.LONG_CHAT)
    return desk


def measure(bench, home, folder):
    app = QApplication([])
    QTimer(app, interval=50, timeout=lambda: None).start()  # So that waiting for events always ends.
    sys.setswitchinterval(window_app._SWITCH_SECONDS)
    collector = Collector(app)
    desk = opened(bench, home, collector)
    try:
        desk.vault.query(lambda _: None, Freshness.TEXT).result()
        paced(bench, [int] * 60)
        bench.report_frames("Scrolling", paced(bench, itertools.islice(scrolling(desk), 500)))
        bench.report_frames("Resizing", paced(bench, resizing(desk)))
        bench.report_frames("Streaming 20,000 tokens", streaming(bench, desk))
        bench.report_frames(f"Streaming {COMPARED} replies side by side", streaming(bench, desk, COMPARED))
        diagrams(bench, desk)
        bench.report_frames("Scrolling during an import", importing(bench, desk, folder))
        desk.quit()
        shutil.rmtree(home / "cache")
        desk, deadline = opened(bench, home, collector), time.monotonic() + REBUILD_SECONDS
        times = paced(bench, scrolling(desk), lambda: time.monotonic() > deadline)
        bench.report_frames(f"Scrolling during {REBUILD_SECONDS} s of re-indexing", times)
    finally:
        desk.dispose()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    corpus.add_arguments(parser)
    parser.add_argument("--cpu", action="store_true", help="count the GUI thread's processor time, not the clock")
    parser.add_argument("--home", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.home:
        bench = Bench(options.cpu)
        measure(bench, options.home, options.home.parent)
        return int(bench.missed)
    generated = corpus.build(options.chats, options.folder)
    with tempfile.TemporaryDirectory() as folder, XServer() as display:
        # In a process of its own, since Qt exits when its display goes.
        home = full_use.copy_of(generated, folder).home
        command = [sys.executable, "-m", __spec__.name, *sys.argv[1:], "--home", home]
        return subprocess.run(command, env=os.environ | display.env | {"CHATDESK_LOCAL_SERVERS": ""}).returncode


if __name__ == "__main__":
    sys.exit(main())
