"""A dialog of fields that saves them, and its text box."""

from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeAlias

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from chatdesk.errors import ChatdeskError
from chatdesk.ui.widgets.bridge import Bridge
from chatdesk.ui.widgets.labels import Label
from chatdesk.ui.widgets.layout import column
from chatdesk.ui.widgets.writing_dialog import WritingDialog

Saving: TypeAlias = Future[Any] | None
_BOX_PADDING = 20


class TextBox(QPlainTextEdit):
    def __init__(self, text: str = "", lines: int = 3, placeholder: str = "") -> None:
        super().__init__(text, tabChangesFocus=True, placeholderText=placeholder)
        self._lines = lines

    def sizeHint(self) -> QSize:
        self.ensurePolished()
        return QSize(super().sizeHint().width(), self.fontMetrics().lineSpacing() * self._lines + _BOX_PADDING)

    def minimumSizeHint(self) -> QSize:
        return super().minimumSizeHint().boundedTo(self.sizeHint())


class FormDialog(WritingDialog):
    """It closes only once the save has worked, so that a failure costs no text."""

    def __init__(self, parent: QWidget, bridge: Bridge, title: str, text: str = "", width: int = 520) -> None:
        super().__init__(parent, title, text, width=width)
        self._bridge = bridge

    def add_field(self, name: str, field: QWidget) -> None:
        field.setAccessibleName(name)
        label = Label(name, "section")
        label.setBuddy(field)
        self.body.addLayout(column(label, field, spacing=4), isinstance(field, QPlainTextEdit))

    def add_save(self, verb: str, save: Callable[[], Saving]) -> None:
        self.add_cancel()
        self.save_button = self.add_button(verb, lambda: self._save(save), "primary")

    def _save(self, save: Callable[[], Saving]) -> None:
        try:
            saving = save()
        except ChatdeskError as error:
            self.show_error(error)
            return
        if saving is None:
            self.accept()
        else:
            self.save_button.setEnabled(False)
            self._bridge.watch(saving, lambda _: self.accept(), self._failed, owner=self)

    def _failed(self, error: BaseException) -> None:
        if getattr(error, "held", False):  # The vault has the change, and the window says that it is not on disk yet.
            self.accept()
        else:
            self.save_button.setEnabled(True)
            self.show_error(error)
