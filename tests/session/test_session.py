import msgspec
from hypothesis import given, settings
from hypothesis import strategies as st

from chatdesk.session import fields
from chatdesk.session.card import glance_of
from chatdesk.session.events import Message, Summary, UnknownEvent, decode_event, text_parts
from chatdesk.session.session import Session


def say(session, name, parent):
    events = session.stamp([Message(id=name, role="user", parent=parent, parts=text_parts(name))])
    session.apply(events)
    return events[0]


def path(session):
    return "".join(message.id for message in session.messages)


def line(names):
    session = Session("s")
    return [say(session, name, session.leaf) for name in names]


@settings(derandomize=True, deadline=None)
@given(st.data())
def test_the_state_does_not_depend_on_the_order_or_grouping_of_events(data):
    session, events = Session("s"), []
    for number in range(data.draw(st.integers(1, 15))):
        target = data.draw(st.sampled_from([session.leaf, None, *session.tree.by_id]))
        drafts = [Message(id=str(number), role="user", parent=target, parts=text_parts(str(number)))]
        if target:
            drafts += [fields.LEAF.to(target), fields.TITLE.to(target), Summary(id=f"s{number}", upto=target, text="s")]
        events += (stamped := session.stamp([data.draw(st.sampled_from(drafts))]))
        session.apply(stamped)
        assert glance_of(session) == glance_of(Session("s", events))
    other = Session("s")
    for event in data.draw(st.permutations(events * 2)):
        other.apply([event])
        glance_of(other)
    assert (glance_of(other), other.gaps(), other.tree.forks()) == (glance_of(session), {}, session.tree.forks())


def test_writing_or_choosing_switches_the_branch():
    session = Session("s", line("abc"))
    say(session, "d", "a")
    assert (path(session), len(session.tree.leaves())) == ("ad", 2)
    session.apply(session.stamp([fields.LEAF.to("b")]))
    assert path(session) == "abc"


def test_both_sides_of_a_gap_stay_in_order():
    session = Session("s", [event for event in line("abcdefg") if event.id not in "acd"])
    assert (path(session), session.gaps()) == ("befg", {"b": 1, "e": 2})


def test_a_loop_of_parents_is_cut():
    loop = [Message(id="a", role="user", parent="b"), Message(id="b", role="user", parent="a")]
    assert path(Session("s", loop)) == path(Session("s", reversed(loop))) == "ab"


def test_only_siblings_written_unseen_are_a_divergence():
    start = line("a")
    here, there = Session("s", start), Session("s", start)
    say(here, "b", "a")
    say(here, "c", "a")
    assert here.divergences() == []
    here.apply([say(there, "d", "a")])
    assert [len(siblings) for siblings in here.divergences()] == [3]


def test_a_manual_title_beats_later_automatic_ones():
    session = Session("s", line("a"))
    session.apply(session.stamp([fields.TITLE.to("Mine"), fields.SUGGESTED_TITLE.to("The model's")]))
    assert session.title == "Mine"


def test_one_bad_field_costs_only_itself():
    stored = msgspec.to_builtins(line("a")[0]) | {"usage": "lots", "at": None}
    event = decode_event(msgspec.json.encode(stored))
    assert (event.text, event.usage) == ("a", None)
    assert decode_event(b'{"type":"message","id":"x","clock":4}') == UnknownEvent(id="x", clock=4)
    wrong = decode_event(b'{"type":"set","id":"y","key":"sampling","value":[1]}')
    assert Session("s", [wrong]).get(fields.SAMPLING) == fields.SAMPLING.default
