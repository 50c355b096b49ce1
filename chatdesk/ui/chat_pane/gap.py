"""The gap between the chat and the composer, where the toast and the jump button cover no words."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from chatdesk.translation import tr
from chatdesk.ui.widgets.buttons import IconButton
from chatdesk.ui.widgets.layout import row
from chatdesk.ui.widgets.notices import Toast
from chatdesk.ui.widgets.theme import Theme


class Gap(QWidget):
    """It keeps the height of a toast of one line, so that nothing moves when one comes or goes."""

    def __init__(self, theme: Theme, toast: Toast) -> None:
        super().__init__()
        self.jump = IconButton(theme, "arrow-down", tr("Jump to latest"), kind="round")
        self.jump.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # End does the same.
        self._theme, self._row = theme, row(spacing=0, on=self)
        self._row.addStretch()
        self._row.addWidget(toast, 1, Qt.AlignmentFlag.AlignVCenter)  # It takes all that it may, as in `Centred`.
        self._row.addStretch()
        self._row.addWidget(self.jump)
        self.jump.hide()
        theme.changed.connect(self._rescale)
        self._rescale()

    def keep_room(self, keep: bool) -> None:
        """On the first-launch page an empty gap would only cut the choices short."""
        policy = self.jump.sizePolicy()
        if keep != policy.retainSizeWhenHidden():
            policy.setRetainSizeWhenHidden(keep)
            self.jump.setSizePolicy(policy)
            self._row.invalidate()  # A hidden button tells it nothing.
            self.updateGeometry()

    def _rescale(self) -> None:
        side = max(self._theme.px(18) + 14, 2 * self._theme.px(15))  # Qt leaves out a radius that does not fit.
        self.jump.setFixedSize(side, side)
        self._row.setContentsMargins(side + 8, 0, 8, 6)  # The toast is in the middle, and the button above Send.
