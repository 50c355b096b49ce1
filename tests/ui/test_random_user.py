"""A random user all over the window while replies stream. For a longer walk:

CHATDESK_TEST_STEPS=3000 CHATDESK_TEST_SEED=7 pytest -s tests/ui/test_random_user.py
"""

import logging
import os
import random
import re
import shutil
from pathlib import Path

import pytest
from PySide6.QtWidgets import QApplication

from chatdesk.session.events import ASSISTANT, USER
from tests.support._wanderer import NUMBERED, Wanderer, fence_in
from tests.support.scripted_server import Reply, refusal, text_of
from tests.support.vaults import add_turns, load

STEPS = int(os.environ.get("CHATDESK_TEST_STEPS", "300"))
SEED = int(os.environ.get("CHATDESK_TEST_SEED", "1"))
SAMPLES = Path(__file__).parents[1] / "data" / "imports"
ECHO = re.compile(r"^Re (w\d+w) ")
BODY = (
    "and **so** on.\n\n- one $x^2$\n- 北京\n\n```python\nprint(1)\n```\n\n| a | b |\n| - | - |\n| 1 | 2 |\n\nThe end."
)


def replier(chance):
    def respond(body):
        words = NUMBERED.findall(text_of(body["messages"][-1]).rsplit("\n\n", 1)[-1])
        text = f"Re {words[-1] if words else 'nothing'} {BODY}"
        usual = Reply(text, reasoning=chance.choice(["", "Let me see."]), delay=chance.choice([0.002, 0.03]))
        odd = [Reply(text, finish=None), Reply(text, finish="length"), Reply(""), refusal(400, "No <b>way</b>")]
        return usual if chance.random() < 0.85 else chance.choice(odd)

    return respond


def check_chats(vault, typed_in):
    """A copy of a chat keeps its messages' ids, which tells it from a message that went astray."""
    stored = [card.id for card in vault.query(lambda index: index.cards()).result()]
    kept = {
        chat for chat in {*stored, *typed_in.values()} if vault.call(lambda store, c=chat: store.sessions.exists(c))
    }
    trees = {chat: load(vault, chat).tree for chat in kept}
    checked = 0
    for chat, tree in trees.items():
        for message in tree.by_id.values():
            if message.role == ASSISTANT and (echo := ECHO.match(message.text)):
                before = tree.path_to(message.parent)
                assert any(said.erased or echo[1] in said.text for said in before), f"A stray reply to {echo[1]}"
            for word in NUMBERED.findall(message.text) if message.role == USER else ():
                home = trees.get(typed_in.get(word))
                if home is not None:
                    checked += 1
                    assert home is tree or home.by_id.keys() & tree.by_id.keys(), f"{word} strayed to {chat}"
    return checked


@pytest.mark.timeout(300 + STEPS)
def test_nothing_breaks_and_no_message_strays(launch, scripted_server, monkeypatch, tmp_path, qtbot, qtlog, caplog):
    folder = tmp_path / "files"
    folder.mkdir()
    files = [
        Path(shutil.copy(SAMPLES / name, folder)) for name in ("chatgpt/export-classic.zip", "claude/legacy-flat.json")
    ]
    refused = fence_in(monkeypatch, folder, scripted_server.port)
    scripted_server.respond, scripted_server.context_tokens = replier(random.Random(SEED)), 600

    def prepare(vault):
        scripted_server.install(vault)
        scripted_server.install(vault, default=False, hosted=True)
        for number in range(6):
            add_turns(vault, f"old-{number}", *[f"Which tram, {number}?", BODY] * (1 + number))

    desk = launch(prepare)
    user = Wanderer(desk, SEED, files)
    with qtbot.capture_exceptions() as raised:
        try:
            for _ in range(STEPS):
                user.step()
                if raised:
                    raise raised[0][1]
                assert not [r.message for r in qtlog.records if not r.ignored and r.log_type_name != "DEBUG"]
                assert not [record.message for record in caplog.records if record.levelno >= logging.ERROR]
                assert not refused
        finally:
            QApplication.clipboard().clear()
            print("The last steps:", *user.trail, sep="\n")
    desk.relaunch()
    print(f"Seed {SEED}: {dict(user.moves)}, {len(scripted_server.chats)} requests")
    assert check_chats(desk.vault, user.typed_in) and scripted_server.chats
    assert {"write", "click_button", "click_row", "choose_item", "type", "press"} <= user.moves.keys()
