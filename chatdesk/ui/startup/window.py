"""The top-level window. It paints at once, then shows the unlock page or, while the vault is open, the main view."""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QEvent, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QKeyEvent, QMoveEvent, QResizeEvent
from PySide6.QtWidgets import QMainWindow, QMenu, QStackedWidget, QWidget

from chatdesk.translation import tr
from chatdesk.ui.startup.backdrop import Backdrop
from chatdesk.ui.startup.early_keys import EarlyKeys
from chatdesk.ui.state.settings import THEME, ZOOM, Setting, WindowSettings
from chatdesk.ui.widgets.composing import ComposingWatch, finish_composing
from chatdesk.ui.widgets.popups import round_corners
from chatdesk.ui.widgets.theme import Theme

if TYPE_CHECKING:
    from chatdesk.engine.engine import Engine
    from chatdesk.engine.home import Folders
    from chatdesk.ui.shell.commands import Commands
    from chatdesk.ui.shell.features import Features
    from chatdesk.ui.shell.lock_and_quit import LockAndQuit
    from chatdesk.ui.shell.main_view import MainView
    from chatdesk.ui.startup.quick_ask import QuickAsk

GEOMETRY = Setting("window/geometry", "")
_USUAL_SIZE, _SMALLEST_SIZE = QSize(1280, 800), QSize(480, 400)
_GEOMETRY_SAVE_MS = 1000


