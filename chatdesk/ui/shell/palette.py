"""The command palette: type a few letters of anything that can be done now, or of a chat's title."""

from collections.abc import Callable, Iterator
from functools import partial
from heapq import nlargest
from operator import attrgetter
from typing import NamedTuple

from PySide6.QtCore import QEvent, QModelIndex, QObject, QPersistentModelIndex, Qt
from PySide6.QtGui import QKeyEvent, QPainter
from PySide6.QtWidgets import (
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)
from shiboken6 import isValid

from chatdesk.session.titles import shorten
from chatdesk.translation import tr
from chatdesk.ui.shared.menus import keys_text
from chatdesk.ui.shell.commands import Commands
from chatdesk.ui.state.registries import Action
from chatdesk.ui.state.workspace import Workspace
from chatdesk.ui.widgets.labels import IconLabel, Label, Surface, divider
from chatdesk.ui.widgets.layout import column, row
from chatdesk.ui.widgets.notices import CurrentRow
from chatdesk.ui.widgets.theme import Theme

_KEYS = Qt.ItemDataRole.AccessibleDescriptionRole
_STEPS = {Qt.Key.Key_Down: 1, Qt.Key.Key_Up: -1, Qt.Key.Key_PageDown: 8, Qt.Key.Key_PageUp: -8}
_MOST_CHATS = 8
_AROUND = 2 * 7 + 2 * 6 + 1  # The margins, the gaps and the divider.
_SHORTEST_SYNONYM = 3  # Bytes, since one Chinese character says as much as three letters.
_MENU_ORDER = ("file", "chat", "edit", "view", "", "help")


class _Command(NamedTuple):
    label: str
    keys: str
    run: Callable[[], object]


class _KeysOnTheRight(QStyledItemDelegate):
    def __init__(self, theme: Theme, parent: QObject) -> None:
        super().__init__(parent)
        self._theme = theme

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        super().paint(painter, option, index)
        painter.setPen(self._theme.colour("muted"))
        right = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        painter.drawText(option.rect.adjusted(0, 0, -10, 0), right, index.data(_KEYS))


