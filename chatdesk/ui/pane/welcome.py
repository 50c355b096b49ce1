"""The first-launch page. Features supply its choices."""

from collections.abc import Callable, Iterable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from chatdesk.ui.kit.buttons import Button
from chatdesk.ui.kit.labels import IconLabel, Label
from chatdesk.ui.kit.layout import column, row, scrolling
from chatdesk.ui.kit.theme import Theme
from chatdesk.ui.pane.centred import Centred
from chatdesk.ui.registries import WelcomeChoice, WelcomeLink

_WIDTH = 580


class Welcome(QWidget):
    def __init__(
        self, theme: Theme, choices: Iterable[WelcomeChoice], links: Iterable[WelcomeLink], skip: Callable[[], object]
    ) -> None:
        super().__init__()
        title = Label(self.tr("Welcome to chatdesk"), "display", wrap=True)
        text = Label(
            self.tr("Your chats are saved on this computer, encrypted. Choose a model to talk to."), "muted", wrap=True
        )
        for label in (title, text):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.skip_button = Button(self.tr("Skip for now"), skip, "link")
        content = QWidget()
        column(
            None,
            IconLabel(theme, "chatdesk", size=56),
            title,
            text,
            12,
            *[choice.build() for choice in choices],
            4,
            row(None, *[Button(link.label, link.run, "link") for link in links], self.skip_button, None, spacing=4),
            None,
            spacing=10,
            on=content,
        )
        column(scrolling(Centred(theme, content, _WIDTH, bottom=32)), on=self)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
