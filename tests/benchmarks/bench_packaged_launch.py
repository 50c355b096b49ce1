"""Launch until the last chat is open: the portable build in dist/, against this checkout. Run `./run build` first.

It needs Linux, Xvfb, openbox and GNOME's keyring, and exits with 1 if the build is slower.
"""

import os
import subprocess
import sys
import tempfile
import time
from statistics import median

import psutil

from chatdesk import Vault
from tests.support.desktop import Chatdesk, GnomeKeyring, XServer, wait_until
from tests.support.parts import PROJECT

RUNS = 11
TITLE = "Hello — chatdesk"


def launch(chatdesk, screen):
    """Seconds on the clock and on the processor. The title is all that can be seen of a frozen build from outside."""
    started = time.monotonic()
    process = chatdesk.start()
    while screen.title() != TITLE:
        assert process.poll() is None and time.monotonic() - started < 120, "The window did not open"
        time.sleep(0.005)
    taken = time.monotonic() - started, sum(psutil.Process(process.pid).cpu_times()[:2])
    process.terminate()
    process.wait()
    wait_until(lambda: not screen.title(), "the window to go")
    return taken


def main():
    archive = next(PROJECT.glob("dist/*-linux-*.tar.gz"), None)
    if archive is None:
        print("Not measured: there is no build in dist/. Run `./run build` first.")
        return 0
    with tempfile.TemporaryDirectory() as folder, XServer() as screen, GnomeKeyring() as keyring:
        subprocess.run(["tar", "--extract", "--strip-components=1", "--file", archive, "-C", folder], check=True)
        for name in ("CHATDESK_PASSPHRASE", "PYTHON_KEYRING_BACKEND", "PYTHONDONTWRITEBYTECODE"):
            os.environ.pop(name, None)
        os.environ |= screen.env | {"DBUS_SESSION_BUS_ADDRESS": keyring.address, "CHATDESK_LOCAL_SERVERS": ""}
        os.environ |= {"CHATDESK_HOME": f"{folder}/home", "HOME": folder}
        with Vault.open() as vault:
            vault.append(vault.create_session().id, "user", "Hello")
        with Chatdesk([f"{folder}/chatdesk"]) as packaged, Chatdesk() as source:
            packaged.env = source.env = {}
            pairs = [(launch(packaged, screen), launch(source, screen)) for _ in range(1 + RUNS)][1:]
    print(f"{'Launch until the chat is open':32}packaged    source  ratio  target")
    ratios = []
    for place, name in enumerate(("On the clock, ms", "On the processor, ms")):
        ours, baseline = (1000 * median(pair[side][place] for pair in pairs) for side in (0, 1))
        ratios.append(ours / baseline)
        print(f"{name:32}{ours:8.0f}{baseline:10.0f}{ratios[-1]:7.2f}{1:8}{'  MISSED' if ratios[-1] > 1 else ''}")
    return int(ratios[0] > 1)


if __name__ == "__main__":
    sys.exit(main())
