"""Launch time is mostly imports. Before adding to these lists, see whether the import can wait until it is used."""

import json
import subprocess
import sys

from tests.support.parts import PROJECT
from tests.support.vaults import PASSPHRASE, add_turns, open_test_vault

BEFORE_THE_FIRST_PAINT = {
    "third party": """
        PySide6 PySide6.QtCore PySide6.QtGui PySide6.QtSvg PySide6.QtWidgets
        PySide6.support __feature__ shiboken6 shibokensupport signature_bootstrap
    """,
    "chatdesk": """
        __main__ core_dumps diagnostics engine errors resources threads tracebacks translation ui vault version
    """,
    "engine": "home",
}
UNTIL_THE_FIRST_CHAT = {
    "third party": """
        apsw cryptography msgspec pyromark secretstorage
        _cffi_backend jeepney lazy_importer typing_extensions
    """,
    "chatdesk": "chat jobs markup models patterns providers right_of_way session",
    "engine": "chats engine errors library local models notebooks notices opening parts trash turns unsent",
}
_FREE = {"chatdesk", *sys.stdlib_module_names} - {"asyncio"}  # That one costs as much as a large package.

LAUNCH = """
import importlib, os, sys
from tests.benchmarks import launch_probe

at_start = set(sys.modules)

def mark(name):
    launch_probe.marks[name] = [
        key for key, module in sys.modules.copy().items() if key not in at_start and vars(module).get("__file__")
    ]
    if name == "chat":
        launch_probe.report()
        os._exit(0)
    slow_down("shell.main_view", "_UNSEEN_SETTLE_MS")
    slow_down("chat_pane.chat_pane", "_LONGEST_BLANK_MS")

def slow_down(module, delay):
    # Work that a timer puts off must not overtake the first chat on a busy machine.
    module = importlib.import_module(f"chatdesk.ui.{module}")
    setattr(module, delay, getattr(module, delay) * 100)

slow_down("startup.app", "_LISTEN_MS")
launch_probe.mark = mark
launch_probe.real([])
"""


def parts_of(modules):
    for package, *inner in (name.split(".") for name in modules):
        if package == "chatdesk" and inner:
            yield ("engine", inner[1]) if inner[0] == "engine" and inner[1:] else ("chatdesk", inner[0])
        elif package == "PySide6" and inner:
            yield "third party", f"{package}.{inner[0]}"
        elif package not in _FREE:
            yield "third party", package


def unlisted(modules, *lists):
    listed = {(kind, name) for each in lists for kind, names in each.items() for name in names.split()}
    return sorted(set(parts_of(modules)) - listed)


def test_a_launch_imports_only_what_is_listed(chatdesk, user_home, x_server):
    with open_test_vault(user_home / "chatdesk") as vault:
        add_turns(vault, "trip", "Which tram?", "The **28**.")
    env = x_server.env | {"CHATDESK_PASSPHRASE": PASSPHRASE, "PYTHONPATH": PROJECT}
    launch = chatdesk.start(program=[sys.executable, "-c", LAUNCH], env=env, stdout=subprocess.PIPE)
    imported = json.loads(launch.communicate(timeout=60)[0])
    assert "chatdesk.ui.startup.window" in imported["paint"] and "chatdesk.ui.shell.main_view" in imported["chat"]
    features = {name.split(".")[3] for name in imported["chat"] if name.startswith("chatdesk.ui.features.")}
    assert features == {"models", "notebooks"}
    assert unlisted(imported["paint"], BEFORE_THE_FIRST_PAINT) == []
    assert unlisted(imported["chat"], BEFORE_THE_FIRST_PAINT, UNTIL_THE_FIRST_CHAT) == []
