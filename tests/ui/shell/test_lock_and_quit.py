"""A disk that fails, quitting and Lock."""

import errno
import gc
import weakref

import pytest
from PySide6.QtWidgets import QApplication, QLabel, QTextEdit

from chatdesk.engine.engine import Engine
from chatdesk.session import fields
from chatdesk.session.events import STOPPED
from chatdesk.ui.shell.features import Features
from chatdesk.ui.shell.main_view import MainView
from chatdesk.ui.widgets.dialogs import tell
from chatdesk.vault.errors import VaultClosedError
from tests.support.scripted_server import Reply
from tests.support.vaults import FailingDisk, load, open_test_vault, texts


@pytest.fixture
def disk():
    return FailingDisk()


@pytest.fixture
def desk(scripted_server, launch, disk):
    yield launch(scripted_server.install, disk=disk)
    disk.fault = None


def saved_texts(desk, chat):
    with open_test_vault(desk.home) as vault:
        return texts(vault, chat)


def send_to_a_full_disk(desk, disk):
    chat = desk.send("First")
    disk.fill()
    desk.send("Precious", wait=False)
    desk.wait(lambda: "saving" in desk.notices.banners and not desk.workspace.engine.turns.busy())
    return chat


def test_a_full_disk_shows_a_banner_until_the_text_is_saved(desk, disk):
    chat = send_to_a_full_disk(desk, disk)
    assert "The disk is full" in desk.notices.banners["saving"].label.text()
    desk.wait(lambda: desk.texts()[-1] == "Precious")
    assert desk.editor.text() == ""
    disk.fault = None
    desk.click("Try now")
    desk.wait(lambda: "saving" not in desk.notices.banners)
    desk.quit()
    assert saved_texts(desk, chat).count("Precious") == 1


def test_quitting_asks_while_something_is_unsaved(desk, disk):
    chat = send_to_a_full_disk(desk, disk)
    desk.press("Ctrl+Q")
    assert desk.dialog().accessibleName() == "Some text is not saved"
    desk.click("Cancel", desk.dialog())
    assert desk.editor.isEnabled()
    desk.window.close()
    question = desk.dialog()
    disk.fault = None
    desk.click("Try again", question)
    desk.wait(lambda: not desk.window.isVisible())
    assert "Precious" in saved_texts(desk, chat)


def test_an_unsaved_draft_counts_and_can_be_given_up(desk, disk):
    disk.fill()
    desk.type("only a draft")
    desk.window.close()
    desk.click("Quit anyway", desk.dialog())
    desk.wait(lambda: not desk.window.isVisible())


def test_quitting_in_mid_reply_asks_and_keeps_every_word(desk, scripted_server):
    scripted_server.queue(Reply("One two three", pause_after=1))
    chat = desk.send("Count", wait=False)
    desk.wait(lambda: any(reply.text for reply in desk.workspace.engine.turns.live(chat)))
    desk.send("Queued", wait=False)
    desk.window.close()
    desk.click("Quit", desk.dialog())
    desk.wait(lambda: not desk.window.isVisible())
    desk.dispose()
    desk.open_window()
    reply = load(desk.vault, chat).messages[-1]
    assert (reply.text.strip(), reply.ending) == ("One", STOPPED)
    desk.wait(lambda: desk.editor.text() == "Queued")


def test_lock_takes_all_text_out_of_the_window_and_closes_the_vault(desk):
    chat = desk.send("Marzipan recipe")
    desk.type("marzipan draft")
    dialog = tell(desk.workspace.window, "Marzipan", "Marzipan")
    desk.window.menus["chat"].aboutToShow.emit()
    vault, session = desk.vault, weakref.ref(desk.open_chat.session)
    desk.workspace.lock()
    assert not desk.pane.isVisible() and not dialog.isVisible()
    assert desk.window.windowTitle() == "chatdesk"
    del dialog

    def words():
        widgets = QApplication.allWidgets()
        found = [widget.text() for widget in widgets if isinstance(widget, QLabel)]
        return " ".join(found + [widget.toPlainText() for widget in widgets if isinstance(widget, QTextEdit)])

    desk.wait(lambda: desk.window.main_view is None and "marzipan" not in words().lower())
    with pytest.raises(VaultClosedError):
        vault.call(lambda store: None)
    gc.collect()
    assert session() is None
    desk.window.show_main_view(Engine(open_test_vault(desk.home)))
    desk.wait(lambda: desk.open_chat.chat_id == chat and desk.editor.text() == "marzipan draft")


def test_lock_with_unsaved_text_has_no_way_back_in(desk, disk):
    chat = send_to_a_full_disk(desk, disk)
    desk.workspace.lock()
    desk.dialog().reject()
    question = desk.dialog()
    assert not desk.pane.isVisible()
    disk.fault = None
    desk.click("Try again", question)
    desk.wait(lambda: desk.window.main_view is None)
    assert "Precious" in saved_texts(desk, chat)


def fail_after(monkeypatch, part):
    """Once: the test's own tidying closes it again."""

    def close():
        monkeypatch.undo()
        part.close()
        raise OSError(errno.EIO, "The drive has gone")

    monkeypatch.setattr(part, "close", close)


@pytest.mark.parametrize("part", ["service", "loop", "models"])
def test_a_failure_in_closing_is_shown_before_the_window_goes(desk, part):
    vault = desk.vault
    with pytest.MonkeyPatch.context() as monkeypatch:
        fail_after(monkeypatch, getattr(desk.workspace.engine._parts, part))
        desk.window.close()
        desk.wait(lambda: desk.dialogs() or not desk.window.isVisible())
    assert desk.window.isVisible() and "The drive has gone" in desk.dialog().text.text()
    with pytest.raises(VaultClosedError):
        vault.call(lambda store: None)
    desk.click("OK", desk.dialog())
    desk.wait(lambda: not desk.window.isVisible())


def test_a_last_write_that_fails_is_shown_and_does_not_hold_up_the_lock(desk, disk):
    chat, vault = desk.send("Hello"), desk.vault

    def write(store):
        disk.fill()
        store.sessions.commit(chat, [fields.PINNED.to(True)])

    desk.workspace.closing.connect(lambda: vault.submit(write))
    desk.workspace.lock()
    desk.wait(lambda: desk.window.main_view is None)
    assert ["The disk is full" in dialog.text.text() for dialog in desk.dialogs()] == [True]


def test_reopen_closes_the_vault_and_shows_the_next(desk):
    chat, before = desk.send("Hello"), desk.vault
    desk.workspace.reopen(lambda: Engine(open_test_vault(desk.home)))
    desk.wait(lambda: desk.window.main_view and desk.vault is not before and desk.open_chat.chat_id == chat)


def test_a_quit_that_is_called_off_during_the_launch_leaves_a_whole_window(desk):
    vault = desk.workspace.vault
    view = MainView(vault, vault.findChild(Features), desk.theme, desk.settings, [], desk.window)
    view.setEnabled(False)
    tries = []
    view._settling.timeout.connect(lambda: tries.append(True))
    view.workspace.features_needed.emit()
    desk.wait(lambda: tries)
    assert "app.lock" not in view.workspace.actions
    view.setEnabled(True)
    desk.wait(lambda: view.is_settled)
    assert "app.lock" in view.workspace.actions
