"""Other programs, such as the browser for a link, start without this build's library paths."""

import os
import sys

from chatdesk.diagnostics.checks import expect

_SEARCH_PATHS = ("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "QT_PLUGIN_PATH", "QML2_IMPORT_PATH")


def check() -> None:
    if bundle := getattr(sys, "_MEIPASS", None):
        for name in _SEARCH_PATHS:
            expect(bundle not in os.environ.get(name, ""), f"Other programs would inherit {name}")
