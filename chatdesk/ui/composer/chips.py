"""The attachments of a message that is being written."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QBrush, QImage, QKeyEvent, QPainter, QPaintEvent, QTransform
from PySide6.QtWidgets import QPushButton, QSizePolicy, QWidget

from chatdesk.jobs import Progress
from chatdesk.session.events import Part
from chatdesk.translation import tr
from chatdesk.ui.widgets.buttons import IconButton
from chatdesk.ui.widgets.labels import ElidedLabel, plain_tooltip, size_text
from chatdesk.ui.widgets.layout import column, row, scrolling
from chatdesk.ui.widgets.theme import Theme

THUMBNAIL = 34
_WIDTH, _HEIGHT = 196, 46


class Chip(QPushButton):
    """A click opens it, and Delete or its cross removes it. Without a `part` its file is still being read."""

    removed = Signal()

    def __init__(self, theme: Theme, name: str, part: Part | None) -> None:
        super().__init__()
        self._theme, self.part = theme, part
        self.thumbnail = QImage()
        self.setProperty("kind", "chip")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAccessibleName(name)
        left_out = part.left_out if part else ()
        self.setAccessibleDescription(" ".join(left_out))
        self.setToolTip(plain_tooltip("\n".join([name, *left_out])))
        self.setFixedSize(theme.px(_WIDTH), theme.px(_HEIGHT))
        title = ElidedLabel(name)
        title.elide = Qt.TextElideMode.ElideMiddle
        self.detail = ElidedLabel(size_text(part.size) if part else tr("Reading…"), "caption")
        self.remove_button = IconButton(theme, "close", tr("Remove {name}", name=name), size=12)
        self.remove_button.clicked.connect(self.removed)
        self.remove_button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        words = column(None, title, self.detail, None, spacing=0)
        row(words, self.remove_button, spacing=2, margins=(theme.px(THUMBNAIL + 14), 0, 4, 0), on=self).setStretch(0, 1)

    def show_progress(self, progress: Progress | None) -> None:
        if progress and progress.total:
            self.detail.setText(tr("Reading… {percent}%", percent=100 * progress.done // progress.total))

    def show_thumbnail(self, image: QImage) -> None:
        self.thumbnail = image
        self.update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self.removed.emit()
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        side = self._theme.px(THUMBNAIL)
        inset = (self.height() - side) / 2
        with QPainter(self) as painter:
            painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
            painter.translate(inset, inset)
            painter.setPen(Qt.PenStyle.NoPen)
            brush = QBrush(self._theme.colour("page"))
            if not self.thumbnail.isNull():
                brush = QBrush(self.thumbnail)
                brush.setTransform(QTransform.fromScale(*[side / self.thumbnail.width()] * 2))
            painter.setBrush(brush)
            painter.drawRoundedRect(QRectF(0, 0, side, side), 6, 6)
            if self.thumbnail.isNull():
                name = "clock" if self.part is None else "image" if self.part.is_image else "file-text"
                corner = (side - self._theme.px(18)) // 2
                painter.drawPixmap(corner, corner, self._theme.pixmap(name, "accent", 18, self.devicePixelRatioF()))


class Chips(QWidget):
    """One line that scrolls sideways, so that many files never push the chat out of sight."""

    opened = Signal(object)
    removed = Signal(object)  # A Part.
    abandoned = Signal(int)  # The place, among those being read, of one that is no longer wanted.

    def __init__(self, theme: Theme, load_thumbnail: Callable[[Part, Chip], None]) -> None:
        super().__init__()
        self._theme, self._load_thumbnail = theme, load_thumbnail
        self._shown: tuple[tuple[Part, ...], tuple[str, ...]] = ((), ())
        self.chips: list[Chip] = []
        self._follows_end = False
        theme.changed.connect(self._rebuild)
        self.hide()

    def show_parts(self, parts: Sequence[Part], being_read: Sequence[str]) -> None:
        if (tuple(parts), tuple(being_read)) != self._shown:
            self._shown = (tuple(parts), tuple(being_read))
            self._arrange({chip.part: chip for chip in self.chips if chip.part})

    def show_progress(self, of_each: Sequence[Progress | None]) -> None:
        for chip, progress in zip((chip for chip in self.chips if not chip.part), of_each, strict=False):
            chip.show_progress(progress)

    def _build(self) -> None:
        """Most messages have no files, so it waits for the first."""
        strip = QWidget()
        self._line = row(None, spacing=6, on=strip)
        self._line.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._area = scrolling(strip)
        self._area.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._area.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._area.horizontalScrollBar().rangeChanged.connect(self._follow_length)
        self._area.horizontalScrollBar().valueChanged.connect(self._on_scrolled)
        column(self._area, margins=(2, 2, 2, 2), on=self)

    def _rebuild(self) -> None:
        self._arrange({})

    def _arrange(self, reusable: dict[Part, Chip]) -> None:
        if self.layout() is None:
            self._build()
        parts, being_read = self._shown
        before = self.chips
        self.chips = [reusable.get(part) or self._chip_for(part) for part in parts]
        for place, name in enumerate(being_read):
            self.chips.append(Chip(self._theme, name, None))
            self.chips[-1].removed.connect(lambda place=place: self.abandoned.emit(place))
        self._follows_end |= len(self.chips) > len(before)
        for chip in before:
            self._line.removeWidget(chip)
            if chip not in self.chips:
                chip.hide()
                chip.deleteLater()
        for place, chip in enumerate(self.chips):
            self._line.insertWidget(place, chip)
            QWidget.setTabOrder(self.chips[place - 1] if place else self._area, chip)
        self._fit()
        self.setVisible(bool(self.chips))

    def _chip_for(self, part: Part) -> Chip:
        chip = Chip(self._theme, part.name, part)
        chip.clicked.connect(lambda: self.opened.emit(part))
        chip.removed.connect(lambda: self.removed.emit(part))
        if part.is_image:
            self._load_thumbnail(part, chip)
        return chip

    def _follow_length(self) -> None:
        """A file that was attached out of sight would seem to have been ignored."""
        self._fit()
        if self._follows_end:
            bar = self._area.horizontalScrollBar()
            bar.setValue(bar.maximum())

    def _on_scrolled(self, value: int) -> None:
        self._follows_end = value == self._area.horizontalScrollBar().maximum()

    def _fit(self) -> None:
        bar = self._area.horizontalScrollBar()
        self._area.setFixedHeight(self._theme.px(_HEIGHT) + (bar.sizeHint().height() if bar.maximum() else 0))
