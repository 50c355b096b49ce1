"""A PDF as pages and a workbook as tables, through the real reader."""

import psutil
import pytest

from chatdesk.session.events import Citation
from chatdesk.ui.preview.table import Delimited
from tests.support.documents import pdf, xlsx

RENT = "The rent is 1450 EUR."


@pytest.fixture
def show(desk, tmp_path):
    """Attaches a file, and opens it at a passage."""

    def attach(name, content, passage=""):
        (path := tmp_path / name).write_bytes(content)
        desk.pane.sending.attach_files([path])
        chat, drafts = desk.open_chat.chat_id, desk.workspace.vault.drafts
        desk.wait(lambda: drafts.get(chat).attachments)
        (part,) = drafts.get(chat).attachments
        start = part.text.index(passage)
        desk.open_chat.show_attachment(chat, part, Citation(start=start, end=start + len(passage)))
        return desk.preview.attachment

    return attach


def rows(*lines):
    def cells(line):
        return "".join(f'<c t="inlineStr"><is><t>{cell}</t></is></c>' for cell in line)

    return "".join(f"<row>{cells(line)}</row>" for line in lines)


def test_a_passage_is_marked_in_sight_on_its_page_and_only_pages_near_it_are_drawn(desk, show):
    others = set(psutil.Process().children())
    pages = [f"Clause {number}" for number in range(60)]
    pages[41] = "Filler\n" * 38 + RENT
    view = show("lease.pdf", pdf(*pages), RENT)
    desk.wait(lambda: 42 in view.pages.drawn)
    (mark,) = view.pages.drawn[42].marks
    box = view.pages._box(42)
    assert 0 < box.y() + mark[1] * box.height() < view.pages.viewport().height()
    spot = int(box.x() + mark[0] * box.width()), int(box.y() + mark[1] * box.height())
    colour = view.pages.viewport().grab().toImage().pixelColor(*spot)
    assert colour.red() > colour.blue() + 80
    view.page_box.setValue(7)
    desk.wait(lambda: 7 in view.pages.drawn)
    assert (view.pages.page, view.pages.drawn[7].marks) == (7, [])
    assert set(view.pages.drawn) <= {6, 7, 8, 9, 10}
    desk.click("Close attachment")
    desk.wait(lambda: set(psutil.Process().children()) <= others)


def test_a_workbook_opens_on_the_sheet_and_row_of_a_passage(desk, show):
    book = xlsx(Notes=rows(["Nothing"]), Costs=rows(["Item", "EUR"], ["Water", "30"], ["Rent", "1450"], ["Gas", "9"]))
    view = show("home.xlsx", book, "| Rent | 1450 |")
    desk.wait(view.table.selectedIndexes)
    assert [index.data() for index in view.table.selectedIndexes()] == ["Rent", "1450"]
    assert view.sheet_box.isVisible() and view.sheet_box.currentText() == "Costs"
    view.sheet_box.setCurrentIndex(0)
    assert view.table.model().columnCount() == 1


def test_a_title_above_the_head_does_not_hide_the_separator():
    text = "Costs in 2026\r\nItem;EUR\r\nWater;30,5\r\nRent;1450\r\n"
    assert Delimited(text, int).cells(2) == ["Water", "30,5"]
