"""Attachments, from the clipboard or a file to the request."""

import random

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QImage
from PySide6.QtTest import QSignalSpy, QTest
from PySide6.QtWidgets import QApplication, QLineEdit, QScrollArea

from chatdesk.chat.attachments import MAX_ATTACHMENTS, AttachmentError
from chatdesk.providers.base import ModelInfo
from chatdesk.ui.composer.editor import HUGE_PASTE
from chatdesk.ui.composer.pictures import attachment_from_file
from tests.support.scripted_server import text_of


@pytest.fixture
def note(tmp_path):
    path = tmp_path / "marzipan.txt"
    path.write_text("Almonds and sugar", encoding="utf-16")
    return path


def picture(width=40, height=30):
    image = QImage(width, height, QImage.Format.Format_RGB32)
    image.fill(Qt.GlobalColor.red)
    return image


def attached(desk):
    return [chip.part.name for chip in desk.composer.chips.chips if chip.part]


def blobs(desk):
    desk.settle()
    return list(desk.vault.folders.blobs.rglob("*.blob"))


def drop(widget, *paths):
    mime = QMimeData()
    mime.setUrls([QUrl.fromLocalFile(path) for path in paths])
    details = Qt.DropAction.CopyAction, mime, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    QApplication.sendEvent(widget, QDragEnterEvent(QPointF(9, 9), *details))
    QApplication.sendEvent(widget, QDropEvent(QPointF(9, 9), *details))


def test_a_dropped_file_is_sealed_and_sent_even_if_enter_comes_first(desk, scripted_server, note):
    drop(desk.editor.viewport(), note)
    desk.send("Summarise")
    assert "Almonds and sugar" in text_of(scripted_server.chats[-1]["messages"][-1])
    (part,) = desk.navigator.session.messages[0].attachments
    assert desk.vault.call(lambda store: store.blobs.get(desk.navigator.chat_id, part.blob)) == note.read_bytes()
    assert note.read_bytes() not in blobs(desk)[0].read_bytes()
    assert attached(desk) == []


def test_the_button_attaches_and_the_chip_opens_the_preview(desk, note):
    desk.click("Attach files")
    chooser = desk.dialog()
    chooser.findChild(QLineEdit, "fileNameEdit").setText(str(note))
    chooser.accept()
    desk.wait(lambda: attached(desk) == [note.name])
    asked = QSignalSpy(desk.navigator.attachment_requested)
    desk.click(note.name, desk.composer)
    assert asked.count() == 1


def test_an_attachment_stays_in_its_draft_and_leaves_the_disk_when_removed(desk, note):
    drop(desk.window.desk, note)
    desk.wait(lambda: attached(desk))
    desk.relaunch()
    desk.wait(lambda: attached(desk) == [note.name])
    QTest.keyClick(desk.composer.chips.chips[0], Qt.Key.Key_Delete)
    assert (attached(desk), blobs(desk)) == ([], [])


def test_a_file_goes_to_the_chat_that_it_was_given_to(desk, note):
    chat = desk.send("Hello")
    drop(desk.composer, note)
    desk.navigator.new_chat()
    desk.wait(lambda: desk.workspace.drafts.has(chat))
    assert attached(desk) == []
    desk.open(chat)
    assert attached(desk) == [note.name]


def test_a_huge_paste_becomes_an_attachment_unless_the_user_objects(desk):
    text = "a line\n" * (HUGE_PASTE // 6)
    QApplication.clipboard().setText(text)
    desk.press("Ctrl+V")
    desk.wait(lambda: attached(desk) == ["Pasted text.txt"])
    assert desk.editor.text() == ""
    desk.click("Paste as text")
    assert (desk.editor.text(), attached(desk)) == (text, [])


def test_a_pasted_image_gets_a_thumbnail_and_reaches_the_model(desk, scripted_server):
    QApplication.clipboard().setImage(picture())
    desk.press("Ctrl+V")
    desk.wait(lambda: attached(desk) and not desk.composer.chips.chips[0].thumbnail.isNull())
    desk.send("What is it?")
    assert "data:image/png;base64," in str(scripted_server.chats[-1]["messages"][-1])


def test_an_image_for_a_text_only_model_is_explained_before_sending(desk, scripted_server, monkeypatch):
    monkeypatch.setattr(desk.workspace.models, "known", lambda ref: ModelInfo(ref.name, sees_images=False))
    desk.editor.image_given.emit(picture())
    desk.wait(lambda: "reads only text" in desk.composer.problem)
    desk.send("What is it?", wait=False)
    desk.settle()
    assert (desk.editor.text(), scripted_server.chats) == ("What is it?", [])
    desk.click("Remove Pasted image.png")
    assert desk.composer.problem == ""


def test_a_bad_file_is_explained_and_holds_back_a_waiting_send(desk, note, tmp_path):
    drop(desk.composer, tmp_path / "gone.txt", note)
    desk.send("Compare these", wait=False)
    desk.wait(lambda: attached(desk) == [note.name])
    assert "“gone.txt” cannot be read" in desk.composer.problem
    assert desk.editor.text() == "Compare these"


def test_too_many_files_are_refused(desk, note):
    drop(desk.composer, *[note] * (MAX_ATTACHMENTS + 5))
    desk.wait(lambda: len(attached(desk)) == MAX_ATTACHMENTS)
    assert f"up to {MAX_ATTACHMENTS} files" in desk.composer.problem
    assert desk.window.width() == 1280


def test_pictures_are_kept_converted_or_shrunk_as_models_need(qapp, tmp_path):
    picture().save(str(small := tmp_path / "small.png"))
    assert attachment_from_file(small).content == small.read_bytes()
    picture().save(str(bitmap := tmp_path / "old.bmp"))
    assert attachment_from_file(bitmap).part.media_type == "image/png"
    noise = random.Random(1).randbytes(1200 * 1200 * 3)
    QImage(noise, 1200, 1200, QImage.Format.Format_RGB888).save(str(heavy := tmp_path / "heavy.png"))
    assert attachment_from_file(heavy).part.size < 3_700_000 < heavy.stat().st_size
    picture(9000, 9).save(str(wide := tmp_path / "wide.png"))
    assert QImage.fromData(attachment_from_file(wide).content).width() == 2560


@pytest.mark.qt_log_ignore("libpng")
def test_a_damaged_picture_is_refused(qapp, tmp_path):
    (path := tmp_path / "torn.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(40))
    with pytest.raises(AttachmentError, match="damaged"):
        attachment_from_file(path)


def test_the_newest_chip_and_the_one_with_the_keyboard_are_in_sight(desk, tmp_path):
    def is_in_sight(chip):
        return chip.visibleRegion().boundingRect() == chip.rect()

    paths = [tmp_path / f"{number}.txt" for number in range(8)]
    for path in paths:
        path.write_text(path.name)
    drop(desk.editor.viewport(), *paths)
    desk.wait(lambda: len(attached(desk)) == len(paths))
    first, *_, last = desk.composer.chips.chips
    desk.wait(lambda: is_in_sight(last) and not is_in_sight(first))
    desk.composer.chips.findChild(QScrollArea).ensureWidgetVisible(first)
    desk.press("Shift+Tab")
    assert desk.focused() is last and is_in_sight(last)
