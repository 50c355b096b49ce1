"""Search, previews and the list of chats on the generated vault, through the real window.

The baseline for search is `grep -r` over the same text as plain files, with a warm cache. Exits with 1 if a target is
missed. `--cpu` counts processor time instead of the clock, which helps on a busy machine but leaves out waiting.
"""

import argparse
import gc
import os
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial

from PySide6.QtCore import QCoreApplication, QEventLoop, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from chatdesk.session.card import Card
from chatdesk.ui.sidebar.search.page import PAGE_CHATS, PAGE_HITS
from chatdesk.vault.index.indexer import Freshness
from chatdesk.vault.index.search.searching import search
from tests.benchmarks import corpus, full_use
from tests.support.window import DeskDriver

ANSWER_MS, FRAME_MS, STALL_MS, TIMES_GREP = 50, 16, 100, 15
DELETIONS, REPEATS, PAUSE_MS = 1000, 5, 300
QUERIES = (
    *(corpus.RARE_WORD, "absent", "the", "telescope", "cafe", "teles", "con", "water garden", '"of the"'),
    *(
        '"coffee morning"',
        "北京",
        "C++",
        "*",
        "data.value",
        "water tag:todo",
        "water in:work",
        "water before:2025",
        "water model:gpt",
        # Common words fill a page with titles. These cannot match a title, so their pages are all snippets.
        *("the from:model", "teles from:model", "conte from:model", "con from:model"),
    ),
)


