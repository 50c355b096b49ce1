"""A generated vault for benchmarks, and the same text as plain files.

    corpus = build(10_000, folder)      # Made once, then found again in `folder`.
    with corpus.open() as service: ...

`python -m tests.benchmarks.corpus [--chats N] [--folder PATH]` only builds it. The same size always gives the same
words. A benchmark that writes should work on `corpus.copy_to(...)`.
"""

import argparse
import getpass
import itertools
import os
import random
import shutil
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from chatdesk.session import fields
from chatdesk.session.events import ASSISTANT, USER, Assignment, Message, text_parts
from chatdesk.session.library import Notebook
from chatdesk.vault.index.indexer import Freshness
from tests.support.proofs import UnflushedDisk
from tests.support.vaults import open_test_vault

LONG_CHAT, LONG_MESSAGES = "long-chat", 10_000
SHORT_CHAT, SHORT_MESSAGES = "short-chat", 100
MESSAGES_PER_CHAT = int(os.environ.get("CHATDESK_BENCH_MESSAGES_PER_CHAT", "20"))
RARE_WORD = "quokka"  # In one message of every 5,000.
NOTEBOOKS = ("Research", "Recipes", "Work")
TAGS = ("idea", "todo", "travel", "reference")
MODELS = ("gpt-5-mini", "claude-sonnet", "qwen3-8b")

_VERSION = 2  # Raise it when the content changes, so that kept copies are not reused.
_YEARS = 3
_VOCABULARY = 30_000
_COMMON = (
    "the of and to a in is that it for you with as on this can be are or not if by from have an will use more one "
    "which when your about there each other time would then first data also make should between because example "
    "function value change question answer number system water garden travel recipe budget letter history music "
    "server memory network design window coffee morning project meeting contract consider context control "
    "condition café naïve résumé Lisbon Zürich Kyoto sourdough bicycle telescope mortgage "
)
_STARTS = "b c d f g l m n p r s t v st tr con pro re"
_SYLLABLES = [start + vowel for start in _STARTS.split() for vowel in "aeiou"]
_CJK = (
    "我们 数据 问题 方法 时间 系统 模型 学习 北京 天气 旅行 音乐 设计 网络 历史 可以 因为 所以 的 是 東京 "
    "勉強 天気 会議 料理 です ます から について コーヒー プログラム 한국어 여행 "
)


@dataclass(frozen=True)
class Corpus:
    home: Path  # For CHATDESK_HOME, with the PASSPHRASE of tests.support.vaults.
    plain: Path  # A Markdown file for each chat.
    chats: int

    def open(self, **options):
        return open_test_vault(self.home, **options)

    def copy_to(self, folder):
        """Times are kept, so its index is still up to date."""
        shutil.copytree(self.home, Path(folder) / "home")
        os.sync()  # Or the copy would be written out while the benchmark runs.
        return Corpus(Path(folder) / "home", self.plain, self.chats)


