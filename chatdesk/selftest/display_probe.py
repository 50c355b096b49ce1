"""The child process that tries the display for the doctor."""

import os
import sys
from typing import Any


def main(_arguments: list[str]) -> int:
    """It writes by descriptor, since a build without a console has no `sys.stdout`."""
    try:
        from PySide6.QtCore import qInstallMessageHandler, qVersion
        from PySide6.QtGui import QGuiApplication
    except ImportError as error:
        os.write(2, str(error).encode())
        return 1
    if sys.platform == "win32":
        qInstallMessageHandler(_end_without_a_platform)
    application = QGuiApplication(["chatdesk"])
    name = {"xcb": "X11", "wayland": "Wayland"}.get(application.platformName(), application.platformName())
    screen = application.primaryScreen()
    size = f"{screen.size().width()}x{screen.size().height()} at {screen.devicePixelRatio():.0%}"
    os.write(1, f"{name}, {size}, Qt {qVersion()}".encode())
    return 0


def _end_without_a_platform(_kind: object, context: Any, message: str) -> None:
    """On Windows Qt would go on to a message box, and wait there for a click."""
    if context.category == "qt.qpa.plugin" and message.startswith("Could not"):
        os.write(2, message.encode())
        os._exit(1)