class Bench:
    def __init__(self, cpu):
        self.cpu = cpu
        self.clock = time.process_time if cpu else time.perf_counter
        self.gui_clock = time.thread_time if cpu else time.perf_counter
        self.missed = False

    def report(self, name, figure, met=True):
        self.missed |= not met
        print(f"{name:<44}{figure}{'' if met else '   MISSED'}", flush=True)

    def report_frames(self, name, times):
        usual, worst = sorted(times)[int(len(times) * 0.95)], max(times)
        self.report(
            name, f"95% within {usual:5.1f} ms, longest {worst:5.1f} ms", usual <= FRAME_MS and worst <= STALL_MS
        )

    def time(self, work, clock=None):
        clock = clock or self.clock
        start = clock()
        work()
        return (clock() - start) * 1000

    def frame(self, action):
        return self.time(lambda: (action(), QApplication.processEvents()), self.gui_clock)

    def waitUntil(self, condition, timeout=600_000):  # As pytest-qt's, for DeskDriver.
        deadline = time.monotonic() + timeout / 1000
        while not condition():
            if time.monotonic() > deadline:
                raise TimeoutError
            QCoreApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)

    def grep(self, word, folder):
        def children():
            return os.times().children_user + os.times().children_system

        # Into a pipe: with its output thrown away, grep stops at the first match.
        run = partial(subprocess.run, ["grep", "-rF", "--", word, folder], stdout=subprocess.PIPE, check=False)
        return min(self.time(run, children if self.cpu else None) for _ in range(3))

    def searches(self, desk, plain):
        baseline = self.grep(corpus.RARE_WORD, plain)
        self.report("grep -r for a rare word (its best case)", f"{baseline:6.1f} ms")
        for typed in QUERIES:
            ask = partial(search, library=desk.vault.library, typed=typed, chats=PAGE_CHATS, hits_per_chat=PAGE_HITS)
            times = [self.time(lambda ask=ask: desk.vault.query(ask).result()) for _ in range(REPEATS)]
            usual = statistics.median(times)
            snippets = sum(len(chat.hits) for chat in desk.vault.query(ask).result().chats)
            figure = f"{usual:6.1f} ms (first {times[0]:5.1f}), {baseline / usual:5.1f}× as fast, {snippets} snippets"
            self.report(f"  search {typed}", figure, usual <= ANSWER_MS and baseline / usual >= TIMES_GREP)

    def typing(self, desk):
        field, times = desk.sidebar.search_field, []
        field.setFocus()
        desk.settle()
        for phrase in ("water garden contract", "telescope in:work", "which sourdoguh recipes in Lisbn"):
            for letter in phrase:
                times.append(self.frame(partial(QTest.keyClicks, field, letter)))
                time.sleep(0.06)
                if letter == " ":  # A pause, so that the next key meets the looser search under way.
                    QTimer.singleShot(PAUSE_MS, (pause := QEventLoop()).quit)
                    pause.exec()  # QTest.qWait would keep the interpreter from the search's thread.
            self.waitUntil(lambda: desk.sidebar.search_page.is_current)
            field.clear()
        self.report_frames("A keystroke in the search field", times)

    def previews(self, desk):
        def show(chat_id):
            loaded.clear()
            desk.open_chat.preview(chat_id)
            self.waitUntil(lambda: loaded)
            QApplication.processEvents()

        loaded, apart = [], (desk.open_chat.chat_id, corpus.LONG_CHAT)
        self.waitUntil(lambda: desk.preview.other)
        desk.preview.other.loaded.connect(lambda: loaded.append(True))
        ids = [row.id for row in desk.sidebar.list.rows if isinstance(row, Card) and row.id not in apart]
        first, *others = [self.time(partial(show, chat_id)) for chat_id in ids[:: -max(1, len(ids) // 40)]]
        long = self.time(partial(show, corpus.LONG_CHAT))
        self.report("The first preview", f"{first:6.1f} ms", first <= ANSWER_MS)
        figure = f"{statistics.median(others):6.1f} ms, longest {max(others):5.1f} ms"
        self.report("Other previews, until painted", figure, max(others) <= ANSWER_MS)
        self.report("The longest chat's preview", f"{long:6.1f} ms", long <= ANSWER_MS)
        desk.open_chat.preview("")

    def listing(self, desk):
        browser, bar = desk.sidebar.browser, desk.sidebar.list.verticalScrollBar()
        places = [*range(0, 6000, 60), *range(0, bar.maximum(), max(1, bar.maximum() // 100))]
        self.report_frames("Scrolling the list", [self.frame(partial(bar.setValue, place)) for place in places])
        self.report_frames("Arranging the list after a save", [self.frame(browser.arrange) for _ in range(40)])
        slowest = max(self.frame(partial(browser.sort_by, order)) for order in ("title", "size", "created", "activity"))
        self.report("Changing the order", f"{slowest:6.1f} ms", slowest <= STALL_MS)

    def deleting(self, desk):
        organiser = desk.window.main_view.organiser
        cards = [row for row in desk.sidebar.list.rows if isinstance(row, Card)][-DELETIONS:]
        for name, action in (("Deleting", partial(organiser.trash, cards)), ("Undoing", desk.notices.undo)):
            start, shown, frames = time.perf_counter(), self.frame(action), []
            while not organiser.queue.is_idle:
                frames.append(self.frame(lambda: None))
                time.sleep(0.01)
            figure = f"shown in {shown:5.1f} ms, on disk after {time.perf_counter() - start:4.1f} s"
            self.report(f"{name} {len(cards):,} chats", figure, shown <= STALL_MS)
            self.report_frames("  frames meanwhile", frames)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    corpus.add_arguments(parser)
    parser.add_argument("--cpu", action="store_true")
    arguments = parser.parse_args()
    generated, bench = corpus.build(arguments.chats, arguments.folder), Bench(arguments.cpu)
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    app = QApplication([])
    QTimer(app, interval=50, timeout=lambda: None).start()  # So that waiting for events always ends.
    sys.setswitchinterval(0.0005)  # As in the real window, as is the collector.
    gc.disable()
    with tempfile.TemporaryDirectory() as folder:
        desk = DeskDriver(bench, full_use.copy_of(generated, folder).home)
        try:
            desk.vault.query(lambda _: None, Freshness.TEXT).result()
            desk.open(corpus.SHORT_CHAT)
            desk.settle()
            bench.searches(desk, generated.plain)
            for measure in (bench.typing, bench.previews, bench.listing, bench.deleting):
                measure(desk)
        finally:
            desk.dispose()
    return int(bench.missed)


if __name__ == "__main__":
    sys.exit(main())
