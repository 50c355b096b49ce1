"""What the window shows while no vault is open. It opens one, asking only for what it must."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from chatdesk.engine.engine import Engine
from chatdesk.engine.errors import NewPassphraseNeededError, VaultMissingError, WrongPassphraseError
from chatdesk.engine.home import Folders
from chatdesk.engine.opening import Locked, Unlocked, Unlocker, survey
from chatdesk.jobs import Job, in_thread
from chatdesk.translation import tr
from chatdesk.ui.widgets.bridge import Bridge, error_text
from chatdesk.ui.widgets.labels import Surface
from chatdesk.ui.widgets.layout import clear, column, row, scrolling
from chatdesk.ui.widgets.theme import Theme

if TYPE_CHECKING:
    from chatdesk.ui.startup.unlock_forms import Page

_QUIET_MS = 2500  # The unlock page stays blank this long, so an ordinary launch shows nothing of it.
_PAUSE_MS = 2000  # Someone who has typed nothing for this long has stopped.


class UnlockPage(Surface):
    """With `after_lock` it makes no new vault, and takes no passphrase from the environment."""

    opened = Signal(object)  # The Engine, once. Use its `folders`: a restore may have changed them.

    def __init__(
        self,
        folders: Folders,
        theme: Theme,
        after_lock: bool = False,
        parent: QWidget | None = None,
        *,
        unlocker: Unlocker | None = None,
    ) -> None:
        super().__init__("page", parent)
        self.page: Page | None = None
        self._folders, self._theme, self._after_lock = folders, theme, after_lock
        self._unlocker = unlocker or Unlocker()
        self._bridge = Bridge(self)
        self._is_open = self._is_waiting = False
        self._patience = QTimer(self, singleShot=True, interval=_QUIET_MS)
        self._patience.timeout.connect(self._admit_waiting)
        self._held: Unlocked | None = None  # The keyring's answer, while a passphrase is being typed.
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self._release)
        self._place = row()

    def start(self) -> None:
        if self._release():
            return
        if self.page:
            self.page.set_busy()
        self._is_waiting, self._folders = True, self._folders.refreshed()
        self._patience.start()
        unlock = self._unlocker.unlock_after_lock if self._after_lock else self._unlocker.unlock
        self._follow(unlock(self._folders), self._on_unasked)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """A passphrase that misses its box stops here, since the window would keep it for the chat."""
        if not (self.page and self.page.isEnabled()) or event.key() == Qt.Key.Key_Escape:
            event.ignore()

    def _follow(self, attempt: Job[Unlocked | Locked], on_locked: Callable[[Locked], object]) -> None:
        def finish(outcome: Unlocked | Locked) -> None:
            if not isinstance(outcome, Unlocked):
                if not self._is_open:
                    on_locked(outcome)
            elif self._is_being_typed_in and not (self._is_open or self._held):
                self._hold(outcome)
            else:
                self._on_unlocked(outcome)

        self._bridge.watch(attempt, finish, lambda error: finish(Locked(error)))

    @property
    def _is_being_typed_in(self) -> bool:
        return self.page is not None and self.page.has_typing and self.page.isEnabled()

    def _hold(self, unlocked: Unlocked) -> None:
        """Until Enter or a pause, or the rest of the passphrase would be typed into a chat."""
        assert self.page
        self._held = unlocked
        for field in self.page.findChildren(QLineEdit):
            field.textEdited.connect(lambda _: self._pause.start())
        self._pause.start()

    def _release(self) -> bool:
        held, self._held = self._held, None
        if held:
            self._on_unlocked(held)
        return held is not None

    def _on_unasked(self, locked: Locked) -> None:
        self._is_waiting = False
        self._patience.stop()
        # A keyring that gives up at last must not take the page from under someone who is typing.
        if self.page and self._is_being_typed_in and locked.error:
            self.page.show_error(locked.error)
            self.page.add_link(tr("Retry"), self.start)
        else:
            self._show_locked(locked)

    def _admit_waiting(self) -> None:
        def show(locked: Locked) -> None:
            if self._is_waiting and locked.tries_keyring:
                self._show_locked(locked, waiting=True)

        self._bridge.watch(survey(self._folders), show)

    def _show_locked(self, locked: Locked, *, waiting: bool = False) -> None:
        from chatdesk.ui.startup.unlock_forms import LockedPage

        if isinstance(locked.error, NewPassphraseNeededError):
            self._ask_for_first_passphrase(locked.error.__cause__)
            return
        page = LockedPage(self._theme, locked, waiting=waiting)
        page.typed.connect(self._try_typed)
        page.retry_requested.connect(self.start)
        page.help_requested.connect(self._offer_last_resorts)
        if waiting and locked.is_first_run:
            page.add_link(tr("Use a passphrase instead"), lambda: self._ask_for_first_passphrase(None))
        if isinstance(locked.error, VaultMissingError):
            page.add_link(tr("Find the folder…"), self._choose_synced_folder)
        self._show(page)
        if isinstance(locked.error, WrongPassphraseError):
            page.show_error(WrongPassphraseError(tr("CHATDESK_PASSPHRASE is set, and doesn't open them.")))

    def _ask_for_first_passphrase(self, cause: BaseException | None) -> None:
        from chatdesk.ui.startup.unlock_forms import ChoosePassphrasePage

        text = tr(
            "chatdesk encrypts your chats, and can't keep their key in a system keyring here. "
            "A passphrase will protect them instead. Nobody can reset it for you."
        )
        page = ChoosePassphrasePage(self._theme, tr("Choose a passphrase"), text)

        def choose(passphrase: str) -> None:
            if self._held:  # The keyring has made the vault meanwhile.
                self._pause.stop()
                page.set_busy()
                saved = self._held.engine.keys.reset_passphrase(passphrase)
                self._bridge.watch(saved, lambda _: self._release(), page.show_error)
            else:
                self._try_typed(passphrase)

        page.chosen.connect(choose)
        page.add_link(tr("Try the keyring again"), self.start)
        page.add_link(tr("Join synced chats…"), self._choose_synced_folder)
        if cause:
            page.add_note(error_text(cause))
        self._show(page)

    def _try_typed(self, typed: str, remember: bool = False) -> None:
        def refuse(locked: Locked) -> None:
            if self.page and locked.error:
                self.page.show_error(locked.error)

        if self._release():
            return
        assert self.page
        self.page.set_busy()
        self._follow(
            self._unlocker.unlock(self._folders, typed, remember=remember, create=not self._after_lock), refuse
        )

    def _on_unlocked(self, unlocked: Unlocked) -> None:
        if self._is_open:  # The keyring answered after all.
            in_thread(lambda _: unlocked.engine.close())
            return
        self._is_open, self._is_waiting = True, False
        self._patience.stop()
        if unlocked.needs_passphrase:
            self._ask_for_new_passphrase(unlocked)
        elif unlocked.keyring_error:
            self._admit_not_remembered(unlocked.engine, unlocked.keyring_error)
        else:
            self._let_in(unlocked.engine)

    def _ask_for_new_passphrase(self, unlocked: Unlocked) -> None:
        from chatdesk.ui.startup.unlock_forms import ChoosePassphrasePage

        engine = unlocked.engine
        text = tr("Your recovery code worked. With a new passphrase, you won't need the code next time.")
        page = ChoosePassphrasePage(self._theme, tr("Choose a new passphrase"), text)

        def save(passphrase: str) -> None:
            page.set_busy()
            self._bridge.watch(
                engine.keys.reset_passphrase(passphrase), lambda _: self._let_in(engine), page.show_error
            )

        page.chosen.connect(save)
        page.add_link(tr("Not now"), lambda: self._let_in(engine))
        if unlocked.keyring_error:
            page.add_note(error_text(unlocked.keyring_error))
        self._show(page)

    def _admit_not_remembered(self, engine: Engine, error: BaseException) -> None:
        from chatdesk.ui.startup.unlock_forms import Page

        text = tr("Your chats are open, and will ask for your passphrase next time.")
        page = Page(self._theme, "unlock", tr("The keyring didn't take the key"), text)
        page.add_main(tr("Continue"), lambda: self._let_in(engine))
        page.add_note(error_text(error))
        self._show(page)

    def _choose_synced_folder(self) -> None:
        from chatdesk.engine.sync import find_joinable, point_at
        from chatdesk.ui.widgets.file_dialogs import choose_folder

        def refuse(error: BaseException) -> None:
            if self.page:
                self.page.show_error(error)

        def switch(target: Folders) -> None:
            self._bridge.watch(point_at(self._folders, target), lambda _: self._start_afresh(self._folders), refuse)

        def use(folder: Path) -> None:
            self._bridge.watch(find_joinable(self._folders, folder), switch, refuse)

        choose_folder(self, tr("Choose the folder with your synced chats"), use)

    def _offer_last_resorts(self) -> None:
        from chatdesk.ui.startup.last_resorts import LastResorts

        resorts = LastResorts(self, self._theme, self._bridge, self._folders, self._unlocker)
        resorts.unlocked.connect(self._on_unlocked)
        resorts.cleared.connect(self._start_afresh)
        resorts.offer()

    def _start_afresh(self, folders: Folders) -> None:
        self._folders, self._after_lock = folders, False
        self.start()

    def _let_in(self, engine: Engine) -> None:
        self._show(None)
        self.opened.emit(engine)

    def _show(self, page: Page | None) -> None:
        if self.page:
            self.page.forget()
        clear(self._place)
        self.page = page
        self.setFocusProxy(page)  # type: ignore[arg-type]  # None ends it.
        if page:
            if self.layout() is None:  # Only now, since an ordinary launch shows no page.
                content = QWidget()
                column(None, row(None, self._place, None), None, margins=(16, 16, 16, 48), on=content)
                column(scrolling(content), on=self)
            self._place.addWidget(page)
            page.show()
            page.setFocus()