class Writer:
    """Invented prose whose words are as unevenly common as a real language's."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        made_up = ("".join(self.random.choices(_SYLLABLES, k=self.random.randint(2, 4))) for _ in range(_VOCABULARY))
        self._words = [*_COMMON.split(), *made_up]
        self._weights = list(itertools.accumulate(1 / rank for rank in range(1, len(self._words) + 1)))

    def words(self, count):
        return self.random.choices(self._words, cum_weights=self._weights, k=count)

    def sentence(self, end="."):
        words = self.words(self.random.randint(6, 18))
        if self.random.random() < 0.2:
            words[3] = self.random.choice(["**{}**", "*{}*", "`{}`", "{},"]).format(words[3])
        return " ".join([words[0].capitalize(), *words[1:]]) + end

    def paragraph(self):
        return " ".join(self.sentence() for _ in range(self.random.randint(2, 4)))

    def points(self):
        return f"## {' '.join(self.words(3)).capitalize()}\n\n" + "\n".join(f"- {self.sentence()}" for _ in range(3))

    def code(self):
        a, b, c, d = self.words(4)
        if self.random.random() < 0.1:
            return f"In C++:\n\n```cpp\nfor (auto& {a} : {b}) {{\n    {c}->{d}({a} * 2);\n}}\n```"
        return f"```python\ndef {a}_{b}({c}):\n    return [{d}.{a} + 1 for {d} in {c} if {d}]\n```"

    def table(self):
        rows = (f"| {name} | {self.random.randint(1, 999)} |" for name in self.words(3))
        return "\n".join(["| Item | Count |", "| --- | --- |", *rows])

    def cjk(self):
        return "".join("".join(self.random.choices(_CJK.split(), k=8)) + "。" for _ in range(3))

    def message(self, role):
        """About 1 kB on average: prompts are shorter, replies longer."""
        blocks, size = [self.sentence("?" if role == USER else ".")], 400 if role == USER else 1350
        kinds = (self.paragraph, self.points, self.code, self.cjk, self.table)
        while sum(map(len, blocks)) < size:
            blocks.append(self.random.choices(kinds, (60, 15, 14, 8, 3))[0]())
        return "\n\n".join(blocks)


def build(chats=10_000, folder=None):
    """`chats` chats with 20 messages each on average. LONG_CHAT has 10,000 of them once there are 1,000 chats."""
    root = Path(folder or Path(tempfile.gettempdir()) / f"chatdesk-corpus-{getpass.getuser()}")
    place = root / f"v{_VERSION}-{chats}x{MESSAGES_PER_CHAT}"
    corpus = Corpus(place / "home", place / "plain", chats)
    root.mkdir(parents=True, exist_ok=True)
    with FileLock(root / f"{place.name}.lock"):
        if not (place / "complete").exists():
            shutil.rmtree(place, ignore_errors=True)
            corpus.plain.mkdir(parents=True)
            with corpus.open(disk=UnflushedDisk()) as service:
                _fill(service, corpus)
            (place / "complete").touch()
        with corpus.open() as service:  # The index may be of an older schema.
            service.query(lambda _: None, Freshness.TEXT).result()
    return corpus


def add_arguments(parser):
    parser.add_argument("--chats", type=int, default=10_000, help="how many chats the generated vault has")
    parser.add_argument("--folder", type=Path, help="where it is kept between runs (default: the temporary folder)")


def _fill(service, corpus):
    writer, now, written = Writer(corpus.chats), time.time(), itertools.count(1)
    service.call(lambda store: store.library.put(*(Notebook(name.lower(), name) for name in NOTEBOOKS)))
    for place, (chat_id, length) in enumerate(_lengths(corpus.chats, writer.random)):
        end = now - _YEARS * 365 * 86_400 * (1 - (place + 1) / corpus.chats) - 60
        model, messages = writer.random.choice(MODELS), []
        for depth in range(length):
            role = ASSISTANT if depth % 2 else USER
            text = writer.message(role) + (f" A {RARE_WORD}." if next(written) % 5000 == 0 else "")
            link = {"parent": messages[-1].id if messages else None, "depth": depth, "clock": depth + 1}
            said = {"role": role, "parts": text_parts(text), "model": model if role == ASSISTANT else ""}
            messages.append(
                Message(id=writer.random.randbytes(12).hex(), at=end - (length - depth) * 5, **link, **said)
            )
        events = [*messages, *_assignments(writer.random, length)]
        service.call(lambda store, chat_id=chat_id, events=events: store.sessions.absorb(chat_id, events))
        (corpus.plain / f"{chat_id}.md").write_text("\n\n".join(each.text for each in messages), encoding="utf-8")
        if place % 1000 == 999:
            print(f"Generated {place + 1:,} of {corpus.chats:,} chats", file=sys.stderr)


def _lengths(chats, chance):
    """Oldest first. The short chat is the latest, and the long one comes just before it."""
    long = min(LONG_MESSAGES, chats * MESSAGES_PER_CHAT // 2)
    exchanges = [1] * (chats - 2)
    spare = (chats * MESSAGES_PER_CHAT - long - SHORT_MESSAGES) // 2 - len(exchanges)
    for place in chance.choices(range(len(exchanges)), [chance.expovariate(1) for _ in exchanges], k=spare):
        exchanges[place] += 1
    ordinary = [(f"chat-{place:06}", 2 * count) for place, count in enumerate(exchanges)]
    return [*ordinary, (LONG_CHAT, long), (SHORT_CHAT, SHORT_MESSAGES)]


def _assignments(chance, clock):
    edits = [
        (0.1, fields.TAG.of(chance.choice(TAGS)).to(True)),
        (0.05, fields.NOTEBOOK.to(chance.choice(NOTEBOOKS).lower())),
        (0.001, fields.PINNED.to(True)),
    ]
    chosen = [edit for odds, edit in edits if chance.random() < odds]
    return [Assignment(id=chance.randbytes(12).hex(), clock=clock + 1, key=e.key, value=e.value) for e in chosen]


def main():
    parser = argparse.ArgumentParser(description="Build the generated vault that the benchmarks share.")
    add_arguments(parser)
    arguments = parser.parse_args()
    print(build(arguments.chats, arguments.folder).home)


if __name__ == "__main__":
    main()
