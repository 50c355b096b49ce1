"""The preview panel, and the rules for which of its three pages shows."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QApplication, QLineEdit, QPlainTextEdit, QStackedLayout, QTabWidget, QTextEdit, QWidget

from chatdesk.engine.notices import Indexing, LibraryChanged, SessionsChanged
from chatdesk.engine.turns import TurnEnded
from chatdesk.markup.made import Kind, Made, kind_of
from chatdesk.session.events import ATTACHMENT, Citation, Part
from chatdesk.session.library import Notebook, NotebookFile
from chatdesk.session.session import Session
from chatdesk.translation import tr
from chatdesk.ui.preview.belongings import made_by
from chatdesk.ui.preview.overview import Overview
from chatdesk.ui.shared.lists.hovering import Linger
from chatdesk.ui.shared.organiser import Organiser
from chatdesk.ui.state.registries import PreviewTab
from chatdesk.ui.widgets.labels import Surface, menu_text
from chatdesk.ui.widgets.layout import column
from chatdesk.ui.widgets.tabs import TabBar

if TYPE_CHECKING:
    from chatdesk.ui.preview.attachment import AttachmentView
    from chatdesk.ui.preview.other_chat import OtherChat
    from chatdesk.ui.state.workspace import Workspace

_ONLY_SHOWN_HERE = (Kind.DOCUMENT, Kind.TABLE, Kind.PAGE)  # The transcript has just their source.
_SHORTEST_OFFERED = 12  # Lines. Less is read where it stands, and is not worth half of the window.
_PREPARE_MS = 1000  # The page for other chats is built after the launch, and before anyone waits for it.


class PreviewPanel(Surface):
    """It describes the open chat, unless another is being previewed. An attachment stays until it is closed."""

    def __init__(self, workspace: Workspace, organiser: Organiser) -> None:
        super().__init__("page")
        self._workspace, self._open_chat = workspace, workspace.open_chat
        self._organiser = organiser
        self.setAccessibleName(tr("Preview panel"))
        self.other: OtherChat | None = None
        self.attachment: AttachmentView | None = None
        self._shows_notebook_file = False
        engine = workspace.engine
        self.overview = Overview(
            engine.library, self._open_chat, workspace.theme, workspace.bridge, engine.right_of_way.give_way
        )
        self.tabs = QTabWidget()
        self.tabs.setTabBar(TabBar())
        self.tabs.setDocumentMode(False)
        self.tabs.setElideMode(Qt.TextElideMode.ElideRight)
        self.tabs.setStyleSheet("QTabWidget::tab-bar { left: 6px; }")
        self._entries: list[PreviewTab] = []
        self._own_page = QWidget()
        column(self.tabs, margins=(0, 12, 0, 0), on=self._own_page)
        self._pages = QStackedLayout(self)
        self._pages.addWidget(self._own_page)
        self._linger = Linger(self, self._return_unless_used)

        self._add_tab(PreviewTab("overview", tr("Overview"), lambda: self.overview, order=0))
        workspace.overview_parts.watch(lambda part: self.overview.parts.addWidget(part.build()))
        workspace.preview_tabs.watch(self._add_tab)
        self._build_tab(0)
        self.tabs.currentChanged.connect(self._build_tab)
        self._open_chat.preview_requested.connect(self._preview)
        self._open_chat.attachment_requested.connect(self._show_attachment)
        self._open_chat.made_requested.connect(self._show_made)
        self._open_chat.tab_requested.connect(self._show_tab)
        self._open_chat.opened.connect(self.show_open_chat)
        self._open_chat.changed.connect(self._close_erased_attachment)
        workspace.vault.drafts.changed.connect(self._return_unless_used)
        self._organiser.catalogue.changed.connect(self._follow_catalogue)
        workspace.vault_notice.connect(self._on_notice)
        workspace.turn_notice.connect(self._on_turn)
        QTimer.singleShot(_PREPARE_MS, self, self._other_chat)

    @property
    def page(self) -> QWidget | None:
        return self._pages.currentWidget()

    def show_open_chat(self) -> None:
        had_focus = self._has_focus() and self.page is not self._own_page
        if self.other:
            self.other.forget()
        if self.attachment and self.page is self.attachment:
            self.attachment.show_part("", Part(ATTACHMENT))
            self._open_chat.reading_changed.emit(False)
        self._pages.setCurrentWidget(self._own_page)
        if had_focus:
            self._open_chat.compose()

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        if not event.spontaneous():
            self._end_preview()

    def sizeHint(self) -> QSize:
        """Room for the tabs' names, which some languages make longer."""
        return self.tabs.tabBar().sizeHint() + QSize(12, 0)

    def _add_tab(self, entry: PreviewTab) -> None:
        place = sum(other.order <= entry.order for other in self._entries)
        self._entries.insert(place, entry)
        self.tabs.insertTab(place, QWidget(), menu_text(entry.label))

    def _build_tab(self, place: int) -> None:
        holder = self.tabs.widget(place)
        if holder and holder.layout() is None:
            column(self._entries[place].build(), on=holder)

    def _show_tab(self, tab_id: str) -> None:
        if self.page is self.attachment:
            self.show_open_chat()
        for place, entry in enumerate(self._entries):
            if entry.id == tab_id:
                self.show_open_chat()
                self.tabs.setCurrentIndex(place)

    def _show_attachment(self, owner: str, part: Part, passage: Citation | None) -> None:
        self._turn_to_attachment().show_part(owner, part, passage)
        self._shows_notebook_file = self._workspace.engine.library.snapshot.find(Notebook, owner) is not None

    def _show_made(self, made: Made) -> None:
        self._turn_to_attachment().show_made(self._open_chat.chat_id, made)
        self._shows_notebook_file = False

    def _on_turn(self, notice: object) -> None:
        if isinstance(notice, TurnEnded) and notice.session_id == self._open_chat.chat_id and (reply := notice.reply):
            offer = partial(self._offer_made, notice.session_id)
            self._workspace.bridge.run(lambda: list(made_by(reply)), offer, owner=self)

    def _offer_made(self, chat_id: str, made: list[Made]) -> None:
        """It takes the place of the outline, or of an earlier thing of its kind, but of nothing else."""
        view = self.attachment
        if view and view.isVisible() and view.made:
            kinds: tuple[Kind, ...] = (view.kind,)
        else:
            kinds = _ONLY_SHOWN_HERE if self.overview.isVisible() and not self._has_focus() else ()
            made = [one for one in made if len(one.code.splitlines()) >= _SHORTEST_OFFERED]
        fitting = [one for one in made if kind_of(one.language, one.code) in kinds]
        if fitting and chat_id == self._open_chat.chat_id:
            self._show_made(fitting[-1])

    def _turn_to_attachment(self) -> AttachmentView:
        if self.attachment is None:
            from chatdesk.ui.preview.attachment import AttachmentView

            self.attachment = AttachmentView(self._workspace)
            self.attachment.dismissed.connect(self.show_open_chat)
            self._pages.addWidget(self.attachment)
        self._end_preview()
        self._pages.setCurrentWidget(self.attachment)
        self._open_chat.reading_changed.emit(True)
        return self.attachment

    def _close_erased_attachment(self) -> None:
        if self._open_chat.session:
            self._close_if_erased(self._open_chat.session)

    def _close_if_erased(self, session: Session) -> None:
        """A draft's attachment is in no message either, so only an erasure closes it."""
        view, messages = self.attachment, session.tree.by_id
        if view is None or self.page is not view or view.owner != session.id:
            return
        if view.made and view.made.message in messages:
            is_there = not messages[view.made.message].erased
        else:
            parts = (part for message in messages.values() for part in message.parts)
            is_there = view.part in (*self._workspace.vault.drafts.get(session.id).attachments, *parts)
        if not is_there and any(message.erased for message in messages.values()):
            self.show_open_chat()

    def _follow_owner(self, view: AttachmentView, notice: object) -> None:
        """The file may belong to a notebook, or to a chat that is not open."""
        engine = self._workspace.engine
        if isinstance(notice, LibraryChanged) and self._shows_notebook_file:
            files = engine.library.snapshot.items(NotebookFile)
            if not any(file.notebook == view.owner and file.part == view.part for file in files):
                self.show_open_chat()
        elif isinstance(notice, SessionsChanged) and view.owner != self._open_chat.chat_id:
            if view.owner in notice.gone:
                self.show_open_chat()
            elif any(card.id == view.owner for card in notice.cards):
                self._workspace.bridge.watch(engine.chats.load(view.owner), self._close_if_erased, owner=self)

    def _preview(self, chat_id: str) -> None:
        card = self._organiser.catalogue.cards.get(chat_id)
        self._linger.cancel()
        if card is None or chat_id == self._open_chat.chat_id:
            self._return_unless_used()
        elif self.isVisible() and self.page is not self.attachment and not self._is_editing():
            other = self._other_chat()
            if card != other.card:
                other.show_card(card)

    def _other_chat(self) -> OtherChat:
        if self.other is None:
            from chatdesk.ui.preview.other_chat import OtherChat

            other = self.other = OtherChat(self._workspace, self._organiser)
            other.dismissed.connect(self.show_open_chat)
            other.loaded.connect(self._on_other_loaded)
            self._pages.addWidget(other)
            other.ensurePolished()
        return self.other

    def _on_other_loaded(self) -> None:
        if self.other and not self._is_editing():
            self._pages.setCurrentWidget(self.other)
        else:
            self._end_preview()

    def _return_unless_used(self) -> None:
        if not (
            self.underMouse() or QApplication.activeModalWidget() or (self.page is self.other and self._has_focus())
        ):
            self._end_preview()

    def _end_preview(self) -> None:
        if self.other and self.other.card and self.page is not self.attachment:
            self.show_open_chat()

    def _follow_catalogue(self) -> None:
        if self.other and (shown := self.other.card):
            card = self._organiser.catalogue.cards.get(shown.id)
            if card is None or (card.trashed_at is None) != (shown.trashed_at is None):
                self._end_preview()
            elif card != shown:
                self.other.show_card(card)

    def _on_notice(self, notice: object) -> None:
        if isinstance(notice, LibraryChanged):  # It names the chat's notebook.
            self.overview.refresh()
        if self.attachment and self.page is self.attachment:
            self._follow_owner(self.attachment, notice)
        if isinstance(notice, Indexing) and self.other and self.other.awaits_index and self.other.card:
            self.other.show_card(self.other.card)

    def _has_focus(self) -> bool:
        focus = self.window().focusWidget()
        return focus is not None and self.isAncestorOf(focus)

    def _is_editing(self) -> bool:
        focus = self.window().focusWidget()
        return (
            isinstance(focus, QLineEdit | QTextEdit | QPlainTextEdit) and not focus.isReadOnly() and self._has_focus()
        )