class Palette(Surface):
    """It lies over the window rather than being one, so the keyboard goes straight back to where it was."""

    def __init__(self, parent: QWidget, theme: Theme, commands: Commands, workspace: Workspace) -> None:
        super().__init__("popup", parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._came_from = parent.window().focusWidget()
        self._over, self._theme, self._commands = parent, theme, commands
        self._catalogue, self._open_chat = workspace.vault.catalogue, workspace.open_chat
        self._catalogue.complete()
        self._matches: list[_Command] = []
        self.query = QLineEdit()
        self.query.setObjectName("command")
        self.query.setProperty("bare", True)
        self.query.setPlaceholderText(tr("Type a command or a chat's title"))
        self.query.setAccessibleName(tr("Command"))
        self.query.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.results = QListWidget()
        self.results.setProperty("bare", True)
        self.results.setAccessibleName(tr("Commands"))
        CurrentRow(self.results, self.query, tr("No command matches."))
        self.results.setMinimumHeight(1)
        self.results.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.results.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.results.setItemDelegate(_KeysOnTheRight(theme, self))
        self._nothing = Label(tr("No command or chat has those words."), "muted")
        self._nothing.setAlignment(Qt.AlignmentFlag.AlignCenter)
        top = row(IconLabel(theme, "search"), self.query, margins=(8, 0, 0, 0))
        column(top, divider(), self.results, self._nothing, spacing=6, margins=7, on=self)
        self.setFocusProxy(self.query)
        self.cast_shadow()
        parent.installEventFilter(self)
        self.query.textChanged.connect(self._filter)
        self.query.installEventFilter(self)
        self.results.itemClicked.connect(self._run_current)
        self._filter("")
        self.query.setFocus()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if watched is self._over:
            if event.type() == QEvent.Type.Resize:
                self._place()
            return False
        if event.type() == QEvent.Type.FocusOut:
            self._leave()
        if event.type() != QEvent.Type.KeyPress or not isinstance(event, QKeyEvent):
            return False
        key = Qt.Key(event.key())
        if key in _STEPS and self._matches:
            self.results.setCurrentRow(min(max(self.results.currentRow() + _STEPS[key], 0), len(self._matches) - 1))
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._run_current()
        elif key == Qt.Key.Key_Escape:
            self._leave()
        else:
            return False
        return True

    def _place(self) -> None:
        over, px = self._over, self._theme.px
        rows = self.results.sizeHintForRow(0) * len(self._matches) + 4 if self._matches else px(40)
        needed = self.query.sizeHint().height() + rows + _AROUND
        width, height = min(px(520), over.width() - 32), min(needed, px(400), over.height() - 80)
        self.setGeometry((over.width() - width) // 2, 56, width, height)

    def _filter(self, typed: str) -> None:
        words = typed.casefold().split()
        found = list(_commands_of(self._commands))
        if words:
            meanings = [(word, *_meant_by(word)) for word in words]
            found = [
                each
                for each in found
                if all(any(one in each.label.casefold() for one in either) for either in meanings)
            ]
            found.sort(key=lambda command: _rank(command.label, " ".join(words)))
            found += self._chats(words)
        self._matches = found
        self.results.clear()
        for command in self._matches:
            QListWidgetItem(command.label, self.results).setData(_KEYS, command.keys)
        self.results.setCurrentRow(0)
        self.results.setVisible(bool(found))
        self._nothing.setVisible(not found)
        self._place()

    def _chats(self, words: list[str]) -> list[_Command]:
        cards = [card for card in self._catalogue.cards.values() if card.trashed_at is None]
        for word in words:
            cards = [card for card in cards if word in card.shown_title.casefold()]
        latest = nlargest(_MOST_CHATS, cards, key=attrgetter("updated_at"))
        return [
            _Command(shorten(card.shown_title, 56), tr("Chat"), partial(self._open_chat.open, card.id))
            for card in latest
        ]

    def _run_current(self) -> None:
        if self._matches:
            command = self._matches[self.results.currentRow()]
            self._leave()
            command.run()

    def _leave(self) -> None:
        if self._over.focusWidget() is self.query and self._came_from and isValid(self._came_from):
            self._came_from.setFocus()
        self.close()


def _meant_by(typed: str) -> Iterator[str]:
    """The labels' words for what other programs call `typed`."""
    # Translators: each line has a word of your labels, and then other words that people may type for it.
    lines = tr(
        "settings preferences options configure\n"
        "hid archive unarchive archived\n"
        "delete remove discard\n"
        "trash bin deleted\n"
        "chat conversation thread session\n"
        "notebook project folder\n"
        "search find\n"
        "find search\n"
        "pin favourite favorite star bookmark\n"
        "tag label\n"
        "export share download save print\n"
        "back backup\n"
        "passphrase password security\n"
        "temporary incognito private\n"
        "manual help documentation docs guide\n"
        "shortcuts hotkeys keys\n"
        "models connection provider api key\n"
        "manage add install\n"
        "retry regenerate\n"
        "compress summarise summarize compact\n"
        "attach upload\n"
        "quit exit",
    )
    for own, *others in map(str.split, lines.splitlines()):
        if len(typed.encode()) >= _SHORTEST_SYNONYM and any(other.startswith(typed) for other in others):
            yield own


def _rank(label: str, typed: str) -> tuple[bool, bool, int]:
    label = label.casefold()
    return (not label.startswith(typed), f" {typed}" not in f" {label}", len(label))


def _commands_of(commands: Commands) -> Iterator[_Command]:
    cards = commands.cards()
    by_menu = sorted(
        commands.available(),
        key=lambda action: (_MENU_ORDER.index(action.menu if isinstance(action, Action) else "chat"), action.order),
    )
    for action in by_menu:
        keys = keys_text(action.keys[0]) if action.keys else ""
        if isinstance(action, Action):
            if not action.builtin and action.id != "help.palette":
                yield _Command(action.label, keys, partial(commands.run, action))
        elif action.submenu:
            name = action.label_for(cards).rstrip("…")
            items = [item for item in action.submenu(cards) if item and item.enabled]
            yield from (_Command(f"{name}: {item.label}", "", item.run) for item in items)
        else:
            yield _Command(action.label_for(cards), keys, partial(commands.run, action))
