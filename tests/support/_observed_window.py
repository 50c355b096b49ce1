"""Runs chatdesk's window as its entry point does, and answers questions about it. It only ever looks.

Each line on standard input is a question, and gets a line of JSON on standard output:
    texts       {text: [x, y]} for all that the active window shows, with the middle of each on the screen
    focus       the name of the widget that has the keyboard
    requests    the body of every chat request that was sent to a model
"""

import json
import sys
import threading

import httpx
from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QAbstractItemView, QApplication, QComboBox, QMenu, QWidget

from chatdesk.__main__ import main

_MAX_ROWS = 100
requests = []


def record_requests():
    send = httpx.AsyncClient.send

    async def recording(self, request, **options):
        if request.url.path.endswith("/chat/completions"):
            requests.append(json.loads(request.content))
        return await send(self, request, **options)

    httpx.AsyncClient.send = recording


def places_in(widget):
    if isinstance(widget, QAbstractItemView) and (model := widget.model()):
        for row in range(min(model.rowCount(), _MAX_ROWS)):
            index = model.index(row, 0)
            yield index.data(), widget.viewport().mapToGlobal(widget.visualRect(index).center())
    if isinstance(widget, QMenu):
        for action in widget.actions():
            yield action.text(), widget.mapToGlobal(widget.actionGeometry(action).center())
    middle = widget.mapToGlobal(widget.visibleRegion().boundingRect().center())
    yield widget.accessibleName(), middle
    for name in ("currentText",) if isinstance(widget, QComboBox) else ("text", "plainText"):
        yield widget.property(name), middle


def texts():
    top = QApplication.activePopupWidget() or QApplication.activeModalWidget() or QApplication.activeWindow()
    widgets = [widget for widget in (top, *top.findChildren(QWidget)) if widget.isVisible()] if top else []
    found = {}
    # Where a label and its input share a name, the input is what a test means.
    for widget in sorted(widgets, key=lambda widget: widget.focusPolicy() == Qt.FocusPolicy.NoFocus):
        if widget.isEnabled() and not widget.visibleRegion().isEmpty():
            for text, place in places_in(widget):
                if isinstance(text, str) and text.strip():
                    found.setdefault(text.strip(), (place.x(), place.y()))
    return found


def focus():
    widget = QApplication.focusWidget()
    return widget and (widget.accessibleName() or type(widget).__name__)


class Observer(QObject):
    asked = Signal(str)

    def __init__(self):
        super().__init__()
        self.asked.connect(self.answer, Qt.ConnectionType.QueuedConnection)

    def listen(self, questions):
        for line in questions:
            self.asked.emit(line.decode().strip())

    def answer(self, question):
        print(json.dumps({"texts": texts, "focus": focus, "requests": requests.copy}[question]()), flush=True)


if __name__ == "__main__":
    record_requests()
    observer = Observer()
    threading.Thread(target=observer.listen, args=[sys.stdin.buffer.raw], daemon=True).start()
    sys.exit(main())
