"""Editing a reply, and the files of a prompt that is edited."""

from PySide6.QtGui import QImage

from chatdesk.engine.unsent import Draft
from chatdesk.ui.features.branches.message_editor import MessageEditor
from chatdesk.ui.shell.main_view import MainView
from chatdesk.ui.widgets.fold import Fold
from tests.support.vaults import load


def edit(desk, place):
    desk.transcript.edit_requested.emit(desk.open_chat.session.messages[place].id)
    return desk.transcript.findChild(MessageEditor)


def names(editor):
    return [chip.part.name for chip in editor.chips.chips if chip.part]


def has_blob(desk, chat, part):
    return desk.vault.call(lambda store: store.blobs.has(chat, part.blob))


def send_with_file(desk, tmp_path):
    for name in ("old", "new"):
        (tmp_path / f"{name}.txt").write_text(f"The {name} figures")
    desk.pane.sending.attach_files([tmp_path / "old.txt"])
    return desk.send("Read this")


def test_an_edited_reply_is_a_version_that_the_model_is_sent_and_costs_nothing(desk, scripted_server):
    chat = desk.send("Hello")
    original = desk.open_chat.session.messages[1]
    edit(desk, 1).box.set_text("Good morning")
    desk.relaunch()
    desk.click("Save")
    desk.wait(lambda: desk.texts() == ["Hello", "Good morning"])
    session = load(desk.vault, chat)
    reply = session.messages[1]
    assert reply.edited and reply.usage is None and len(scripted_server.chats) == 1
    assert list(session.tree.siblings(reply)) == [original, reply]
    desk.send("And then?")
    assert "Good morning" in str(scripted_server.chats[-1]) and "You said" not in str(scripted_server.chats[-1])


def test_a_half_done_edit_and_the_branches_show_when_the_chat_is_read_before_the_first_frame(desk, monkeypatch):
    desk.send("Hello")
    edit(desk, 1).box.set_text("Good evening")
    desk.click("Save")
    desk.wait(lambda: desk.texts() == ["Hello", "Good evening"] and not desk.transcript.findChild(MessageEditor))
    edit(desk, 1).box.set_text("Good morning")
    monkeypatch.setattr(MainView, "note_frame", lambda _: None)  # As for a window that opens behind another.
    desk.relaunch()
    desk.settle()
    assert [editor.box.text() for editor in desk.transcript.findChildren(MessageEditor)] == ["Good morning"]
    assert desk.preview.findChild(Fold).isVisibleTo(desk.preview)


def test_the_end_of_a_long_replys_editor_is_in_view_in_a_low_window(desk):
    desk.window.resize(520, 480)
    desk.send("A line\n\n" * 30)
    editor, canvas = edit(desk, 1), desk.transcript.canvas
    desk.wait(lambda: editor.box.verticalScrollBar().maximum())
    desk.settle()
    assert canvas.rect().contains(editor.send.mapTo(canvas, editor.send.rect().bottomRight()))


def test_a_reply_takes_no_files_and_is_not_saved_empty_or_unchanged(desk):
    chat = desk.send("Hello")
    editor = edit(desk, 1)
    editor.box.image_given.emit(QImage(4, 4, QImage.Format.Format_RGB32))
    assert "message of your own" in editor.problem.text()
    editor.box.set_text(" ")
    assert not editor.send.isEnabled()
    editor.box.set_text("You said: Hello")
    desk.press("Return")
    desk.settle()
    assert len(load(desk.vault, chat).tree.by_id) == 2 and not desk.workspace.vault.drafts.edits(chat)


def test_an_edit_swaps_files_through_a_relaunch_and_the_original_keeps_its_own(desk, tmp_path, scripted_server):
    chat = send_with_file(desk, tmp_path)
    (old,) = desk.open_chat.session.messages[0].attachments
    editor = edit(desk, 0)
    editor.box.files_given.emit([tmp_path / "new.txt"])
    desk.wait(lambda: names(editor) == ["old.txt", "new.txt"])
    desk.click("Remove old.txt")
    desk.relaunch()
    editor = desk.transcript.findChild(MessageEditor)
    assert names(editor) == ["new.txt"]
    editor.send.click()
    desk.wait(lambda: len(scripted_server.chats) == 2 and not desk.workspace.engine.turns.busy())
    desk.settle()
    assert "The new figures" in str(scripted_server.chats[-1]) and "The old" not in str(scripted_server.chats[-1])
    (new,) = load(desk.vault, chat).messages[0].attachments
    assert has_blob(desk, chat, old) and has_blob(desk, chat, new)


def test_a_cancelled_edit_leaves_no_file_behind_unless_the_draft_has_it(desk, tmp_path):
    chat = send_with_file(desk, tmp_path)
    editor = edit(desk, 0)
    editor.box.files_given.emit([tmp_path / "new.txt", tmp_path / "old.txt", tmp_path / "missing.txt"])
    desk.wait(lambda: len(names(editor)) == 3 and "missing.txt" in editor.problem.text())
    parts = [chip.part for chip in editor.chips.chips]
    desk.workspace.vault.drafts.set(chat, Draft("", (parts[2],)))
    desk.press("Escape")
    desk.settle()
    assert [has_blob(desk, chat, part) for part in parts] == [True, False, True]
