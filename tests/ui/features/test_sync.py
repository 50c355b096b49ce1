import shutil

import pytest
from PySide6.QtWidgets import QAbstractButton, QFileDialog

from chatdesk.jobs import finish
from chatdesk.vault.folders import Folders
from chatdesk.vault.keys.passphrases import new_recovery_code
from chatdesk.vault.sync import moves
from chatdesk.vault.sync.places import vault_in
from tests.support._systems import IS_WINDOWS
from tests.support.vaults import add_turns, load, open_test_vault
from tests.support.window import pick_in

CODE = new_recovery_code()


@pytest.fixture
def shared(tmp_path):
    (tmp_path / "Sync").mkdir()
    return tmp_path / "Sync"


def share(home, shared, *turns):
    with open_test_vault(home) as service:
        add_turns(service, "theirs", *turns)
        service.call(lambda store: store.unlock_methods.set_recovery_code(CODE))
        service.call(lambda store: finish(moves.move(store, vault_in(service.folders, shared))))


def choose(desk, button, folder):
    desk.click(button)
    desk.wait(lambda: isinstance(desk.dialog(), QFileDialog))
    pick_in(desk.dialog(), folder)


def press(desk, button):
    desk.wait(lambda: button in [each.text() for each in desk.dialog().findChildren(QAbstractButton)])
    desk.click(button, desk.dialog())


def wait_for_vault(desk, folder):
    desk.wait(lambda: desk.window.main_view and desk.window.main_view.is_settled and desk.vault.folders.vault == folder)


def test_moving_makes_a_recovery_code_and_leaving_brings_the_chats_back(desk, shared, vault_home):
    desk.send("Hello")
    desk.type("unsent")
    desk.workspace.open_settings("sync")
    choose(desk, "Move…", shared)
    press(desk, "Continue")
    press(desk, "I've written it down")
    wait_for_vault(desk, shared)
    desk.wait(lambda: desk.texts() == ["Hello", "You said: Hello"] and desk.editor.toPlainText() == "unsent")
    assert f"Your chats are now kept in {shared}" in desk.labels()
    desk.send("In the folder")
    desk.workspace.open_settings("sync")
    desk.click("Stop syncing…")
    press(desk, "Stop syncing")
    wait_for_vault(desk, vault_home / "vault")
    desk.wait(lambda: len(desk.texts()) == 4)


def test_joining_from_the_first_launch_page(launch, shared, tmp_path):
    share(tmp_path / "other", shared, "From the other computer")
    desk = launch()
    choose(desk, "Join synced chats", shared)
    for typed in ("wrong", CODE):
        desk.wait(lambda: desk.dialog().accessibleName() == "Join synced chats")
        desk.dialog().focusWidget().setText(typed)
        press(desk, "Join")
        if typed == "wrong":
            desk.wait(lambda: "passphrase is wrong" in desk.dialog().error.text())
    wait_for_vault(desk, shared)
    desk.wait(lambda: desk.texts() == ["From the other computer"])


def test_what_arrives_leaves_the_draft_and_the_place_alone(launch, shared, vault_home, tmp_path):
    share(vault_home, shared, *(f"message {number}\n\n" * 5 for number in range(60)))
    shutil.copytree(vault_home, tmp_path / "laptop")
    desk = launch()
    desk.open("theirs")
    desk.type("half a thought")
    desk.editor.selectAll()
    desk.transcript.land_on(load(desk.vault, "theirs").messages[10].id)
    desk.settle()
    place = desk.transcript.place()
    with open_test_vault(tmp_path / "laptop") as laptop:
        add_turns(laptop, "theirs", "From the laptop")
    desk.wait(lambda: desk.texts()[-1] == "From the laptop")
    desk.settle()
    assert desk.editor.textCursor().selectedText() == "half a thought"
    assert desk.transcript.place() == place


# On Windows, a thread of watchdog fails if the folder goes just as the watch begins. The watcher then goes on.
@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning" if IS_WINDOWS else "error")
def test_a_folder_that_goes_is_named_and_not_made_again(launch, shared, vault_home, tmp_path):
    share(vault_home, shared, "Hello")
    desk = launch()
    shared.rename(tmp_path / "unplugged")
    desk.wait(lambda: any(f"{shared}, is missing" in label for label in desk.labels()))
    desk.vault.submit(lambda store: store.sessions.rename("theirs", "Renamed meanwhile"))
    desk.wait(lambda: desk.vault.save_error)
    desk.settle()
    assert sum("is missing" in label for label in desk.labels()) == 1
    assert not shared.exists() and not Folders.find(vault_home).usual_vault.exists()
    (tmp_path / "unplugged").rename(shared)
    desk.wait(lambda: not any("is missing" in label for label in desk.labels()))
