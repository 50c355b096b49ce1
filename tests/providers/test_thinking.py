from itertools import combinations

import pytest

from chatdesk.providers.thinking import ThinkSplitter
from tests.support.scripted_server_raw import Heard


@pytest.mark.parametrize(
    ("reply", "reasoning", "text"),
    [
        ("\n<think>\na < b</t</think>\n\n  code", "a < b</t", "  code"),
        ("<think></think>Hi <think>x</think>", "", "Hi <think>x</think>"),
        ("<think>cut off </thi", "cut off </thi", ""),
        (" <thinker> is a tag", "", " <thinker> is a tag"),
        ("Write <think> first", "", "Write <think> first"),
        ("<thi", "", "<thi"),
    ],
)
def test_every_split_gives_the_same_reading(reply, reasoning, text):
    for first, second in combinations(range(len(reply) + 1), 2):
        splitter = ThinkSplitter()
        pieces = (reply[:first], reply[first:second], reply[second:])
        heard = Heard([*(delta for piece in pieces for delta in splitter.feed(piece)), *splitter.flush()])
        assert (heard.reasoning, heard.text) == (reasoning, text)
