"""Nothing of spell check is loaded until a message box has the keyboard and some text."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QApplication, QWidget

from chatdesk.ui.composer.editor import Editor
from chatdesk.ui.state.open_vault import OpenVault
from chatdesk.ui.state.settings import WindowSettings

if TYPE_CHECKING:
    from chatdesk.ui.features.spelling.speller import Speller

_FIRST_CHECK_MS = 300


class SpellCheck(QObject):
    """For every message box of every window."""

    def __init__(self, vault: OpenVault, settings: WindowSettings) -> None:
        super().__init__(vault)
        self._vault, self._settings = vault, settings
        self._soon = QTimer(self, singleShot=True, interval=_FIRST_CHECK_MS)
        self._soon.timeout.connect(self._begin)
        vault.drafts.typed.connect(self._begin_soon)
        if isinstance(app := QApplication.instance(), QApplication):
            app.focusChanged.connect(self._begin_soon)
        self._begin_soon()

    @cached_property
    def _speller(self) -> Speller:
        from chatdesk.ui.features.spelling.speller import Speller

        return Speller(self._vault, self._settings)

    def _begin_soon(self) -> None:
        if not self._soon.isActive():
            self._soon.start()

    def _begin(self) -> None:
        editor: QWidget | None = QApplication.focusWidget()
        if isinstance(editor, Editor) and not editor.document().isEmpty():
            from chatdesk.ui.features.spelling.underlining import Underlining

            if editor.findChild(Underlining) is None:
                Underlining(editor, self._speller, self._vault.models.theme)
