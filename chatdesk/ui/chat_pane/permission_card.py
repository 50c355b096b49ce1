"""Asking whether a tool may run: a card above the composer, which never takes the keyboard by itself."""

from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtGui import QResizeEvent, QTextOption
from PySide6.QtWidgets import QGridLayout, QPlainTextEdit, QSizePolicy, QWidget

from chatdesk.engine.turns import ALWAYS, IN_THIS_CHAT, ONCE, REFUSE, Answer, Asked, ToolPermission
from chatdesk.session.titles import one_line
from chatdesk.translation import plural, tr
from chatdesk.ui.shared.sections import excerpt, paragraph
from chatdesk.ui.widgets.buttons import Button
from chatdesk.ui.widgets.labels import Surface, plain_tooltip
from chatdesk.ui.widgets.layout import column
from chatdesk.ui.widgets.report_box import TextBox

_MOST_LINES = 8
_GAP, _MARGIN = 6, 12
SETTLE_MS = 400  # The second half of a double click must not allow the next call, unseen.


class PermissionCard(Surface):
    def __init__(self, asked: Asked, question: ToolPermission, model: str) -> None:
        super().__init__("composer")
        self.asked = asked
        self.title = tr("Allow {model} to run {tool}?", model=one_line(model), tool=one_line(question.tool))
        self.setAccessibleName(self.title)
        words = [paragraph(self.title, "strong")]
        if question.is_repeat:
            words.append(paragraph(tr("This same call was made earlier in this reply, and may have run.")))
        elif question.has_changed:
            words.append(paragraph(tr("Its server has changed this tool since you allowed it.")))
        if question.description.strip():
            words.append(paragraph(excerpt(question.description), "caption"))
            words[-1].setToolTip(plain_tooltip(question.description))
        self.arguments = TextBox(tr("Arguments"), question.arguments, 1)
        self.arguments.setLineWrapMode(QPlainTextEdit.LineWrapMode.WidgetWidth)
        self.arguments.setWordWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        more = plural(
            "Scroll to see its {count} character.", "Scroll to see all {count} characters.", len(question.arguments)
        )
        self._more = paragraph(more, "caption")
        labels: dict[Answer, str] = {ONCE: tr("Allow once")}
        if question.may_last:
            labels |= {IN_THIS_CHAT: tr("Allow in this chat"), ALWAYS: tr("Always allow")}
        labels[REFUSE] = tr("Refuse")
        self._buttons = [
            Button(label, partial(asked.reply, answer), "primary" if answer == ONCE else "")
            for answer, label in labels.items()
        ]
        for button in self._buttons:
            button.setAccessibleDescription(self.title)
        self._choices = QWidget()
        self._choices.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._grid = QGridLayout(self._choices)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setSpacing(_GAP)
        column(*words, self.arguments, self._more, self._choices, spacing=_GAP, margins=_MARGIN, on=self)
        self._more.hide()
        self.arguments.verticalScrollBar().rangeChanged.connect(lambda _, most: self._more.setVisible(most > 0))
        self.arguments.document().documentLayout().documentSizeChanged.connect(self._fit)
        self._fit()
        self._choices.setEnabled(False)
        QTimer.singleShot(SETTLE_MS, self, lambda: self._choices.setEnabled(True))

    def _fit(self) -> None:
        """In a low window the arguments give way, and in a narrow one the buttons take two rows."""
        box = self.arguments
        line, lines = box.fontMetrics().lineSpacing() + 1, box.document().lineCount()
        frame = box.height() - box.viewport().height() if box.isVisible() else 0
        around = round(2 * box.document().documentMargin()) + 2 + frame
        box.setMinimumHeight(min(lines, 2) * line + around)
        box.setMaximumHeight(min(lines, _MOST_LINES) * line + around)
        needed = sum(button.sizeHint().width() + _GAP for button in self._buttons) + 2 * _MARGIN + 2
        across = len(self._buttons) if needed <= self.width() else 2
        for place, button in enumerate(self._buttons):
            self._grid.addWidget(button, *divmod(place, across))
        self._grid.setColumnStretch(len(self._buttons), across == len(self._buttons))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()
