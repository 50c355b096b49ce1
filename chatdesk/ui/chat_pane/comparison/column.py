"""One version: who wrote it, its time and cost, its words, and the button that picks it."""

from PySide6.QtCore import QLocale, Signal

from chatdesk.session.citations import with_titles
from chatdesk.session.counting import dollars
from chatdesk.session.events import ASSISTANT, FAILED, FINISHED, Message
from chatdesk.session.session import Session
from chatdesk.session.titles import shorten
from chatdesk.translation import tr
from chatdesk.ui.chat_pane.comparison.versions import Version
from chatdesk.ui.state.workspace import Workspace
from chatdesk.ui.transcript.content import wording
from chatdesk.ui.transcript.input.copying import copy_markdown
from chatdesk.ui.transcript.view import TranscriptView
from chatdesk.ui.widgets.bridge import error_text
from chatdesk.ui.widgets.buttons import Button, IconButton
from chatdesk.ui.widgets.labels import ElidedLabel, Label, Surface, divider
from chatdesk.ui.widgets.layout import column, row
from chatdesk.ui.widgets.style import restyle

_LONGEST_PROBLEM = 400


class Column(Surface):
    picked = Signal(object)  # These two carry the `Version`.
    retried = Signal(object)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__("card")
        self._engine, self._notices, self._catalogue = workspace.engine, workspace.notices, workspace.vault.catalogue
        self.version = Version("", None)
        self._drawn: object = None
        self.name, self.facts = ElidedLabel("", "strong"), ElidedLabel("", "caption")
        self.problem = Label("", "muted", wrap=True, selectable=True)
        self.problem.setMinimumWidth(1)  # An address in it must not widen the column.
        self.problem.setContentsMargins(16, 10, 16, 6)
        self.words = TranscriptView(
            workspace.theme, None, self._engine.chats.read_attachment, self._engine.right_of_way
        )
        self.pick_button = Button(tr("Go on with this"), lambda: self.picked.emit(self.version))
        self.retry_button = Button(tr("Retry"), lambda: self.retried.emit(self.version))
        self.copy_button = IconButton(workspace.theme, "copy", tr("Copy"), self._copy)
        head = column(self.name, self.facts, spacing=2, margins=(16, 10, 12, 8))
        foot = row(self.pick_button, self.retry_button, None, self.copy_button, margins=(12, 8, 8, 10))
        column(head, divider(), self.problem, self.words, foot, spacing=0, on=self).setStretch(3, 1)
        self.setFocusProxy(self.words)

    def show_version(self, session: Session, version: Version, name: str, *, is_current: bool, is_busy: bool) -> None:
        saved, live = version.saved, version.live
        is_new, self.version = version.id != self.version.id, version
        if is_new:
            self.words.clear()
        arriving = live if version.is_arriving else None
        shown = saved or (arriving.said if arriving else live)
        if is_new or shown is not self._drawn:
            self._drawn = shown
            self.words.show_alone(session.id, with_titles(self._message(), session, self._catalogue.title_of), arriving)
        self.name.setText(name)
        self.words.canvas.setAccessibleName(name)
        self.facts.setText(" · ".join(filter(None, self._facts())) or " ")
        problem, is_failure = self._problem()
        if problem != self.problem.text():
            self.problem.setText(problem)
            restyle(self.problem, role="danger" if is_failure else "muted")
        self.problem.setVisible(bool(problem))
        left_nothing = version.left_nothing
        self.retry_button.setVisible(left_nothing)
        self.retry_button.setEnabled(not is_busy)
        self.pick_button.setVisible(not left_nothing)
        self.pick_button.setEnabled(saved is not None)
        self.copy_button.setVisible(not left_nothing)
        for button in (self.pick_button, self.retry_button, self.copy_button):
            button.setAccessibleDescription(name)
        if (kind := "primary" if is_current else "") != self.pick_button.property("kind"):
            restyle(self.pick_button, kind=kind)

    def forget(self) -> None:
        self.version, self._drawn = Version("", None), None
        self.words.clear()

    def _message(self) -> Message:
        version = self.version
        return version.saved or (version.live.message if version.live else Message(id=version.id, role=ASSISTANT))

    def _facts(self) -> list[str]:
        version, said = self.version, []
        usage = version.saved.usage if version.saved else None
        if (seconds := version.seconds) is not None:
            figure = QLocale().toString(seconds, "f", 0 if version.is_arriving else 1)
            said.append(tr("{seconds} s", seconds=figure))
        if version.live and version.is_arriving:
            said.append(wording.status(version.live))
        elif usage and usage.cost is not None:
            said.append(dollars(usage.cost, usage.estimated))
        elif version.saved and version.model and self._engine.models.connection(version.model):
            is_local = self._engine.models.is_local(version.model)
            said.append(tr("On this computer") if is_local else tr("Price unknown"))
        return said

    def _problem(self) -> tuple[str, bool]:
        saved, ended = self.version.saved, self.version.live.ended if self.version.live else None
        if saved and saved.erased:
            return tr("This message was erased."), False
        if saved and saved.ending != FINISHED:
            return shorten(wording.ending(saved), _LONGEST_PROBLEM), saved.ending == FAILED
        if self.version.failed:
            return shorten(self.version.failed.text, _LONGEST_PROBLEM), True
        if ended and ended.error:
            return shorten(error_text(ended.error), _LONGEST_PROBLEM), True
        return tr("This reply was stopped before its first word.") if ended and not ended.message else "", False

    def _copy(self) -> None:
        if text := self._message().text:
            copy_markdown(text)
            self._notices.toast(tr("Copied"))
