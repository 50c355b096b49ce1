import html
import re
import socket
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from PIL import Image
from PySide6.QtGui import QDesktopServices
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit

from chatdesk.diagrams.drawing import has_mermaid
from chatdesk.ui.preview.table import Delimited
from tests.support.scripted_server import Reply
from tests.support.sidebar import LEFT, PLAIN
from tests.support.window import pick_in

PAGE = '<title>Timer</title><h1 class="a">Héllo</h1>'


@pytest.fixture
def made(desk, scripted_server):
    """Has the model reply with a code block, and opens that from the list of files."""

    def make(language, code, prompt="Make it"):
        scripted_server.queue(Reply(f"Here:\n\n```{language}\n{code}\n```"))
        desk.send(prompt)
        desk.open_chat.show_panel("overview")
        files = desk.preview.overview.files
        desk.wait(lambda: files.rows and files.rows[0].thing.code == code)
        QTest.mouseClick(files.viewport(), LEFT, PLAIN, files.box_of(0).center())
        return desk.preview.attachment

    return make


def save(desk, folder):
    desk.click("Save…", desk.preview)
    path = folder / desk.dialog().findChild(QLineEdit, "fileNameEdit").text()
    pick_in(desk.dialog(), path)
    desk.wait(path.exists)
    return path


def fetch(address, path=None, host=None):
    parts = urlsplit(address)
    connection = HTTPConnection(parts.netloc, timeout=10)
    try:
        connection.request("GET", path or parts.path, headers={"Host": host or parts.netloc})
        answer = connection.getresponse()
        return answer.status, answer.headers, answer.read().decode()
    finally:
        connection.close()


def is_listening(address):
    with socket.socket() as caller:
        return caller.connect_ex(("127.0.0.1", urlsplit(address).port)) == 0


@pytest.mark.skipif(not has_mermaid(), reason="merman is not built for this system")
def test_a_diagram_is_zoomed_and_saved_as_a_picture_or_as_its_source(desk, made, tmp_path):
    view = made("mermaid", "flowchart LR\n Order --> Pack --> Ship")
    desk.wait(lambda: view.picture.decoded)
    before = view.picture.whole_size().width()
    desk.click("Zoom in", view)
    assert view.picture.whole_size().width() > before
    with Image.open(save(desk, tmp_path)) as saved:
        assert saved.width > before
    view.faces.setCurrentIndex(1)
    assert save(desk, tmp_path).read_text() == "flowchart LR\n Order --> Pack --> Ship\n"


def test_a_document_opens_by_itself_follows_its_next_version_and_goes_when_erased(desk, scripted_server):
    for day, steps in (("Friday", "- A step\n" * 12), ("Monday", "")):
        scripted_server.queue(Reply(f"```markdown\n# Plan\n\nShip on **{day}**.\n{steps}```"))
        chat = desk.send("Write a plan")
        desk.wait(lambda day=day: desk.preview.attachment and day in desk.preview.attachment.part.text)
    view = desk.preview.attachment
    assert view.name.text() == "Plan"
    (shown,) = view.document.canvas.widgets()
    assert ("Ship on Monday." in shown.accessibleName(), shown.buttons) == (True, [])
    first, last = (desk.open_chat.session.messages[place].id for place in (1, 3))
    desk.vault.call(lambda store: store.sessions.erase(chat, [first]))
    desk.settle()
    assert view.isVisible()
    desk.vault.call(lambda store: store.sessions.erase(chat, [last]))
    desk.wait(lambda: desk.preview.overview.isVisible() and not desk.preview.overview.files.rows)


def test_a_snippet_leaves_the_panel_alone(desk, scripted_server):
    rows = "1,2\n" * 12
    scripted_server.queue(Reply(f"```csv\n{rows}```\n\n```html\n<h1>Hello</h1>\n```"))
    desk.send("Write a table and a heading")
    desk.wait(lambda: desk.preview.attachment)
    assert desk.preview.attachment.made.language == "csv"


def test_csv_is_a_table_whose_cells_are_copied_as_cells(desk, made, tmp_path):
    view = made("csv", 'City,People\n"Lisbon, PT",545000\n<b>Porto</b>,232000')
    model = view.table.model()
    desk.wait(model.rowCount)
    assert [model.index(row, 0).data() for row in (0, 1)] == ["Lisbon, PT", "<b>Porto</b>"]
    view.table.setFocus()
    view.table.selectAll()
    desk.press("Ctrl+C")
    assert QApplication.clipboard().text() == "Lisbon, PT\t545000\n<b>Porto</b>\t232000"
    assert save(desk, tmp_path).name == "table.csv"


def test_copied_cells_are_marked_so_that_a_spreadsheet_neither_runs_nor_rounds_them(desk, made):
    view = made("csv", "a,b,c,d\n=1+1,007,12,<b>")
    desk.wait(view.table.model().rowCount)
    view.table.setFocus()
    view.table.selectAll()
    desk.activate()
    desk.workspace.actions["edit.copy"].run()
    cells = re.findall(r"<td([^>]*)>(.*?)</td>", QApplication.clipboard().mimeData().html())
    marked = [(text, "sdnum" in marks) for marks, text in cells]
    assert marked == [("=1+1", True), ("007", True), ("12", False), ("&lt;b&gt;", False)]


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("a;b\r\n1,5;2\r\n", [["a", "b"], ["1,5", "2"]]),
        ('a,b\n\n"x\ny",2,3\nz', [["a", "b", ""], ["x\ny", "2", "3"], ["z", "", ""]]),
        ("a\tb\n\t2", [["a", "b"], ["", "2"]]),
    ],
)
def test_rows_of_other_shapes(text, rows):
    table = Delimited(text, int)
    assert [table.cells(row) for row in range(len(table))] == rows


def test_long_code_is_coloured_as_it_comes_into_view_and_the_outline_has_no_markup(desk, made):
    view = made("python", "\n".join(f"x = ['😀', {number}]" for number in range(300)), "## Make `a` **list**")
    editor = view.text.editor
    editor.verticalScrollBar().setValue(299)
    last = editor.document().lastBlock()
    desk.wait(lambda: last.layout().formats())
    assert (last.layout().formats()[-1].start, last.layout().formats()[-1].length) == (11, 3)
    outline = desk.preview.overview.outline
    assert [outline.text_of(row) for row in outline.rows] == ["Make a list"]


def test_a_page_is_served_once_to_its_own_address_and_never_after_lock(desk, made, monkeypatch):
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: opened.append(url.toString()) or True)
    made("html", PAGE)
    desk.click("Open in browser")
    desk.wait(lambda: opened)
    assert opened[0].startswith("http://127.0.0.1:")
    assert (fetch(opened[0], path="/")[0], fetch(opened[0], host="other.test")[0]) == (404, 404)
    status, headers, body = fetch(opened[0])
    assert (status, headers["Cache-Control"], f'srcdoc="{html.escape(PAGE)}"' in body) == (200, "no-store", True)
    assert headers["Content-Security-Policy"].startswith("default-src 'none';")
    desk.wait(lambda: not is_listening(opened[0]))
    desk.click("Open in browser")
    desk.wait(lambda: len(opened) == 2)
    assert is_listening(opened[1])
    desk.dispose()
    desk.wait(lambda: not is_listening(opened[1]))
