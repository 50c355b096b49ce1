"""Checking for damage from the window, and the report by chat."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from chatdesk.engine.backups import Backups, Finding, Report
from chatdesk.session.session import shown_title
from chatdesk.session.titles import shorten
from chatdesk.translation import plural, tr
from chatdesk.ui.shared.security.flow import Flow, closing
from chatdesk.ui.widgets.bridge import Bridge
from chatdesk.ui.widgets.buttons import Button
from chatdesk.ui.widgets.dialogs import Dialog
from chatdesk.ui.widgets.labels import Label
from chatdesk.ui.widgets.layout import ChoiceCard, column, scrolling
from chatdesk.ui.widgets.theme import Theme

_MOST_FINDINGS = 100
_MOST_LINES = 6
_LONGEST_TITLE = 80


class Checking(Flow):
    restore_requested = Signal()
    chat_requested = Signal(str)

    def __init__(self, window: QWidget, theme: Theme, bridge: Bridge, backups: Backups) -> None:
        super().__init__(window, theme, bridge)
        self._backups = backups

    def start(self) -> None:
        self._run(tr("Checking your chats"), self._backups.verify(), self._show)

    def _repair(self, report: Report) -> None:
        self._run(tr("Repairing"), self._backups.repair(report), partial(self._show, repaired=True))

    def _show(self, report: Report, *, repaired: bool = False) -> None:
        title = tr("Everything is repaired") if repaired else tr("Nothing is damaged")
        if report.damaged:
            title = tr("Some damage is left") if repaired else tr("Some damage was found")
        dialog = Dialog(self._window, title, report.summary, width=560 if report.findings else 440)
        if report.findings:
            dialog.body.addWidget(self._list(dialog, report))
        if report.damaged:
            advice = tr("Everything else is intact. Restoring a backup brings back what it has of the rest.")
            dialog.body.addWidget(Label(advice, "muted", wrap=True))
            dialog.add_button(tr("Restore a backup…"), closing(dialog, self.restore_requested.emit))
        if report.can_repair:
            dialog.add_cancel(tr("Close"))
            dialog.add_button(tr("Repair"), closing(dialog, partial(self._repair, report)), "primary").setFocus()
        else:
            dialog.add_button(tr("Close"), kind="primary").setFocus()
        dialog.open()

    def _list(self, dialog: Dialog, report: Report) -> QWidget:
        content = QWidget()
        cards = column(*(self._card(dialog, finding) for finding in report.findings[:_MOST_FINDINGS]), on=content)
        if (more := len(report.findings) - _MOST_FINDINGS) > 0:
            cards.addWidget(
                Label(
                    plural(
                        "And {count} more: `chatdesk verify` lists all.",
                        "And {count} more: `chatdesk verify` lists all.",
                        more,
                    ),
                    "muted",
                )
            )
        cards.addStretch(1)
        area = scrolling(content)
        area.setMinimumHeight(self._theme.px(min(100 * len(report.findings), 340)))
        return area

    def _card(self, dialog: Dialog, finding: Finding) -> QWidget:
        lines = finding.problems + finding.notes
        text = "\n".join(lines[:_MOST_LINES] + ["…"] * (len(lines) > _MOST_LINES))
        buttons = []
        if finding.session_id:
            buttons.append(Button(tr("Open"), closing(dialog, partial(self.chat_requested.emit, finding.session_id))))
        icon = "warning" if finding.problems else "info"
        return ChoiceCard(self._theme, icon, shorten(shown_title(finding.title), _LONGEST_TITLE), text, *buttons)
