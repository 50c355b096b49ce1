"""Copying with its formatting, a listing's Copy, and a long prompt's fold."""

import pytest
from PySide6.QtGui import QGuiApplication, QTextDocument, QTextTable

from chatdesk.ui.transcript.input.copying import copy_markdown
from tests.support.transcripts import chat_of

TABLE = "Some **bold** words.\n\n| Fruit | Price |\n| - | -: |\n| `a|b` | 12 |\n| Pear | 34 |"


def pasted_cells():
    document = QTextDocument()
    document.setHtml(QGuiApplication.clipboard().mimeData().html())
    (table,) = [frame for frame in document.rootFrame().childFrames() if isinstance(frame, QTextTable)]
    return [
        [table.cellAt(row, column).firstCursorPosition().block().text() for column in range(table.columns())]
        for row in range(table.rows())
    ]


def test_a_message_pastes_formatted_and_as_markdown(reader):
    reader.show(chat_of("Hi", TABLE))
    reader.choose("m1", "Copy message")
    content = QGuiApplication.clipboard().mimeData()
    assert content.text() == TABLE and "<strong>bold</strong>" in content.html()
    assert pasted_cells() == [["Fruit", "Price"], ["a|b", "12"], ["Pear", "34"]]


def test_a_selection_pastes_as_cells_and_one_cell_as_words(reader):
    reader.show(chat_of("Hi", TABLE))
    reader.drag(reader.at("a|b"), reader.at("34", end=True))
    assert reader.copied() == "a|b\t12\nPear\t34"
    assert pasted_cells() == [["a|b", "12"], ["Pear", "34"]]
    reader.drag(reader.at("Fruit"), reader.at("Fruit", end=True))
    assert reader.copied() == "Fruit" and "<table" not in QGuiApplication.clipboard().mimeData().html()


def test_copy_stays_in_view_while_its_listing_does(reader):
    code = "\n".join(f"line {number}" for number in range(70))
    reader.show(chat_of("Hi", f"```\n{code}\n```\n\n" + "After.\n\n" * 40))
    reader.wheel(-9000)
    reader.settle()
    for _ in range(36):
        reader.wheel(37)
        reader.settle()
        buttons = [button for widget in reader.canvas.widgets() for button in widget.buttons]
        middles = [b.mapTo(reader.canvas, b.rect().center()).y() for b in buttons if b.accessibleName() == "Copy code"]
        assert any(y >= 0 for y in middles)
    reader.press("m1", "Copy code")
    assert QGuiApplication.clipboard().text() == code
    reader.wheel(9000)
    reader.settle()
    assert reader.button("m1", "Copy code") is None


def test_a_long_prompt_folds_and_is_still_copied_whole(reader):
    prompt = "\n".join(f"Line {number}." for number in range(200))
    reader.show(chat_of(prompt, "Yes."))
    assert "Line 9." in reader.said()[0] and "Line 10." not in reader.said()[0]
    reader.click(reader.at("Line 3."))
    assert reader.copied() == prompt
    reader.press("m0", "Show all")
    reader.settle()
    assert "Line 199." in reader.said()[0] and reader.at("Line 0.")
    reader.wheel(90_000)
    reader.settle()
    reader.press("m0", "Show less")
    reader.settle()
    assert reader.at("Line 9.") and reader.at("Yes.")


@pytest.mark.parametrize(("text", "is_marked"), [("Try this:\n\n=1+1", True), ("=1+1\n", False)])
def test_a_formula_is_copied_as_one_only_when_it_is_alone(qapp, text, is_marked):
    copy_markdown(text)
    assert ("sdnum" in QGuiApplication.clipboard().mimeData().html()) == is_marked
