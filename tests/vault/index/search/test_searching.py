from datetime import datetime

import pytest

from chatdesk.errors import CancelledByUserError, InvalidInputError
from chatdesk.session import fields
from chatdesk.session.events import ASSISTANT, ATTACHMENT, REASONING, TEXT, Part, Summary
from chatdesk.session.library import Notebook
from chatdesk.vault.index.indexer import Freshness
from chatdesk.vault.index.search.searching import search
from tests.support.vaults import add_turns, message, open_test_vault


def find(service, typed, **options):
    return service.query(lambda index: search(index, service.library, typed, **options), Freshness.TEXT).result()


def chats(service, typed, **options):
    return [found.card.id for found in find(service, typed, **options).chats]


def commit(service, chat, *drafts):
    service.call(lambda store: store.sessions.commit(chat, drafts))


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    texts = {
        "cpp": "I write C++ daily",
        "c": "Plan C is 1 + 1",
        "snake": "call foo_bar() now",
        "spaced": "foo bar a b",
        "dotted": "set a.b to one",
        "apostrophe": "Don’t panic",
        "quote": 'a 5" nail',
        "and": "salt AND pepper",
        "star": "2 * 3",
        "cafe": "Un CAFÉ à Zürich, Straße 5",
        "decomposed": "re\u0301sume\u0301 か\u3099っこう",
        "chinese": "我明天去北京出差",
        "japanese": "東京でコーヒーを飲む",
        "thai": "ฉันชอบกินข้าวผัด",
        "hindi": "मुझे किताब पसंद है",
        "russian": "Ёлка в МОСКВЕ",
        "phrase": "the quick, brown\nfox",
        "shuffled": "fox brown quickly",
        "emoji": "party 🎉 time",
    }
    with open_test_vault(tmp_path_factory.mktemp("samples")) as service:
        for chat, text in texts.items():
            commit(service, chat, fields.TITLE.to("Untitled"), message(text))
        yield service


@pytest.mark.parametrize(
    ("typed", "expected", "marked"),
    [
        ("C++", "cpp", "C++"),
        ("foo_bar", "snake", "foo_bar"),
        ("foo_b", "snake", "foo_b"),
        ("a.b", "dotted", "a.b"),
        ("don't", "apostrophe", "Don’t"),
        ("'", "apostrophe", "’"),
        ('"', "quote", '"'),
        ("AND", "and", "AND"),
        ("*", "star", "*"),
        ("cafe", "cafe", "CAFÉ"),
        ("zÜr", "cafe", "Zür"),
        ("strasse", "cafe", "Straße"),
        ("resume", "decomposed", "résumé"),
        ("がっこう", "decomposed", "がっこう"),
        ("北京", "chinese", "北京"),
        ("東京", "japanese", "東京"),
        ("ข้าว", "thai", "ข้าว"),
        ("किताब", "hindi", "किताब"),
        ("москв", "russian", "МОСКВ"),
        ('"quick brown fox"', "phrase", "quick, brown fox"),
        ("“brown fox”", "phrase", "brown fox"),
        ('"quick"', "phrase", "quick"),
        ("🎉", "emoji", "🎉"),
    ],
)
def test_a_query_finds_exactly_its_message(samples, typed, expected, marked):
    (found,) = find(samples, typed).chats
    assert (found.card.id, found.hits[0].snippet.matches) == (expected, [marked])


@pytest.mark.parametrize(
    "typed",
    ["", "  ", "\u0301", "\0", "\ud800", "uick", "京北", "salt OR fox", "NEAR(a b)", "text:x", "pep*", "^ {", '""'],
)
def test_query_syntax_is_only_text(samples, typed):
    assert chats(samples, typed) == []


def test_the_longest_query_works_and_a_longer_one_is_refused(samples):
    assert chats(samples, " ".join(chr(0x4E00 + place) for place in range(500))) == []
    with pytest.raises(InvalidInputError, match="1,000"):
        find(samples, "x" * 1001)


def test_a_stale_search_gives_up(samples):
    with pytest.raises(CancelledByUserError):
        find(samples, "fox", is_stale=lambda: True)


def test_two_letters_are_a_whole_word_unless_that_finds_nothing(samples):
    assert chats(samples, "to") == ["dotted"]
    assert set(chats(samples, "pa")) == {"apostrophe", "emoji"}


