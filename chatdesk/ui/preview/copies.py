"""Letting what the preview shows out of the vault: as a file, or as a page in the browser."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QUrl
from PySide6.QtGui import QDesktopServices

from chatdesk.engine.exchange import save_file
from chatdesk.markup.colouring import extension_for
from chatdesk.markup.made import Kind, Made, kind_of
from chatdesk.translation import tr
from chatdesk.ui.preview.belongings import name_of
from chatdesk.ui.preview.one_page import OnePage
from chatdesk.ui.widgets.file_dialogs import choose_save_path

if TYPE_CHECKING:
    from chatdesk.ui.state.workspace import Workspace

_ENDINGS = {Kind.MERMAID: "mmd", Kind.SVG: "svg", Kind.DOCUMENT: "md", Kind.PAGE: "html"}


class Copies(QObject):
    def __init__(self, workspace: Workspace, parent: QObject) -> None:
        super().__init__(parent)
        self._engine, self._bridge = workspace.engine, workspace.bridge
        self._notices, self._window = workspace.notices, workspace.window
        self._served: OnePage | None = None
        self._bridge.closed.connect(self._stop_serving)

    def choose_path(self, name: str, save: Callable[[Path], object]) -> None:
        choose_save_path(self._window, tr("Save a copy"), name, save)

    def choose_path_for(self, made: Made, save: Callable[[Path], object], ending: str = "") -> None:
        self._bridge.run(partial(_file_name, made, ending), lambda name: self.choose_path(name, save), owner=self)

    def save(self, content: Callable[[], bytes], path: Path) -> None:
        done = tr("Saved {name}. The copy is not encrypted.", name=path.name)
        self._bridge.run(
            lambda: save_file(self._engine.folders, path, [content()]), lambda _: self._notices.toast(done)
        )

    def save_code(self, code: str, language: str) -> None:
        self.choose_path_for(Made("", language, code), partial(self.save, f"{code}\n".encode))

    def open_in_browser(self, html: str) -> None:
        self._bridge.run(partial(OnePage, html), self._hand_over, owner=self)

    def _hand_over(self, page: OnePage) -> None:
        self._stop_serving()
        self._served = page
        if not QDesktopServices.openUrl(QUrl(page.address)):
            page.close()
            self._notices.toast(tr("No browser could be started. Save the page, and open it yourself."))

    def _stop_serving(self) -> None:
        if self._served:
            self._served.close()


def _file_name(made: Made, ending: str) -> str:
    """It blocks."""
    kind = kind_of(made.language, made.code)
    own = made.language.lower() if kind is Kind.TABLE else _ENDINGS.get(kind)
    stem = "-".join(re.findall(r"\w+", name_of(made).lower())) or "file"
    return f"{stem}.{ending or own or extension_for(made.language)}"
