"""Spell check, with the system's own Hunspell."""

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QApplication

from chatdesk.ui.features.spelling import dictionaries
from chatdesk.ui.features.spelling.speller import LANGUAGES
from chatdesk.ui.features.spelling.words import misspelt, suggestions
from tests.support._systems import IS_WINDOWS
from tests.support.parts import missing


@pytest.fixture
def english():
    if IS_WINDOWS:
        pytest.skip("Spelling is checked on Linux only")
    path = dictionaries.installed().get("en_US") or missing("Hunspell and its dictionary for US English")
    return dictionaries.opened([path])


@pytest.mark.parametrize(
    ("text", "wrong"),
    [
        ("I recieve it, and don’t mind (much). Teh end", ["recieve", "Teh"]),
        ("A well-knwon **wrod**", ["knwon", "wrod"]),
        ("Use `qqq zzz` or ``a ` zzz`` hree", ["hree"]),
        ("```py\nqqq\n\nzzz\n```\nafetr\n~~~\nstill qqq", ["afetr"]),
        ("    qqq zzz\n    - itme", ["itme"]),
        ("qq_zz qq.zz qqZz QQZZ qqz() --qqz a/qqz https://qqz.example me@qqz qqz2 {{qqz}}", []),
        pytest.param("~" * 1_000_000 + "`\nwrod", ["wrod"], id="a run that is no fence, read in linear time"),
        ("Привет 你好世界 नमस्ते", []),
    ],
)
def test_only_prose_in_a_dictionarys_script_is_judged(english, text, wrong):
    assert [word.text for word in misspelt(text, english, ())] == wrong


def test_a_dictionary_in_an_older_encoding_serves_beside_another(english, tmp_path, monkeypatch):
    (tmp_path / "ru_RU.aff").write_text("SET microsoft-cp1251\nTRY еи\n", "cp1251")
    (tmp_path / "ru_RU.dic").write_text("2\nмир\nпривет\n", "cp1251")
    monkeypatch.setenv("DICPATH", str(tmp_path))
    both = [*english, *dictionaries.opened([dictionaries.installed()["ru_RU"]])]
    assert [word.text for word in misspelt("привет hello превет helo", both, ())] == ["превет", "helo"]
    assert suggestions("превет", both) == ["привет"]


def test_the_systems_languages_choose_the_nearest_dictionaries():
    names = ["de_CH", "de_DE", "en_AU", "en_GB", "en_US"]
    assert dictionaries.for_languages(["en-Latn-GB", "en", "de-AT", "ja"], names) == ["en_GB", "de_DE"]


def marked(desk):
    return [mark.cursor.selectedText() for mark in desk.editor.extraSelections()]


def choose_at(desk, position, *labels):
    cursor = desk.editor.textCursor()
    cursor.setPosition(position)
    desk.editor.customContextMenuRequested.emit(desk.editor.cursorRect(cursor).center() + QPoint(1, 0))
    desk.wait(QApplication.activePopupWidget)
    top = menu = QApplication.activePopupWidget()
    for label in labels:
        (action,) = [each for each in menu.actions() if each.text() == label]
        menu = action.menu()
    action.trigger()
    top.close()


def test_words_are_marked_mended_and_learnt_and_no_file_shows_them(english, desk, user_home):
    desk.settings.set(LANGUAGES, "en_US")
    desk.open_chat.compose("🙂 I recieve Zorblatt unfinis")
    desk.wait(lambda: marked(desk) == ["recieve", "Zorblatt"])
    choose_at(desk, 7, "receive")
    assert desk.editor.text() == "🙂 I receive Zorblatt unfinis"
    choose_at(desk, 15, "Add to my words")
    desk.editor.set_text("Zorblatt wrnog.")
    desk.relaunch()
    desk.wait(lambda: marked(desk) == ["wrnog"])
    files = [path for top in (desk.home, user_home) for path in top.rglob("*") if path.is_file()]
    assert files and not any(b"zorblatt" in path.read_bytes().lower() for path in files)
    choose_at(desk, 2, "Remove from my words")
    desk.wait(lambda: marked(desk) == ["Zorblatt", "wrnog"])
    choose_at(desk, 2, "Check spelling in", "English (en_US)")
    desk.wait(lambda: not marked(desk))
