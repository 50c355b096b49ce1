"""One launch for bench_launch.py: the real window or a bare one, printing what it measures as JSON.

It imports nothing before the window does, since that would count against the launch.
"""

import os
import sys
import time

SETTLE_MS, IDLE_SECONDS = 3000, 5
LULL_MS, BUSY_SECONDS = 1000, 0.02
marks = {}


def mark(name):
    marks[name], marks[f"{name} cpu"] = time.monotonic(), time.process_time()


def weigh(name):
    with open("/proc/self/statm") as pages:  # noqa: PTH123
        marks[name] = int(pages.read().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def report():
    import json

    print(json.dumps(marks), flush=True)


def bare():
    from PySide6.QtCore import QTimer
    from PySide6.QtWidgets import QApplication, QTextEdit

    def finish():
        mark("paint")
        weigh("memory")
        report()
        os._exit(0)

    class View(QTextEdit):
        def paintEvent(self, event):
            super().paintEvent(event)
            QTimer.singleShot(0, finish)

    app, view = QApplication([]), View("Hello")
    view.resize(1280, 800)
    view.show()
    app.exec()


def watch_frames(window, on_frame):
    """Calls `on_frame` each time that the window has been painted and handed to the display."""
    from PySide6.QtCore import QEvent, QObject

    class Frames(QObject):
        def eventFilter(self, watched, event):
            if event.type() != QEvent.Type.UpdateRequest:
                return False
            watched.event(event)
            on_frame()
            return True

    window.installEventFilter(Frames(window))


def script(window, chats):
    """Yields a pause in milliseconds whenever the event loop should run."""
    desk = window.main_view
    open_chat, awaited = desk.workspace.open_chat, ["chat"]

    def on_frame():
        shows_chat = open_chat.chat_id and desk.pane.reading.is_current and not desk.pane.transcript.is_empty
        if awaited and shows_chat and desk.panels.sidebar.content.list.model().rowCount():
            mark(awaited.pop())

    def painted():
        while awaited or open_chat.session is None:
            yield 5

    def settled():
        yield SETTLE_MS
        worked = 0
        while time.process_time() - worked > BUSY_SECONDS:
            worked = time.process_time()
            yield LULL_MS

    def visit(chat_id):
        start = time.monotonic()
        awaited.append("visit")
        open_chat.open(chat_id)
        yield from painted()
        return marks["visit"] - start

    watch_frames(window, on_frame)
    yield from painted()
    yield from settled()  # So that the memory includes the preview, the watcher, and the checks of index and vectors.
    weigh("memory")
    if chats:
        long, short, *others = chats
        for chat_id in others:
            yield from visit(chat_id)
        weigh("memory later")
        for _ in range(5):
            for name, chat_id in (("short", short), ("long", long)):
                marks.setdefault(name, []).append((yield from visit(chat_id)))
                yield 500
        yield from visit(short)
        yield 2 * SETTLE_MS  # Garbage is collected once, after a lull.
        yield from settled()
        start = time.process_time()
        yield IDLE_SECONDS * 1000
        marks["idle"] = (time.process_time() - start) / IDLE_SECONDS
    report()
    window.close()


def real(chats):
    import gc

    from chatdesk import __main__ as entry

    gc.disable()  # As `entry.main` does before it imports the window.
    from chatdesk.ui.startup.window import MainWindow

    show = MainWindow.show

    def watch_and_show(window):
        from PySide6.QtCore import Qt

        def painted():
            if "paint" not in marks:
                mark("paint")

        window.backdrop.painted.connect(painted, Qt.ConnectionType.QueuedConnection)
        window.main_view_shown.connect(lambda: advance(script(window, chats)))
        show(window)

    def advance(steps):
        from PySide6.QtCore import QTimer

        if (pause := next(steps, None)) is not None:
            QTimer.singleShot(pause, lambda: advance(steps))

    MainWindow.show = watch_and_show
    del sys.argv[1:]
    entry.main()


if __name__ == "__main__":
    bare() if sys.argv[1] == "bare" else real(sys.argv[2:])
