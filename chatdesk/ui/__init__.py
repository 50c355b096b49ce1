"""The window. Nothing outside this package imports Qt."""

from chatdesk.ui.qt_loading import load_qt

load_qt()
