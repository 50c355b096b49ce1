"""The header, the banners, the open chat and the composer."""

from typing import Any, TypeVar

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QMenu, QStackedWidget, QWidget

from chatdesk.session import fields
from chatdesk.session.events import Message
from chatdesk.session.library import DEFAULT_MODEL, Notebook
from chatdesk.translation import tr
from chatdesk.ui.chat_pane.centred import Centred
from chatdesk.ui.chat_pane.comparison.comparing import Comparing
from chatdesk.ui.chat_pane.gap import Gap
from chatdesk.ui.chat_pane.greeting import Greeting
from chatdesk.ui.chat_pane.header import Header
from chatdesk.ui.chat_pane.reading import ShownChat
from chatdesk.ui.chat_pane.waiting_calls import WaitingCalls
from chatdesk.ui.composer.sending import Sending
from chatdesk.ui.shared.menus import add_items, add_message_actions, chat_menu, new_menu
from chatdesk.ui.state.registries import MenuItem, MessageTarget
from chatdesk.ui.state.settings import Setting
from chatdesk.ui.state.workspace import Workspace
from chatdesk.ui.transcript.view import TranscriptView
from chatdesk.ui.widgets.bridge import error_text
from chatdesk.ui.widgets.labels import Surface
from chatdesk.ui.widgets.layout import column

Page = TypeVar("Page", bound=QWidget)
WELCOMED = Setting("welcome/finished", False)
_PATIENCE_MS = 200  # How long the last chat may stay on screen while the next is read.
_LONGEST_BLANK_MS = 1500  # For a launch that has to wait, as for another process.


