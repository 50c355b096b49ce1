"""As many columns as fit, up to three, and a way to the rest."""

from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from chatdesk.session.events import USER
from chatdesk.session.session import Session
from chatdesk.translation import tr
from chatdesk.ui.chat_pane.comparison.column import Column
from chatdesk.ui.chat_pane.comparison.versions import Version, Versions
from chatdesk.ui.shared.wording import prompt_line
from chatdesk.ui.state.workspace import Workspace
from chatdesk.ui.widgets.buttons import IconButton
from chatdesk.ui.widgets.labels import ElidedLabel, Label
from chatdesk.ui.widgets.layout import column, row

_MOST_COLUMNS, _NARROWEST, _GAP, _MARGIN = 3, 270, 10, 16
_TICK_MS = 20  # One column is drawn each time, so a frame costs no more with three replies than with one.


class ComparisonPage(QWidget):
    dismissed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._engine, self._theme, theme = workspace.engine, workspace.theme, workspace.theme
        self._shown: tuple[Session, Versions] | None = None
        self._first = self._next = 0
        self._on_path = ""
        self.prompt, self.position = ElidedLabel("", "muted"), Label("", "caption")
        self.earlier = IconButton(theme, "chevron-left", tr("Previous version"), lambda: self.step(-1))
        self.later = IconButton(theme, "chevron-right", tr("Next version"), lambda: self.step(1))
        close = IconButton(theme, "close", tr("Back to the chat"), self.dismissed.emit, size=14)
        self.columns = [Column(workspace) for _ in range(_MOST_COLUMNS)]
        for one in self.columns:
            one.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)  # So they are equally wide.
        top = row(self.prompt, self.earlier, self.position, self.later, close, spacing=4, margins=(4, 0, 0, 0))
        top.setStretch(0, 1)
        column(top, row(*self.columns, spacing=_GAP), margins=(_MARGIN, 0, _MARGIN, 4), on=self).setStretch(1, 1)
        self.setFocusProxy(self.columns[0])
        self._ticks = QTimer(self, interval=_TICK_MS)
        self._ticks.timeout.connect(self._draw_next)
        theme.changed.connect(self.refresh)

    def present(self, session: Session, versions: Versions, reveal: str = "") -> None:
        """`reveal` is a version to bring into view."""
        if self._shown is None or self._shown[1] is not versions:
            self._first = 0
        self._shown = session, versions
        listed = [version.id for version in versions.listed(session)]
        wanted = {*listed, versions.parent}  # With the parent, so that the search of a long chat ends near its end.
        self._on_path = next((message.id for message in reversed(session.messages) if message.id in wanted), "")
        parent = session.tree.by_id.get(versions.parent or "")
        self.prompt.setText(prompt_line(parent) if parent and parent.role == USER else tr("Versions"))
        if reveal in listed:
            self._first = min(listed.index(reveal), max(len(listed) - _MOST_COLUMNS, listed.index(reveal) - 1, 0))
            self._first = max(self._first, listed.index(reveal) - self._fitting() + 1)
        self.refresh()

    def forget(self) -> None:
        self._shown = None
        self._ticks.stop()
        self.prompt.setText("")
        for one in self.columns:
            one.forget()

    def step(self, steps: int) -> None:
        self._first += steps
        self.refresh()

    def refresh(self) -> None:
        listed = self._listed()
        count = min(self._fitting(), len(listed))
        first = self._first = max(0, min(self._first, len(listed) - count))
        words = tr("{first} of {all}") if count == 1 else tr("{first}–{last} of {all}")
        self.position.setText(words.format(first=first + 1, last=first + count, all=len(listed)))
        for button, is_enabled in ((self.earlier, first > 0), (self.later, first + count < len(listed))):
            if button.hasFocus() and not is_enabled:
                self.setFocus()
            button.setEnabled(is_enabled)
        for widget in (self.earlier, self.position, self.later):
            widget.setVisible(count < len(listed))
        for place, one in enumerate(self.columns):
            one.setVisible(place < count)
            if place < count:
                self._draw(one, listed, first + place)
            elif one.version.id:
                one.forget()
        self.setMinimumHeight(super().minimumSizeHint().height())  # Under a tool's request it is cut off, not crushed.
        if any(version.is_arriving for version in listed):
            self._ticks.start()
        else:
            self._ticks.stop()

    def minimumSizeHint(self) -> QSize:
        return QSize(0, 0)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.refresh()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Esc stops replies, as everywhere. With none to stop it leaves."""
        if event.key() == Qt.Key.Key_Escape and not self._ticks.isActive():
            self.dismissed.emit()
        else:
            super().keyPressEvent(event)

    def _listed(self) -> list[Version]:
        return self._shown[1].listed(self._shown[0]) if self._shown else []

    def _fitting(self) -> int:
        room = self.width() - 2 * _MARGIN + _GAP
        return max(1, min(_MOST_COLUMNS, room // (self._theme.px(_NARROWEST) + _GAP)))

    def _draw_next(self) -> None:
        listed, self._next = self._listed(), (self._next + 1) % _MOST_COLUMNS
        one = self.columns[self._next]
        if one.version.is_arriving and self._first + self._next < len(listed):
            self._draw(one, listed, self._first + self._next)

    def _draw(self, one: Column, listed: list[Version], place: int) -> None:
        assert self._shown
        version, session = listed[place], self._shown[0]
        model = version.model
        name = self._engine.models.label(model) if model else tr("Version {number}", number=place + 1)
        is_busy = any(other.is_arriving for other in listed)
        one.show_version(session, version, name, is_current=version.id == self._on_path, is_busy=is_busy)
