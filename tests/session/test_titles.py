import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

from chatdesk.session.titles import MAX_TITLE, title_from

FAMILY = "👨‍👩‍👧‍👦"


@pytest.mark.parametrize(
    ("prompt", "title"),
    [
        ("## Plan a **trip** to [Lisbon](https://example.org)\r\n\r\n- by *train*", "Plan a trip to Lisbon by train"),
        ("> Why is `__init__` not called for snake_case_name?", "Why is __init__ not called for snake_case_name?"),
        ("What is 2 * 3 * 4, or a*b*c?", "What is 2 * 3 * 4, or a*b*c?"),
        ("```python\ndef area(r):\n    return r\n```", "def area(r): return r"),
        ("Fix this:\n```c\nint x\n```", "Fix this:"),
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
