"""Documents and folders in the message box."""

import threading

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from chatdesk.errors import CancelledByUserError
from chatdesk.jobs import Progress
from chatdesk.providers.base import ModelInfo
from chatdesk.ui.composer import attaching
from tests.support.documents import docx, paragraph, scan
from tests.support.parts import require_program
from tests.support.scripted_server import text_of
from tests.support.window import pick_in


def attached(desk):
    return [chip.part.name for chip in desk.composer.chips.chips if chip.part]


def letter(folder):
    (path := folder / "letter.docx").write_bytes(docx(paragraph("Dear Ana") + "<p><r><pic/></r></p>"))
    return path


def test_what_is_left_out_is_named_while_the_file_is_attached(desk, tmp_path):
    desk.window.main_view.open_files([letter(tmp_path)])
    desk.wait(lambda: attached(desk))
    assert desk.composer.problem == "“letter.docx”: Pictures (1) are not included."
    QTest.keyClick(desk.composer.chips.chips[0], Qt.Key.Key_Delete)
    assert desk.composer.problem == ""


def test_it_is_named_even_if_enter_came_first(desk, tmp_path, scripted_server):
    desk.editor.files_given.emit([letter(tmp_path)])
    desk.send("Summarise")
    assert "Dear Ana" in text_of(scripted_server.chats[-1]["messages"][-1])
    assert "Pictures (1)" in desk.composer.problem
    desk.send("Thanks")
    assert desk.composer.problem == ""


def test_a_folder_is_chosen_or_dropped_on_the_window(desk, tmp_path):
    (folder := tmp_path / "letters").mkdir()
    letter(folder)
    desk.window.main_view.pane.sending.choose_folder()
    pick_in(desk.dialog(), folder)
    desk.window.main_view.open_files([folder])
    desk.wait(lambda: attached(desk) == ["letters"] * 2)


def test_progress_is_shown_and_removing_the_file_stops_the_reading(desk, tmp_path, monkeypatch):
    stopped = threading.Event()

    def read(path, on_progress):
        try:
            while not stopped.wait(0.01):
                on_progress(Progress(1, 4))
        except CancelledByUserError:
            stopped.set()
            raise

    monkeypatch.setattr(attaching, "read_attachment", read)
    desk.editor.files_given.emit([tmp_path / "long.pdf"])
    desk.wait(lambda: desk.composer.chips.chips[0].detail.text() == "Reading… 25%")
    desk.click("Remove long.pdf")
    desk.wait(stopped.is_set)
    assert desk.composer.problem == ""


def test_a_scan_goes_as_its_words_to_a_model_that_cannot_see(desk, scripted_server, tmp_path, monkeypatch):
    require_program("tesseract")
    monkeypatch.setattr(
        desk.workspace.engine._parts.models, "known", lambda ref: ModelInfo(ref.name, sees_images=False)
    )
    scan("Total due 932 dollars").save(tmp_path / "bill.jpg")
    desk.window.main_view.open_files([tmp_path / "bill.jpg"])
    desk.wait(lambda: attached(desk))
    assert desk.composer.problem.startswith("“bill.jpg”: OCR read this picture")
    desk.send("How much?")
    sent = scripted_server.chats[-1]["messages"][-1]
    assert "932 dollars" in text_of(sent) and "base64" not in str(sent)


@pytest.mark.parametrize("name", ["bill.pdf", "bill.jpg"])
def test_so_does_one_that_was_attached_before_that_model_was_chosen(desk, scripted_server, tmp_path, monkeypatch, name):
    require_program("tesseract")
    scan("Total due 932 dollars").save(tmp_path / name, resolution=100)
    desk.window.main_view.open_files([tmp_path / name, letter(tmp_path)])
    desk.wait(lambda: len(attached(desk)) == 2)
    names = attached(desk)
    monkeypatch.setattr(
        desk.workspace.engine._parts.models, "known", lambda ref: ModelInfo(ref.name, sees_images=False)
    )
    desk.send("How much?", wait=False)
    assert "reads only text" not in desk.composer.problem
    desk.wait(lambda: len(desk.texts()) == 2)
    sent = scripted_server.chats[-1]["messages"][-1]
    assert "932 dollars" in text_of(sent) and "base64" not in str(sent)
    parts = desk.open_chat.session.messages[0].attachments
    assert [part.name for part in parts] == names
    assert desk.workspace.engine.chats.read_attachment(desk.open_chat.chat_id, parts[0].blob)
