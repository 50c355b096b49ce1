"""The strips that come and go above and below the list."""

from collections.abc import Callable

from PySide6.QtCore import QPoint, QTimer
from PySide6.QtWidgets import QWidget

from chatdesk.engine.notices import Indexing
from chatdesk.engine.trash import TRASH_DAYS
from chatdesk.translation import number, plural, tr, tr_as
from chatdesk.ui.shared.progress import ProgressBar
from chatdesk.ui.sidebar.chats.rows import AWAY, CHATS, TRASH, ChatFilter
from chatdesk.ui.widgets.buttons import Button, IconButton
from chatdesk.ui.widgets.labels import ElidedLabel, Label, divider
from chatdesk.ui.widgets.layout import column, row
from chatdesk.ui.widgets.theme import Theme

_PATIENCE_MS = 400  # Indexing that ends sooner is not mentioned.


class FilterBar(QWidget):
    """Names the trash, the hidden chats or a tag, and leads back."""

    def __init__(self, theme: Theme, go_back: Callable[[], object], empty_trash: Callable[[], object]) -> None:
        super().__init__()
        self.back = IconButton(theme, "arrow-left", tr("Back to all chats"), go_back)
        self.title, self.note = ElidedLabel("", "strong"), Label("", "caption", wrap=True)
        self.note.setContentsMargins(10, 0, 8, 4)
        self.empty = Button(tr_as("verb", "Empty"), empty_trash, "link")
        self.empty.setAccessibleName(tr("Empty the trash"))
        column(
            row(self.back, self.title, None, self.empty, spacing=4), self.note, spacing=2, margins=(8, 4, 8, 0), on=self
        )
        self.hide()

    def describe(self, chat_filter: ChatFilter, has_chats: bool) -> None:
        kept = plural(
            "Chats here are deleted forever after {count} day.",
            "Chats here are deleted forever after {count} days.",
            TRASH_DAYS,
        )
        texts = {
            TRASH: (tr("Trash"), kept),
            AWAY: (tr("Hidden chats"), tr("Out of the list, and still found by search.")),
        }
        title, note = texts.get(chat_filter, (f"#{chat_filter.tag}", ""))
        self.title.setText(title)
        self.note.setText(note)
        self.note.setVisible(bool(note))
        self.empty.setVisible(chat_filter == TRASH and has_chats)
        self.setVisible(chat_filter != CHATS)


class SelectionBar(QWidget):
    """Says how many chats are selected, and offers their menu to those who would not right-click."""

    def __init__(self, theme: Theme, open_menu: Callable[[QPoint], object], clear: Callable[[], object]) -> None:
        super().__init__()
        self.count = ElidedLabel("", "strong")
        self.actions_button = Button(
            tr("Actions…"), lambda: open_menu(self.actions_button.mapToGlobal(QPoint())), "link"
        )
        close = IconButton(theme, "close", tr("Clear the selection"), clear, size=14)
        line = row(self.count, None, self.actions_button, close, spacing=0, margins=(18, 6, 8, 6))
        column(divider(), line, spacing=0, on=self)
        self.hide()

    def set_count(self, count: int) -> None:
        self.count.setText(plural("{count} selected", "{count} selected", count))
        self.setVisible(count > 1)


class IndexingBar(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.label, self.bar = Label("", "caption", wrap=True), ProgressBar(tr("Indexing"))
        column(divider(), column(self.label, self.bar, spacing=6, margins=(18, 8, 18, 10)), spacing=0, on=self)
        self._patience = QTimer(self, singleShot=True, interval=_PATIENCE_MS)
        self._patience.timeout.connect(self.show)
        self.hide()

    def take_notice(self, notice: object) -> None:
        if not isinstance(notice, Indexing):
            return
        if notice.done >= notice.total:
            self._patience.stop()
            self.hide()
            return
        words = plural(
            "Indexing {done} of {count} chat. Search results are partial until it is done.",
            "Indexing {done} of {count} chats. Search results are partial until it is done.",
            notice.total,
            done=number(notice.done),
        )
        self.label.setText(words)
        self.bar.set_progress(notice.done, notice.total)
        if self.isHidden() and not self._patience.isActive():
            self._patience.start()
