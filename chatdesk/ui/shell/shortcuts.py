"""The sheet of keyboard shortcuts."""

from collections.abc import Iterable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLayout, QWidget

from chatdesk.session.card import Card
from chatdesk.translation import tr
from chatdesk.ui.shared.menus import keys_text
from chatdesk.ui.state.registries import Action, ChatAction
from chatdesk.ui.state.settings import ENTER_SENDS, WindowSettings
from chatdesk.ui.widgets.dialogs import Dialog
from chatdesk.ui.widgets.labels import Label
from chatdesk.ui.widgets.layout import column, row, scrolling

_ANY_CHAT = Card.of("", "", 0, 0, 0)


class ShortcutSheet(Dialog):
    def __init__(
        self, parent: QWidget, actions: Iterable[Action], chat_actions: Iterable[ChatAction], settings: WindowSettings
    ) -> None:
        super().__init__(parent, tr("Keyboard shortcuts"), width=720)
        send, new_line = ("Enter", "Shift+Enter") if settings.get(ENTER_SENDS) else ("Shift+Enter", "Enter")
        bound = [action for action in actions if action.keys and not action.builtin and action.visible()]

        def in_menus(*names: str) -> list[tuple[str, str]]:
            return [(action.label, action.keys[0]) for name in names for action in bound if action.menu == name]

        writing = [
            (tr("Send"), send),
            (tr("New line"), new_line),
            (tr("Edit your last message"), "Up"),
            (tr("Scroll the chat"), "PgUp"),
        ]
        chats = [(action.label_for([_ANY_CHAT]), action.keys[0]) for action in chat_actions if action.keys]
        self.groups = {
            tr("Writing"): writing + in_menus("edit"),
            tr("Chats"): in_menus("chat") + chats,
            tr("Window"): in_menus("file", "view", "help"),
            tr("Moving around"): in_menus(""),
        }
        first, second, third, fourth = (_group(title, lines) for title, lines in self.groups.items())
        sheet, left, right = QWidget(), column(first, 12, fourth, None), column(second, 12, third, None)
        both = row(left, right, spacing=40, margins=(0, 0, 8, 0), on=sheet)
        both.setStretch(0, 1)
        both.setStretch(1, 1)
        area = scrolling(sheet)
        area.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        area.setAccessibleName(self.accessibleName())
        self.body.addWidget(area)
        area.setMinimumHeight(min(sheet.sizeHint().height(), self.screen().availableSize().height() - 220))
        self.add_cancel(tr("Close"))
        area.setFocus()


def _group(title: str, lines: list[tuple[str, str]]) -> QLayout:
    rows = [row(Label(label.rstrip("…")), None, Label(keys_text(keys), "badge")) for label, keys in lines]
    return column(Label(title, "section"), *rows, spacing=6)
