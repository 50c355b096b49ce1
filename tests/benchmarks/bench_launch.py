"""Launch, memory, opening a chat and idling: the real window, on the generated vault, unlocked by a real keyring.

The baseline is a bare PySide6 window with a text view. It needs Linux, Xvfb, openbox and GNOME's keyring, and exits
with 1 if a target is missed. `--cpu` compares launches by processor time, which helps on a busy machine.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from tests.benchmarks import corpus, full_use
from tests.support.desktop import XServer
from tests.support.vaults import load

RUNS, VISITS = 15, 200
HUGE = 100_000  # Chats, from which more memory is allowed.


def probe(*arguments):
    started = time.monotonic()
    command = [sys.executable, str(Path(__file__).with_name("launch_probe.py")), *arguments]
    marks = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=60 + len(arguments)).stdout)
    return marks | {name: marks[name] - started for name in ("paint", "chat") if name in marks}


def time_json(vault):
    """The time that `json.load` takes on the long chat's plain text."""
    with vault.open() as service:
        messages = load(service, corpus.LONG_CHAT).messages
    plain = vault.home / "long.json"
    plain.write_text(json.dumps([{"id": each.id, "role": each.role, "text": each.text} for each in messages]))
    times = []
    for _ in range(RUNS):
        start = time.monotonic()
        with plain.open() as file:
            json.load(file)
        times.append(time.monotonic() - start)
    return median(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    corpus.add_arguments(parser)
    parser.add_argument("--cpu", action="store_true")
    options = parser.parse_args()
    built = corpus.build(options.chats, options.folder)
    with tempfile.TemporaryDirectory() as folder, XServer() as display, ExitStack() as stack:
        vault = full_use.copy_of(built, folder)
        stack.enter_context(full_use.opened_by_keyring(vault))
        os.environ |= display.env
        json_seconds = time_json(vault)
        others = [f"chat-{number:06}" for number in range(min(VISITS, options.chats - 2))]
        probe("bare"), probe("real", corpus.LONG_CHAT, corpus.SHORT_CHAT, *others)  # These compile the code.
        pairs = [(probe("bare"), probe("real")) for _ in range(RUNS)]
        tour = probe("real", corpus.LONG_CHAT, corpus.SHORT_CHAT, *others)

    def middle(side, name, scale=1000):
        return scale * median(pair[side][name] for pair in pairs)

    clock = " cpu" if options.cpu else ""
    bare_paint, bare_memory = middle(0, f"paint{clock}"), middle(0, "memory", 1)
    long, short = 1000 * median(tour["long"]), 1000 * median(tour["short"])
    is_huge = options.chats >= HUGE
    rows = [
        ("Launch until the first paint, ms", middle(1, f"paint{clock}"), bare_paint, 1.5),
        ("Launch until sidebar and chat, ms", middle(1, f"chat{clock}"), bare_paint, 2.8),
        ("Memory then, MB", middle(1, "memory", 1), bare_memory, 3 if is_huge else 2.3),
        (f"Memory after {len(others)} chats, MB", tour["memory later"], bare_memory, 3 if is_huge else 2.6),
        ("Open the long chat / the short, ms", long, short, 2),
        ("Open the long chat / json.load, ms", long, 1000 * json_seconds, 2),
    ]
    print(f"{options.chats:,} chats{'':26}chatdesk  baseline  ratio  target")
    for name, ours, baseline, target in rows:
        verdict = "" if ours <= target * baseline else "  MISSED"
        print(f"{name:38}{ours:8.0f}{baseline:10.0f}{ours / baseline:7.2f}{target:8}{verdict}")
    print(f"Idle: {tour['idle']:.2%} of one core")
    return int(any(ours > target * baseline for _, ours, baseline, target in rows))


if __name__ == "__main__":
    sys.exit(main())