def test_branches_archives_summaries_and_attachments_are_covered(service):
    first, reply, _ = add_turns(service, "chat", "archived walrus", "abandoned narwhal", "later")
    file = Part(ATTACHMENT, "filler " * 20_000 + "pangolin", "ledger.txt")
    other = message("", ASSISTANT, parent=first.id, parts=(Part(REASONING, "ocelot"), Part(TEXT, "kept"), file))
    commit(service, "chat", other, Summary(id="summary", upto=first.id, text="summed up as gecko"))
    service.call(lambda store: store.sessions.rearchive("chat"))
    expected = {
        "walrus": (first.id, TEXT),
        "narwhal": (reply.id, TEXT),
        "gecko": (first.id, "summary"),
        "pangolin": (other.id, ATTACHMENT),
        "ledger.txt": (other.id, ATTACHMENT),
        "ocelot": (other.id, REASONING),
    }
    for word, place in expected.items():
        (hit,) = find(service, word).chats[0].hits
        assert ((hit.message_id, hit.kind), hit.snippet.matches) == (place, [word])
        assert len(hit.snippet.text) < 200
    assert chats(service, "kept pangolin") == ["chat"]


def test_a_saved_message_is_found_at_once_and_an_erased_one_never(service):
    _, secret = add_turns(service, "chat", "Hello", "axolotl")
    assert service.query(lambda index: search(index, service.library, "axolotl")).result().chats
    service.call(lambda store: store.sessions.erase("chat", [secret.id]))
    assert chats(service, "axolotl") == []


def test_titles_come_first_then_whole_words_then_prefixes(service):
    commit(service, "titled", fields.TITLE.to("Gardening"), message("nothing"))
    add_turns(service, "older", "Hello", "a garden")
    add_turns(service, "newer", "Hello", "my garden")
    add_turns(service, "prefix", "Hello", "two gardeners")
    results = find(service, "garden")
    assert [found.card.id for found in results.chats] == ["titled", "newer", "older", "prefix"]
    assert results.chats[0].title.matches == ["Garden"]
    assert results.lines()[0] == ("titled", None, "Gardening", "Gardening", True)
    service.call(lambda store: store.sessions.rename("titled", "Cooking"))
    assert "titled" not in chats(service, "garden")


def test_one_chatty_chat_does_not_fill_the_page(service):
    for chat in "abc":
        add_turns(service, chat, "Hello", "otter")
    add_turns(service, "chatty", "Hello", *["otter"] * 8)
    page = find(service, "otter", chats=3, hits_per_chat=2)
    assert [(found.card.id, len(found.hits), found.has_more) for found in page.chats] == [
        ("chatty", 2, True),
        ("c", 1, False),
        ("b", 1, False),
    ]
    assert page.has_more
    assert not find(service, "otter", chats=4).has_more
    assert [len(found.hits) for found in find(service, "otter", only="chatty").chats] == [8]


def test_filters(service):
    def said(day, **attributes):
        return message("kiwi", at=datetime.fromisoformat(day).timestamp(), **attributes)

    service.call(lambda store: store.library.put(Notebook("book", "Été plans")))
    named = fields.TITLE.to("Fruit")
    commit(service, "tagged", named, fields.TAG.of("To Do").to(True), said("2015-06-01"))
    commit(service, "filed", named, fields.NOTEBOOK.to("book"), said("2025-03-09 23:59"))
    commit(service, "reply", named, fields.PINNED.to(True), said("2025-03-10", role=ASSISTANT, model="openai/GPT-5.1"))
    commit(service, "away", named, fields.PUT_AWAY.to(True), said("2026-08-01"))
    commit(service, "trashed", named, said("2026-08-01"))
    service.call(lambda store: store.sessions.trash("trashed"))
    expected = {
        "": "tagged filed reply away",
        'tag:"to do"': "tagged",
        "tag:other": "",
        "in:ete": "filed",
        'IN:"été plans"': "filed",
        "in:nowhere": "",
        "in:trash": "trashed",
        "in:pinned in:away": "reply away",
        "in:hidden": "away",
        "model:gpt-5": "reply",
        "model:gpt-4": "",
        "from:me": "tagged filed away",
        "from:model": "reply",
        "before:2025-03-10": "tagged filed",
        "after:2025-03-10": "reply away",
        "after:2025 before:2026 from:me": "filed",
        "after:2026 before:2025": "",
        "before:2016": "tagged",
    }
    for filters, ids in expected.items():
        assert set(chats(service, f"kiwi {filters}")) == set(ids.split()), filters
        if filters:
            assert set(chats(service, filters)) == set(ids.split()), filters


def test_a_filter_that_makes_no_sense_is_text_and_says_so(service):
    add_turns(service, "chat", "Hello", "header from:anna@example.org before:2025-13-40")
    for typed in ("from:anna@example.org", "before:2025-13-40"):
        results = find(service, typed)
        assert len(results.chats) == 1
        assert "as text" in results.hint


def test_a_snippet_is_one_clean_line_around_the_match(service):
    add_turns(service, "chat", "Hello", "ßﬁ " * 900 + "\n## A **bold**\x1b Łódź `x` and a**2 + b**2 " + "tail " * 99)
    snippet = find(service, "lodz").chats[0].hits[0].snippet
    assert "A bold Łódź x and a**2 + b**2 tail" in snippet.text
    assert (snippet.text[0], snippet.text[-5:], snippet.matches) == ("…", "tail…", ["Łódź"])
