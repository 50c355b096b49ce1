"""Turning search by meaning on and off, and how far it has come."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from chatdesk.engine.meaning import Status
from chatdesk.translation import number, plural, tr
from chatdesk.ui.features.meaning.work import MeaningWork
from chatdesk.ui.shared.progress import ProgressBar
from chatdesk.ui.widgets.bridge import error_text
from chatdesk.ui.widgets.buttons import Button
from chatdesk.ui.widgets.dialogs import confirm
from chatdesk.ui.widgets.labels import Label, size_text
from chatdesk.ui.widgets.layout import ChoiceCard, column
from chatdesk.ui.widgets.theme import Theme

_REFRESH_MS = 500


class MeaningSection(QWidget):
    def __init__(self, theme: Theme, work: MeaningWork) -> None:
        super().__init__()
        self._work = work
        self._status: Status | None = None  # What the switch's words stand for.
        self.problem = Label("", "danger", wrap=True)
        self.bar = ProgressBar(tr("Progress of search by meaning"))
        self.retry = Button(tr("Try again"), work.turn_on)
        self.switch = Button(tr("Download and turn on"), self._switch)
        card = ChoiceCard(theme, "search", tr("Find what was said in other words"), "", self.retry, self.switch)
        self.text = card.text
        card.body.addWidget(self.bar)
        card.body.addWidget(self.problem)
        about = tr("“Dog sick” then finds “the puppy threw up”. Your chats stay on this computer.")
        column(card, Label(about, "caption", wrap=True), on=self)
        for widget in (self.bar, self.problem, self.retry, self.switch):
            widget.hide()
        self._timer = QTimer(self, singleShot=True, interval=_REFRESH_MS)
        self._timer.timeout.connect(self._ask)
        work.changed.connect(self._ask_anew)
        self._ask()

    def _ask(self) -> None:
        vault = self._work.vault
        vault.bridge.watch(vault.engine.meaning.status(), self._show, self._show_failure, owner=self)

    def _ask_anew(self) -> None:
        self._status = None
        self._ask()

    def _show_failure(self, error: BaseException) -> None:
        self._show(Status(True, 0, problem=error_text(error)))

    def _show(self, status: Status) -> None:
        self._status, installing = status, self._work.installing
        done, total = status.done, status.total
        if installing:
            done, total, _ = installing.progress or (0, 0, "")
            amounts = {"done": size_text(done), "total": size_text(total)}
            text = tr("Downloading the model: {done} of {total}") if total else tr("Preparing the model…")
            text, verb = text.format(**amounts), tr("Cancel")
        elif status.is_on:
            text, verb = self._progress_text(status), tr("Turn off")
        elif status.download_size:
            text = tr("Off. It needs a model of {size} from Hugging Face, downloaded once.")
            text, verb = text.format(size=size_text(status.download_size)), tr("Download and turn on")
        else:
            text, verb = tr("Off."), tr("Turn on")
        problem = "" if installing else self._work.failure or status.problem
        self.text.setText(text)
        self.switch.set_text(verb)
        self.switch.show()
        self.problem.setText(problem)
        self.problem.setVisible(bool(problem))
        self.retry.setVisible(bool(problem) and status.is_on)
        self.bar.setVisible(bool(installing) or (not problem and (status.is_listing or done < total)))
        self.bar.set_progress(done, total)
        self._timer.start()

    def _progress_text(self, status: Status) -> str:
        if status.is_listing:
            return tr("On. Looking through your chats…")
        if status.done == status.total:
            return tr("On.") if status.problem else tr("On, and up to date.")
        return plural(
            "On. {done} of {count} passage is ready, the newest first.",
            "On. {done} of {count} passages are ready, the newest first.",
            status.total,
            done=number(status.done),
        )

    def _switch(self) -> None:
        if self._status is None:  # The words are out of date, and a click must not download unless they say so.
            return
        if self._work.installing:
            self._work.turn_off()
        elif self._status.is_on:
            title = tr("Turn off search by meaning?")
            text = tr("No chat is changed. To turn it on again, they all have to be read anew, which can take hours.")
            confirm(self, title, text, tr("Turn off"), self._work.turn_off)
        else:
            self._work.turn_on()
