"""One launch for bench_launch.py: the real window or a bare one, printing what it measures as JSON.

It imports nothing before the window does, since that would count against the launch.
"""

import os
import sys
import time

SETTLE_MS, IDLE_SECONDS = 3000, 5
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


def script(window, chats):
    """Yields a pause in milliseconds whenever the event loop should run."""
    desk = window.desk
    navigator = desk.workspace.navigator

    def painted(chat_id=None):
        while not (navigator.chat_id == (chat_id or navigator.chat_id) != "" and desk.pane.transcript.isVisible()):
            yield 1
        while not (desk.pane.reading.is_current and desk.panels.sidebar.content.list.model().rowCount()):
            yield 1
        yield 0
        window.repaint()

    def visit(chat_id):
        start = time.monotonic()
        navigator.open_chat(chat_id)
        yield from painted(chat_id)
        took = time.monotonic() - start
        while navigator.session is None:
            yield 1
        return took

    yield from painted()
    mark("chat")
    weigh("memory")
    if chats:
        long, short, *others = chats
        yield SETTLE_MS
        for chat_id in others:
            yield from visit(chat_id)
        weigh("memory later")
        for _ in range(5):
            for name, chat_id in (("short", short), ("long", long)):
                marks.setdefault(name, []).append((yield from visit(chat_id)))
                yield 500
        yield from visit(short)
        yield SETTLE_MS
        start = time.process_time()
        yield IDLE_SECONDS * 1000
        marks["idle"] = (time.process_time() - start) / IDLE_SECONDS
    report()
    window.close()


def real(chats):
    from chatdesk import __main__ as entry
    from chatdesk.ui.window import MainWindow

    show_gate = MainWindow.show_gate

    def after_first_paint(window):
        mark("paint")
        window.desk_shown.connect(lambda: advance(script(window, chats)))
        show_gate(window)

    def advance(steps):
        from PySide6.QtCore import QTimer

        if (pause := next(steps, None)) is not None:
            QTimer.singleShot(pause, lambda: advance(steps))

    MainWindow.show_gate = after_first_paint
    del sys.argv[1:]
    entry.main()


if __name__ == "__main__":
    bare() if sys.argv[1] == "bare" else real(sys.argv[2:])
