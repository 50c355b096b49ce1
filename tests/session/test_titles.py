import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

from chatdesk.session.titles import MAX_TITLE, shorten, title_from

FAMILY = "👨‍👩‍👧‍👦"


@pytest.mark.parametrize(
    ("prompt", "title"),
    [
        ("## Plan a **trip** to [Lisbon](https://example.org)\r\n\r\n- by *train*", "Plan a trip to Lisbon"),
        ("> Why is `__init__` not called for snake_case_name?", "Why is __init__ not called for snake_case_name?"),
        ("What is 2 * 3 * 4, or a*b*c?", "What is 2 * 3 * 4, or a*b*c?"),
        ("```python\ndef area(r):\n    return r\n```", "def area(r): return r"),
        ("Fix this:\n```c\nint x\n```", "Fix this"),
        ("Why does my retry lose errors? It does:\n```py\nx\n```", "Why does my retry lose errors?"),
        ("# Notes from the meeting\nWe met at noon", "Notes from the meeting"),
        ("Rank these three cities\n- Oslo\n- Rome", "Rank these three cities"),
        ("Why does __init__.py hide x.__len__", "Why does __init__.py hide x.__len__"),
        ("Hi! Can you plan a trip? We are four.", "Hi! Can you plan a trip?"),
        ("Summarise this letter:\nDear all", "Summarise this letter"),
        ("Write a note to Mrs. Lee, e.g. About rent", "Write a note to Mrs. Lee, e.g. About rent"),
        ("My build is broken. Here is the log", "My build is broken."),
        ("请解释量子纠缠。我不懂物理。", "请解释量子纠缠"),
        ("请解释**量子纠缠**的原理", "请解释量子纠缠的原理"),
        ("🎉", "🎉"),
        ("---", "---"),
        ("red \x1b[31m\u202eflag", "red [31mflag"),
        (" \n ", ""),
        ("word " * 30, "word " * 11 + "word…"),
        ("量" * 100, "量" * 59 + "…"),
        (FAMILY * 70, FAMILY * 59 + "…"),
        (FAMILY * 60, FAMILY * 60),
    ],
)
def test_a_prompt_becomes_a_title(prompt, title):
    assert title_from(prompt) == title


@settings(derandomize=True, deadline=None)
@given(st.text(st.sampled_from("ab `*_~[]()#>\n\0-é\u0301量") | st.characters(), max_size=300))
def test_any_title_is_one_short_line(prompt):
    title = title_from(prompt)
    assert len(regex.findall(r"\X", title)) <= MAX_TITLE
    assert title == " ".join(title.split())


def test_no_character_is_cut_in_two_whatever_its_script():
    for point in map(chr, range(0x20, 0x10000)):
        text = f"가{point}a{point * 3}"
        if len(characters := regex.findall(r"\X", text)) < len(text):
            assert shorten(text, len(characters)) == text