class MainWindow(QMainWindow):
    """Only light modules are imported above: the rest waits for the first paint, and overlaps with the unlocking."""

    main_view_shown = Signal()
    locked = Signal()
    ended = Signal()

    def __init__(self, folders: Folders, theme: Theme, settings: WindowSettings) -> None:
        super().__init__()
        self._folders, self._theme, self._settings = folders, theme, settings
        self.main_view: MainView | None = None
        self.quick: QuickAsk | None = None
        self._features: Features | None = None
        self._unlock_page: QWidget | None = None
        self._commands: Commands | None = None
        self._lock_and_quit: LockAndQuit | None = None
        self._open_again: Callable[[], Engine] | None = None
        self._files_to_open: list[Path] = []
        self._early_keys = EarlyKeys(self)
        self._pages = QStackedWidget()
        self.backdrop = Backdrop(theme)
        self._pages.addWidget(self.backdrop)
        self.setCentralWidget(self._pages)
        self.setWindowTitle("chatdesk")
        self.setMinimumSize(_SMALLEST_SIZE)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        titles = tr("&File"), tr("&Edit"), tr("&Chat"), tr("&View"), tr("&Help")
        self.menus: dict[str, QMenu] = {}
        for name, title in zip(("file", "edit", "chat", "view", "help"), titles, strict=True):
            self.menus[name] = self.menuBar().addMenu(title)
            round_corners(self.menus[name])
            self.menus[name].aboutToShow.connect(partial(self._fill_menu, name))
        self._geometry_timer = QTimer(self, singleShot=True, interval=_GEOMETRY_SAVE_MS)
        self._geometry_timer.timeout.connect(self._save_geometry)
        if not self.restoreGeometry(QByteArray.fromBase64(settings.get(GEOMETRY).encode(errors="replace"))):
            self.resize(_USUAL_SIZE.boundedTo(self.screen().availableSize() * 0.92))
        theme.changed.connect(self._save_look)
        ComposingWatch(self)

    def show_unlock_page(self, *, locked: bool = False) -> None:
        from chatdesk.ui.shell.commands import Commands
        from chatdesk.ui.shell.window_actions import window_actions
        from chatdesk.ui.startup.unlock_page import UnlockPage
        from chatdesk.ui.state.registries import Action, Registry

        unlock_page = UnlockPage(self._folders, self._theme, locked)
        unlock_page.opened.connect(self.show_main_view)
        unlock_page.start()
        actions: Registry[Action] = Registry()
        actions.add(*window_actions(self, self._theme))
        self._show_page(unlock_page, Commands(unlock_page, actions, Registry(), lambda: None))
        self._unlock_page = unlock_page
        self._furnish_quick_window()

    def show_main_view(self, engine: Engine) -> None:
        from chatdesk.ui.shell.features import Features
        from chatdesk.ui.shell.lock_and_quit import LockAndQuit
        from chatdesk.ui.shell.main_view import MainView
        from chatdesk.ui.shell.window_actions import window_actions
        from chatdesk.ui.state.open_vault import OpenVault

        self._folders, self._open_again = engine.folders, None
        vault = OpenVault(engine, self._theme, self)
        self._features = Features(vault, self._settings)
        self.main_view = main_view = MainView(
            vault,
            self._features,
            self._theme,
            self._settings,
            window_actions(self, self._theme),
            self._pages,
        )
        self._lock_and_quit = LockAndQuit(main_view.workspace, self)
        self._lock_and_quit.hidden.connect(self._hide_main_view)
        self._lock_and_quit.closed.connect(self._on_vault_closed)
        main_view.workspace.reopen_requested.connect(self._reopen_with)
        main_view.workspace.settled.connect(self._fill_menus_for_macos)
        main_view.workspace.open_chat.changed.connect(self._show_title)
        main_view.workspace.open_chat.opened.connect(self._type_early_keys, Qt.ConnectionType.SingleShotConnection)
        self._show_page(main_view, main_view.commands)
        main_view.open_files(self._files_to_open)
        self._files_to_open = []
        self._furnish_quick_window()
        self.main_view_shown.emit()

    def ask_quickly(self) -> None:
        from chatdesk.ui.startup.quick_ask import QuickAsk

        if self.quick is None:
            self.quick = QuickAsk(self, self._theme)
            self.quick.main_needed.connect(lambda: self.come_forward([]))
            self.quick.dismissed.connect(self._take_back_unlock_page)
        self.quick.window.come_forward()
        self._furnish_quick_window()

    def come_forward(self, paths: list[Path]) -> None:
        """For a second launch, which may have been given files."""
        if self.quick and self._unlock_page:
            self.quick.window.hide()
            self._take_back_unlock_page()
        self.show()
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        self.raise_()
        self.activateWindow()
        self.open_files(paths)

    def open_files(self, paths: list[Path]) -> None:
        if self.main_view and self.main_view.isEnabled():
            self.main_view.open_files(paths)
        else:
            self._files_to_open += paths

    def quit_without_asking(self) -> None:
        """For when the system is ending the program. It still asks before dropping what could not be saved."""
        if self._lock_and_quit:
            self._lock_and_quit.quit(ask=False)
        else:
            self.close()

    def save_drafts(self) -> None:
        if self.main_view:
            finish_composing()
            self.main_view.workspace.vault.drafts.flush()

    def shut_vault(self) -> None:
        """For when the event loop has ended without the window closing. It blocks."""
        if self._lock_and_quit:
            self._lock_and_quit.shut_now()

    def event(self, event: QEvent) -> bool:
        if event.type() != QEvent.Type.UpdateRequest or self.main_view is None:
            return super().event(event)
        main_view, right_of_way = self.main_view, self.main_view.workspace.engine.right_of_way
        right_of_way.claim()
        handled = super().event(event)
        right_of_way.release()
        main_view.note_frame()
        return handled

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not (self.main_view and self.main_view.workspace.open_chat.chat_id):
            self._early_keys.add(event)
        super().keyPressEvent(event)

    def closeEvent(self, event: QCloseEvent) -> None:
        self._save_geometry()
        if self._lock_and_quit:
            event.ignore()
            self._lock_and_quit.quit()
            return
        if self.quick:
            self.quick.window.hide()
        self.ended.emit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._geometry_timer.start()

    def moveEvent(self, event: QMoveEvent) -> None:
        self._geometry_timer.start()

    def _type_early_keys(self) -> None:
        if self.main_view and (typed := self._early_keys.take()):
            self.main_view.pane.composer.editor.insertPlainText(typed)

    def _furnish_quick_window(self) -> None:
        """There is one unlock page, so that the vault is never opened twice."""
        if self.quick is None or not self.quick.window.isVisible():
            return
        if self._unlock_page:
            self.backdrop.explain(tr("Unlock your chats in the quick-ask window."))
            self._pages.setCurrentWidget(self.backdrop)
            self.quick.window.show_page(self._unlock_page)
        elif self.main_view and self.main_view.isEnabled() and self._features:
            self.quick.show_chat(self.main_view.workspace, self._features)

    def _take_back_unlock_page(self) -> None:
        if self._unlock_page:
            self._pages.setCurrentIndex(self._pages.addWidget(self._unlock_page))
            self._unlock_page.setFocus()

    def _show_page(self, page: QWidget, commands: Commands | None) -> None:
        self._take_back_unlock_page()
        self._unlock_page = None
        before = self._pages.currentWidget()
        if self._pages.indexOf(page) < 0:
            self._pages.addWidget(page)
        self._pages.setCurrentWidget(page)
        page.setFocus()
        if before is not None and before not in (self.backdrop, page, self.main_view):
            before.deleteLater()
        self._commands = commands
        for name, menu in self.menus.items():
            menu.close()
            menu.menuAction().setEnabled(commands is not None and commands.has_menu(name))
        self._fill_menus_for_macos()

    def _fill_menus_for_macos(self) -> None:
        """It hides an empty menu, and takes Quit and About from a full one."""
        for name in self.menus if sys.platform == "darwin" else ():
            self._fill_menu(name)

    def _fill_menu(self, name: str) -> None:
        if self._commands:
            self._commands.fill(name, self.menus[name])

    def _hide_main_view(self) -> None:
        from chatdesk.ui.shell.commands import empty

        if self.quick:
            self.quick.drop_chat()
        self.setWindowTitle("chatdesk")
        self.backdrop.explain(tr("Putting your chats away safely…"))
        self._show_page(self.backdrop, None)
        for menu in self.menus.values():
            empty(menu)

    def _on_vault_closed(self, quitting: bool) -> None:
        if self.main_view:
            self.main_view.deleteLater()
            self.main_view.workspace.vault.deleteLater()
        self.main_view = self._lock_and_quit = self._commands = self._features = None
        if quitting or (self.quick and not self.isVisible()):  # With no window, there is nowhere to unlock.
            self.close()
            return
        if self._open_again:
            self._reopen(self._open_again)
        else:
            self.show_unlock_page(locked=True)
        self.locked.emit()

    def _reopen_with(self, open_again: Callable[[], Engine]) -> None:
        self._open_again = open_again

    def _reopen(self, open_again: Callable[[], Engine]) -> None:
        from chatdesk.ui.widgets.bridge import Bridge, error_text
        from chatdesk.ui.widgets.dialogs import tell

        def explain(error: BaseException) -> None:
            self.show_unlock_page()
            tell(self, tr("Your chats could not be reopened"), error_text(error))

        def show(engine: Engine) -> None:
            has_moved = engine.folders.vault != self._folders.vault
            self.show_main_view(engine)
            if self.main_view and has_moved:
                text = tr("Your chats are now kept in {folder}", folder=engine.folders.vault)
                self.main_view.workspace.notices.toast(text)

        bridge = Bridge(self)
        opened = bridge.run(open_again, show, explain)
        bridge.watch(opened, lambda _: bridge.close(), lambda _: bridge.close())

    def _show_title(self) -> None:
        if self.main_view and self.main_view.isEnabled() and (title := self.main_view.workspace.open_chat.title):
            self.setWindowTitle(f"{title.replace('[*]', '[*][*]')} — chatdesk")  # Qt takes one [*] for a placeholder.

    def _save_geometry(self) -> None:
        self._settings.set(GEOMETRY, self.saveGeometry().toBase64().toStdString())

    def _save_look(self) -> None:
        self._settings.set(THEME, self._theme.mode)
        self._settings.set(ZOOM, self._theme.zoom)
