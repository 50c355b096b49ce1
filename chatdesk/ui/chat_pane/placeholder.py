"""What stands for a chat that is slow to open, or cannot be opened."""

from collections.abc import Callable

from chatdesk.translation import tr
from chatdesk.ui.widgets.buttons import Button
from chatdesk.ui.widgets.layout import EmptyState
from chatdesk.ui.widgets.theme import Theme


class Placeholder(EmptyState):
    def __init__(self, theme: Theme, retry: Callable[[], object]) -> None:
        button = Button(tr("Try again"), retry)
        super().__init__(theme, "chatdesk", "", "", button)
        self._retry_button = button

    def present(self, icon: str, title: str, text: str = "") -> None:
        """`text` says what went wrong, if anything did."""
        super().present(icon, title, text)
        self._retry_button.setVisible(bool(text))
