"""Settings > Data."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices, QShowEvent
from PySide6.QtWidgets import QGridLayout, QWidget

from chatdesk.engine.backups import MAX_KEPT, Backups, BackupStatus, Schedule
from chatdesk.engine.home import Folders
from chatdesk.translation import plural, tr
from chatdesk.ui.features.backups.backing_up import BackingUp
from chatdesk.ui.widgets.bridge import Bridge, error_text
from chatdesk.ui.widgets.buttons import Button, IconButton
from chatdesk.ui.widgets.combo_box import ComboBox
from chatdesk.ui.widgets.figures import date_text
from chatdesk.ui.widgets.file_dialogs import choose_folder
from chatdesk.ui.widgets.labels import ElidedLabel, Label, size_text
from chatdesk.ui.widgets.layout import ChoiceCard, column, row
from chatdesk.ui.widgets.number_box import NumberBox
from chatdesk.ui.widgets.theme import Theme


class BackupsSection(QWidget):
    def __init__(
        self, theme: Theme, bridge: Bridge, backups: Backups, flow: BackingUp, restore: Callable[[], object]
    ) -> None:
        super().__init__()
        self._bridge, self._backups, self._flow = bridge, backups, flow
        self.schedule: Schedule | None = None
        buttons = Button(tr("Restore…"), restore), Button(tr("Back up…"), flow.start)
        self.manual = ChoiceCard(theme, "archive", tr("One encrypted file"), "", *buttons)
        self._choose = Button(tr("Choose a folder…"), self._choose_folder)
        self._off = Button(tr("Turn off"), lambda: self._save(None))
        self.automatic = ChoiceCard(theme, "clock", tr("Automatic backups"), "", self._off, self._choose)
        self.folder = ElidedLabel("", "muted")
        self.folder.elide = Qt.TextElideMode.ElideMiddle
        self.every, self.keep = ComboBox(), NumberBox(minimum=1, maximum=MAX_KEPT)
        self.keep.setKeyboardTracking(False)  # Typing 12 must not pass through 1.
        self.every.setAccessibleName(tr("How often"))
        self.keep.setAccessibleName(tr("How many to keep"))
        for days, name in ((1, tr("Every day")), (7, tr("Every week")), (30, tr("Every month"))):
            self.every.addItem(name, days)
        self._details = QWidget()
        options = row(self.every, Label(tr("Backups to keep:"), "muted"), self.keep, None)
        change = Button(tr("Change…"), self._choose_folder, "link")
        column(row(self.folder, change, None, spacing=4), options, spacing=4, on=self._details)
        self.automatic.body.addWidget(self._details)
        self.error = Label("", "danger", wrap=True, selectable=True)
        column(self.manual, self.automatic, self.error, on=self)
        self.error.hide()
        self._show(BackupStatus())
        self.every.currentIndexChanged.connect(self._on_edited)
        self.keep.valueChanged.connect(self._on_edited)
        flow.backed_up.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def use_folder(self, folder: Path) -> None:
        known = self.schedule or Schedule("")
        self._save(Schedule(str(folder), known.every_days, known.keep))

    def _refresh(self) -> None:
        self._bridge.watch(self._backups.status(), self._show, owner=self)

    def _show(self, status: BackupStatus) -> None:
        last, schedule = status.last_made, status.schedule
        self.schedule = None  # Filling the inputs in is no edit.
        made = tr("Last backup: {date}.", date=date_text(last))
        self.manual.text.setText(made if last else tr("This computer has made no backup yet."))
        self.automatic.text.setText(tr("Off."))
        self.automatic.text.setVisible(schedule is None)
        self._choose.setVisible(schedule is None)
        for widget in (self._off, self._details):
            widget.setVisible(schedule is not None)
        if schedule:
            if self.every.findData(schedule.every_days) < 0:
                self.every.addItem(
                    plural("Every {count} day", "Every {count} days", schedule.every_days), schedule.every_days
                )
            self.folder.setText(schedule.folder)
            self.every.setCurrentIndex(self.every.findData(schedule.every_days))
            self.keep.setValue(schedule.keep)
        self.schedule = schedule

    def _choose_folder(self) -> None:
        window = self._flow.parent()
        assert isinstance(window, QWidget)
        chosen = self._bridge.listener(self.use_folder, owner=self)  # Settings may be closed meanwhile.
        self._flow.ensure_secret(lambda: choose_folder(window, tr("Folder for backups"), chosen))

    def _on_edited(self) -> None:
        if self.schedule:
            self._save(Schedule(self.schedule.folder, self.every.currentData(), self.keep.value()))

    def _save(self, schedule: Schedule | None) -> None:
        def fail(error: BaseException) -> None:
            self.error.setText(error_text(error))
            self.error.show()

        self.error.hide()
        saved = self._backups.set_schedule(schedule)
        self._bridge.watch(saved, lambda _: self._flow.schedule_changed.emit(), fail, owner=self)
        self._refresh()


def check_section(theme: Theme, check: Callable[[], object]) -> QWidget:
    text = tr("Reads every chat, attachment and key file.")
    return ChoiceCard(theme, "shield", tr("Check for damage"), text, Button(tr("Check now"), check))


class FoldersSection(QWidget):
    def __init__(self, theme: Theme, bridge: Bridge, folders: Folders) -> None:
        super().__init__()
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setHorizontalSpacing(16)
        grid.setColumnStretch(1, 1)
        places = {
            tr("Chats"): folders.vault,
            tr("Drafts and settings"): folders.state,
            tr("Search index and cache"): folders.cache,
            tr("Models"): folders.models,
        }
        for line, (name, folder) in enumerate(places.items()):
            path, size = ElidedLabel(str(folder), "muted"), Label("", "muted")
            path.elide = Qt.TextElideMode.ElideMiddle
            size.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            show = partial(QDesktopServices.openUrl, QUrl.fromLocalFile(str(folder)))
            button = IconButton(theme, "external", tr("Open the folder: {name}", name=name), show)
            for place, widget in enumerate((Label(name), path, size, button)):
                grid.addWidget(widget, line, place)
            bridge.run(partial(_size_of, folder), partial(self._show_size, size, button), owner=self)

    def _show_size(self, label: Label, button: IconButton, size: int | None) -> None:
        label.setText(size_text(size) if size else tr("empty"))
        button.setEnabled(size is not None)


def _size_of(folder: Path) -> int | None:
    if not folder.is_dir():
        return None
    total = 0
    for path in folder.rglob("*"):
        with suppress(OSError):  # It may have gone since it was listed.
            total += path.stat().st_size if path.is_file() else 0
    return total
