"""The QApplication that checks may rely on."""

from PySide6.QtWidgets import QApplication


def start_offscreen() -> None:
    if QApplication.instance() is None:
        QApplication(["chatdesk", "-platform", "offscreen"])