class ChatPane(Surface):
    room_wanted = Signal(bool)  # The first-launch page and a comparison do without the preview.

    def __init__(self, workspace: Workspace) -> None:
        super().__init__("page")
        self._workspace, self._open_chat = workspace, workspace.open_chat
        theme, open_chat = workspace.theme, workspace.open_chat
        self.header = Header(theme)
        self.transcript = TranscriptView(
            theme,
            self._fill_message_menu,
            workspace.engine.chats.read_attachment,
            workspace.engine.right_of_way,
            chat_title=workspace.vault.catalogue.title_of,
        )
        self.reading = ShownChat(
            self.transcript, open_chat, workspace.engine.turns, workspace.engine.local, workspace.bridge
        )
        self.comparing = Comparing(workspace, self.transcript)
        self.sending = Sending(workspace)
        self.composer = self.sending.composer
        self.welcome: QWidget | None = None
        self._pages = QStackedWidget()
        self._pages.setMinimumHeight(1)  # In a low window it gives way to a question about a tool.
        self._pages.addWidget(self.transcript)
        self.gap = Gap(theme, workspace.notices.toast_widget)
        self.recents: QWidget | None = None
        self._below = QWidget()  # In an empty chat it lifts the composer to the middle.
        self._below.hide()
        self._writing = Centred(theme, self.composer, bottom=16)
        self.waiting_calls = WaitingCalls(workspace, self.take_focus)
        asking = Centred(theme, self.waiting_calls)
        above = self.header, Centred(theme, workspace.notices), self._pages, Centred(theme, self.gap), asking
        layout = column(*above, self._writing, self._below, spacing=0, on=self)
        layout.setStretchFactor(self._pages, 3)
        layout.setStretchFactor(self._below, 5)
        composer = self.composer
        self.regions = [
            self.header,
            workspace.notices,
            self._pages,
            self.gap,
            self.waiting_calls,
            composer,
            composer.chips,
            composer.editor,
            composer.tools,
            self._below,
        ]
        self._patience = QTimer(self, singleShot=True, interval=_PATIENCE_MS)
        self.setFocusProxy(self.composer)
        self._connect()
        # Until `_refresh` knows what to show: a guess would flash, and each paint on the way delays the launch.
        workspace.window.setUpdatesEnabled(False)
        QTimer.singleShot(_LONGEST_BLANK_MS, self, self._stop_waiting)

    def take_focus(self, text: str = "") -> None:
        if self._writing.isVisibleTo(self):
            self.composer.setFocus()
            if text:
                self.composer.editor.insertPlainText(text)
        elif (page := self._pages.currentWidget()) is not None:
            page.setFocus()

    def _stop_waiting(self) -> None:
        self._workspace.features_needed.emit()
        self._workspace.window.setUpdatesEnabled(True)

    def _connect(self) -> None:
        workspace, open_chat, editor = self._workspace, self._open_chat, self.composer.editor
        workspace.header_accessories.watch(self.header.accessories.add)
        workspace.composer_accessories.watch(self.composer.accessories.add)
        workspace.turn_notice.connect(self.reading.follow)
        workspace.closing.connect(self.reading.save_place)
        workspace.welcome_finished.connect(self._finish_welcome)
        open_chat.opened.connect(lambda: self._patience.start())
        open_chat.changed.connect(self._refresh)
        open_chat.composer_needed.connect(self.take_focus)
        self._patience.timeout.connect(self._refresh)
        self.reading.drawn.connect(self._refresh)
        self.comparing.changed.connect(self._refresh)
        self.comparing.changed.connect(self.reading.catch_up)
        self.header.menu_button.clicked.connect(self._show_menu)
        self.header.new_button.clicked.connect(lambda: open_chat.new_chat())
        self.sending.sent.connect(self.transcript.scroll_to_end)
        editor.edit_last_requested.connect(self.transcript.edit_last_prompt)
        editor.page_requested.connect(self.transcript.scroll_pages)
        editor.undo_exhausted.connect(self._undo_if_offered)
        self.gap.jump.clicked.connect(self.transcript.scroll_to_end)
        self.transcript.away_changed.connect(self._offer_jump)
        self._pages.currentChanged.connect(self._offer_jump)
        self.transcript.dismissed.connect(self.take_focus)
        self.transcript.passage_opened.connect(open_chat.show_source)
        self.transcript.typed.connect(editor.take_over)
        self.comparing.typed.connect(editor.take_over)
        self.transcript.made_opened.connect(open_chat.show_made)
        self.transcript.attachment_opened.connect(lambda part: open_chat.show_attachment(self.reading.shown_id, part))

    def _refresh(self) -> None:
        open_chat, header = self._open_chat, self.header
        if not self.reading.is_current and self._patience.isActive():
            return
        welcoming = self._is_welcoming()
        comparison = self.comparing.present()
        if comparison and self._pages.indexOf(comparison) < 0:
            self._pages.addWidget(comparison)
        self.room_wanted.emit(welcoming or comparison is not None)
        header.title.setText("" if welcoming else open_chat.title)
        header.badge.setVisible(open_chat.is_temporary)
        header.accessories.setVisible(not welcoming)
        header.menu_button.setVisible(open_chat.card is not None or open_chat.is_temporary)
        unreadable = open_chat.error is not None and open_chat.session is None
        trashed = open_chat.card is not None and open_chat.card.trashed_at is not None
        can_write, could_write = not (welcoming or unreadable or trashed), self._writing.isVisibleTo(self)
        self._writing.setVisible(can_write)
        self.gap.keep_room(not welcoming)
        self._pages.setCurrentWidget(self._welcome_page() if welcoming else comparison or self._chat_page())
        self._show_recents()
        if self.welcome and not self._needs_welcome():
            self.welcome.deleteLater()
            self.welcome = None
        if can_write != could_write:
            self.take_focus()
        self._workspace.window.setUpdatesEnabled(True)

    def _chat_page(self) -> QWidget:
        open_chat, session = self._open_chat, self._open_chat.session
        notebook = session and self._workspace.engine.library.snapshot.find(Notebook, session.get(fields.NOTEBOOK))
        if open_chat.error and not session:
            return self._placeholder("warning", tr("This chat cannot be opened"), error_text(open_chat.error))
        if not self.reading.is_current:
            return self._placeholder("clock", tr("Opening…"))
        if not self.transcript.is_empty:
            return self.transcript
        if notebook and not open_chat.is_temporary:
            return self._notebook_page(notebook)
        greeting = self._page(Greeting)
        greeting.present(open_chat.is_temporary)
        return greeting

    def _page(self, kind: type[Page], *arguments: Any) -> Page:
        """The one of its kind, which is made when it is first wanted."""
        if (page := self._pages.findChild(kind, options=Qt.FindChildOption.FindDirectChildrenOnly)) is None:
            self._pages.addWidget(page := kind(*arguments))
        return page

    def _placeholder(self, icon: str, title: str, problem: str = "") -> QWidget:
        from chatdesk.ui.chat_pane.placeholder import Placeholder

        open_chat = self._open_chat
        page = self._page(Placeholder, self._workspace.theme, lambda: open_chat.open(open_chat.chat_id))
        page.present(icon, title, problem)
        return page

    def _show_recents(self) -> None:
        is_empty = isinstance(self._pages.currentWidget(), Greeting)
        if is_empty and self.recents is None:
            from chatdesk.ui.chat_pane.recents import Recents

            self.recents = Recents(self._workspace)
            column(Centred(self._workspace.theme, self.recents), on=self._below)
        if self.recents:
            self.recents.setVisible(not self._open_chat.is_temporary)
        self._below.setVisible(is_empty)

    def _offer_jump(self) -> None:
        self.gap.jump.setVisible(self.transcript.is_away and self._pages.currentWidget() is self.transcript)

    def _notebook_page(self, notebook: Notebook) -> QWidget:
        from chatdesk.ui.chat_pane.notebook_page import NotebookPage

        page = self._page(NotebookPage, self._workspace)
        page.present(notebook)
        return page

    def _needs_welcome(self) -> bool:
        return (
            not self._workspace.settings.get(WELCOMED)
            and self._workspace.engine.library.snapshot.get(DEFAULT_MODEL) is None
        )

    def _is_welcoming(self) -> bool:
        open_chat = self._open_chat
        return open_chat.is_new and not open_chat.is_temporary and not open_chat.pending_edits and self._needs_welcome()

    def _welcome_page(self) -> QWidget:
        if self.welcome is None:
            from chatdesk.ui.chat_pane.welcome import Welcome

            workspace = self._workspace
            workspace.features_needed.emit()
            choices, links = workspace.welcome_choices, workspace.welcome_links
            self.welcome = Welcome(workspace.theme, choices, links, workspace.finish_welcome)
            self._pages.addWidget(self.welcome)
        return self.welcome

    def _finish_welcome(self) -> None:
        self._workspace.settings.set(WELCOMED, True)
        self._refresh()

    def _undo_if_offered(self) -> None:
        """Only while its toast shows: one Ctrl+Z too many must not undo something from an hour ago."""
        if self._workspace.notices.toast_widget.isVisible():
            self._workspace.notices.undo()

    def _show_menu(self) -> None:
        workspace, card, button = self._workspace, self._open_chat.card, self.header.menu_button
        if card:
            menu = chat_menu(workspace.chat_actions, [card], workspace.theme, self)
        else:
            menu = add_items(new_menu(self), [MenuItem(tr("Discard this chat"), self._open_chat.discard_temporary)])
        corner = button.mapToGlobal(button.rect().bottomRight())
        corner.setX(corner.x() - menu.sizeHint().width())
        menu.popup(corner)

    def _fill_message_menu(self, menu: QMenu, message: Message, selection: str) -> None:
        self._open_chat.opened.connect(menu.close)  # Its items act on the open chat.
        if self.reading.is_current and (session := self._open_chat.session):
            target = MessageTarget(session, message, selection)
            add_message_actions(menu, self._workspace.message_actions, target, self._workspace.theme)
