"""Content for the clipboard in several forms."""

from typing import Protocol, runtime_checkable

from PySide6.QtCore import QMimeData, QStringListModel

LONGEST_FORMATTED = 300_000  # Characters. More would hold up the window, and is copied as text alone.


@runtime_checkable
class Selectable(Protocol):
    """A widget, other than Qt's text boxes, that Edit > Copy copies from."""

    def has_selection(self) -> bool: ...

    def copy(self) -> None: ...


def new_content(text: str) -> QMimeData:
    """Made by Qt: a QMimeData made in Python crashes the exit where the clipboard outlives the interpreter."""
    maker = QStringListModel([""])
    content = maker.mimeData([maker.index(0)])
    content.clear()
    content.setText(text)
    return content
