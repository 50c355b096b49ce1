"""From Send to the request in a long chat with recall, and what 5,000 memories add to saving one and to a context."""

import argparse
import random
import statistics
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from chatdesk.chat.compression.archiving import plan_keeping
from chatdesk.chat.context.budget import Budget
from chatdesk.chat.context.building import build_context
from chatdesk.chat.context.shapes import Audience
from chatdesk.engine.engine import Engine
from chatdesk.session.events import Message, text_parts
from chatdesk.session.ids import new_id
from chatdesk.session.library import Memory
from tests.benchmarks import full_use
from tests.benchmarks.corpus import Writer
from tests.support.chatting import session_of
from tests.support.scripted_server import Reply, ScriptedServer
from tests.support.vaults import open_test_vault

MESSAGES, MEMORIES, FEW, ROUNDS, WINDOW = 10_000, 5_000, 300, 25, 200_000
TARGET = 1.5
clock = time.process_time if "--cpu" in sys.argv else time.perf_counter


def seconds(work, *arguments):
    start = clock()
    work(*arguments)
    return clock() - start


class Home:
    def __init__(self, folder, server, memories):
        self.service, self.server, self.writer = open_test_vault(folder), server, Writer(0)
        server.install(self.service)
        self.engine = Engine(self.service)
        self.service.call(lambda store: store.library.put(*(self.memory() for _ in range(memories))))

    def close(self):
        self.engine.close()

    def memory(self):
        return Memory(new_id(), self.writer.sentence())

    def write_long_chat(self):
        messages = []
        for place in range(MESSAGES):
            role, parent = "assistant" if place % 2 else "user", messages[-1].id if messages else None
            messages.append(Message(id=new_id(), role=role, parent=parent, parts=text_parts(self.writer.message(role))))
        self.service.call(lambda store: store.sessions.commit_with("long", lambda _: messages, create=True))
        plan = plan_keeping(self.engine.chats.load("long").result(), 4)
        self.engine.context.compress_to_text(plan, "Notes").result()
        self.engine.recall.recall("anything", catch_up=True).result()
        return messages

    def put_to_full_use(self):
        full_use.turn_on(self.engine)
        full_use.make_real_vectors(self.engine, 1)
        full_use.make_random_vectors(self.service)
        self.engine.meaning.keep_up()  # As the window does.

    def settle(self):
        self.engine.meaning.build().result()
        self.service.call(bool)
        self.service.query(bool).result()

    def send(self, chat, prompt):
        arrived = []
        self.server.respond = lambda _: arrived.append(clock()) or Reply("Fine")
        start = clock()
        ended = self.engine.turns.send(chat, prompt).ended.result()
        assert len(arrived) == 1 and (chat != "long" or ended.reply.citations), ended
        self.settle()
        return arrived[0] - start

    def add(self):
        memory = self.memory()
        taken = seconds(lambda: self.engine.notes.save_memory(memory).result())
        self.settle()
        return taken

    def build(self, prompt):
        return seconds(build_context, session_of(prompt), self.service.library, Audience(Budget(WINDOW)))


def main():
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--cpu", action="store_true", help="count processor time, as on a busy machine")
    parser.parse_args()
    times, chance = {}, random.Random(0)
    with tempfile.TemporaryDirectory() as folder, closing(ScriptedServer()) as server:
        server.context_tokens = WINDOW
        homes = (closing(Home(Path(folder, str(count)), server, count)) for count in (0, FEW, MEMORIES))
        with next(homes) as empty, next(homes) as few, next(homes) as full:
            messages = full.write_long_chat()
            for home in (empty, few, full):
                home.put_to_full_use()
            for _ in range(ROUNDS):  # In turns, so that the machine's moods affect all alike.
                prompt = " ".join(chance.choice(messages[::2]).text.split()[:12])
                taken = {
                    "empty": empty.send(new_id(), prompt),
                    "recall": seconds(lambda asked: full.engine.recall.recall(asked).result(), prompt),
                    "long": full.send("long", prompt),
                    "add few": few.add(),
                    "add": full.add(),
                    "build few": few.build(prompt),
                    "build": full.build(prompt),
                }
                for name, value in taken.items():
                    times.setdefault(name, []).append(value)
    ms = {name: 1000 * statistics.median(values) for name, values in times.items()}
    print(f"Send to request in an empty chat: {ms['empty']:.1f} ms. One recall: {ms['recall']:.1f} ms (medians)")
    rows = [
        (f"In a chat of {MESSAGES:,}, with {MEMORIES:,} memories", ms["long"], ms["empty"] + ms["recall"], "their sum"),
        (f"Adding a memory to {MEMORIES:,}", ms["add"], ms["add few"], f"with {FEW}"),
        (f"Building a context with {MEMORIES:,}", ms["build"], ms["build few"], f"with {FEW}"),
    ]
    for label, taken, base, against in rows:
        verdict = "met" if taken <= TARGET * base else "MISSED"
        print(f"{label}: {taken:.2f} ms, {taken / base:.2f}x {against}; at most {TARGET}x: {verdict}")
    return int(any(taken > TARGET * base for _, taken, base, _ in rows))


if __name__ == "__main__":
    sys.exit(main())
