"""Saving a message through the public API, against a bare write and flush and against rewriting a JSON file."""

import argparse
import json
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

from chatdesk import Vault
from tests.benchmarks import corpus as corpora
from tests.support.vaults import PASSPHRASE

ROUNDS, SAVES_PER_ROUND, REWRITES = 20, 10, 15


def seconds(work, *arguments):
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def write_and_flush(file, data):
    file.write(data)
    os.fsync(file.fileno())


def rewrite(path, messages):
    with path.open("wb", buffering=0) as file:
        write_and_flush(file, json.dumps(messages).encode())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    corpora.add_arguments(parser)
    options = parser.parse_args()
    corpus, text = corpora.build(options.chats, options.folder), corpora.Writer(0).message("assistant")[:1000]
    times = {"bare": [], "short": [], "long": []}
    with tempfile.TemporaryDirectory(dir=corpus.home.parent) as folder:
        home = corpus.copy_to(folder).home
        with Vault.open(home, passphrase=PASSPHRASE) as vault, Path(folder, "bare").open("ab", buffering=0) as bare:
            plain = [{"role": each.role, "content": each.text} for each in vault.load(corpora.LONG_CHAT).messages]
            for _ in range(ROUNDS):  # In turns, so that the disk's moods affect all three alike.
                short = vault.create_session().id
                for _ in range(10):
                    vault.append(short, "user", text)
                for _ in range(SAVES_PER_ROUND):
                    times["bare"].append(seconds(write_and_flush, bare, text.encode()))
                    times["short"].append(seconds(vault.append, short, "user", text))
                    times["long"].append(seconds(vault.append, corpora.LONG_CHAT, "user", text))
        whole = statistics.median(seconds(rewrite, Path(folder, "chat.json"), plain) for _ in range(REWRITES))
    bare, short, long = (statistics.median(times[name]) for name in times)
    print(f"A bare 1 kB write and flush: {bare * 1000:.2f} ms (medians)")
    for label, taken in (("10", short), (f"{len(plain):,}", long)):
        verdict = "met" if taken <= max(2 * bare, bare + 0.001) else "MISSED"
        print(
            f"Save in a chat of {label}: {taken * 1000:.2f} ms, {taken / bare:.1f}x; at most 2x or 1 ms more: {verdict}"
        )
    verdict = "met" if whole >= 25 * long else "MISSED"
    print(f"Rewriting it as JSON: {whole * 1000:.0f} ms, {whole / long:.0f}x slower; at least 25x: {verdict}")
    return int(max(short, long) > max(2 * bare, bare + 0.001) or whole < 25 * long)


if __name__ == "__main__":
    sys.exit(main())
