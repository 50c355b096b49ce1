import os
import shutil
import threading

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDialog, QPushButton

from chatdesk.engine.opening import Unlocker
from chatdesk.ui.startup import unlock_page as gate_module
from chatdesk.ui.startup.last_resorts import LastResorts
from chatdesk.ui.startup.unlock_page import UnlockPage
from chatdesk.vault import errors
from chatdesk.vault.folders import Folders
from chatdesk.vault.keys.passphrases import new_recovery_code
from chatdesk.vault.opening import open_vault
from tests.support.damage import back_up, snapshot
from tests.support.vaults import CHEAP, PASSPHRASE, MemoryKeychain, add_turns, open_test_vault, texts
from tests.support.window import pick_in

CODE = new_recovery_code()


class Door:
    def __init__(self, qtbot, theme, home):
        self.qtbot, self.theme, self.folders = qtbot, theme, Folders.find(home)
        self.keychain, self.vaults = MemoryKeychain(), []

    def fill(self, *, passphrase=True, code=True):
        with open_vault(self.folders, keychain=self.keychain) as service:
            add_turns(service, "trip", "Which tram?")
            unlock_methods = service.call(lambda store: store.unlock_methods)
            if passphrase:
                unlock_methods.set_passphrase(PASSPHRASE, CHEAP)
            if code:
                unlock_methods.set_recovery_code(CODE)
        return unlock_methods

    def knock(self, locked=False):
        self.gate = UnlockPage(self.folders, self.theme, locked, unlocker=Unlocker(self.keychain))
        self.qtbot.addWidget(self.gate)
        self.gate.opened.connect(lambda engine: self.vaults.append(engine._service))
        self.gate.show()
        self.gate.start()

    def wait(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=30_000)

    def page(self, title):
        self.wait(lambda: self.gate.page and title in self.gate.page.title.text() and self.gate.page.isEnabled())
        self.wait(self.gate.page.isVisible)
        return self.gate.page

    def type(self, field, text):
        QTest.keyClicks(field, text)
        QTest.keyClick(field, Qt.Key.Key_Return)

    def choose(self, page, passphrase):
        self.type(page.fields.first, passphrase)
        self.type(page.fields.again, passphrase)

    def dialog(self, title):
        def found():
            return [
                each
                for each in self.gate.findChildren(QDialog)
                if each.isVisible() and title in (each.accessibleName() or each.windowTitle())
            ]

        self.wait(found)
        return found()[0]

    def click(self, title, text):
        next(button for button in self.dialog(title).findChildren(QPushButton) if button.text() == text).click()

    def opened(self):
        self.wait(lambda: self.vaults)
        return self.vaults[0]


@pytest.fixture
def door(qtbot, theme, vault_home):
    made = Door(qtbot, theme, vault_home)
    yield made
    for vault in made.vaults:
        vault.close()


def test_the_first_launch_asks_nothing_where_a_keyring_works(door):
    door.knock()
    door.opened()
    assert len(door.keychain.entries) == 1
    assert not door.gate.findChildren(QPushButton)


def test_without_a_keyring_a_passphrase_is_chosen_and_typed_twice(door):
    door.keychain.failure = errors.KeyringUnavailableError("No keyring.")
    door.knock()
    page = door.page("Choose a passphrase")
    door.type(page.fields.first, "four plain words here")
    door.type(page.fields.again, "four plain wordz")
    assert (page.fields.hint.text(), door.folders.vault.exists()) == ("The two don't match.", False)
    assert page.fields.hint.property("alarming")
    page.fields.again.clear()
    assert not page.fields.hint.property("alarming")
    door.type(page.fields.again, "four plain words here")
    door.opened().close()
    open_vault(door.folders, "four plain words here", create=False).close()


def test_each_keyring_fault_has_its_own_page_changes_nothing_and_passes_on_retry(door, vault_home):
    door.fill()
    before, entries = snapshot(vault_home), dict(door.keychain.entries)
    faults = {
        "is locked": (errors.KeyringLockedError("Locked."), entries),
        "refused": (errors.KeyringRefusedError("Refused."), entries),
        "isn't answering": (errors.KeyringHangsError("Hangs."), entries),
        "isn't available": (errors.KeyringUnavailableError("Absent."), entries),
        "isn't in this keyring": (None, {}),
        "doesn't fit": (None, dict.fromkeys(entries, "00" * 32)),
    }
    retry = door.knock
    for title, (door.keychain.failure, door.keychain.entries) in faults.items():
        retry()
        page = door.page(title)
        assert (page.field.isVisible(), page.field.placeholderText()) == (True, "Passphrase or recovery code")
        retry = page.buttons["Retry"].click
    assert snapshot(vault_home) == before
    door.keychain.entries = entries
    retry()
    assert texts(door.opened(), "trip") == ["Which tram?"]


def test_a_passphrase_works_while_the_keyring_hangs(door, monkeypatch):
    door.fill()
    monkeypatch.setattr(gate_module, "_QUIET_MS", 1)
    answered = threading.Event()
    door.keychain.get = lambda _: answered.wait() and None
    door.knock()
    try:
        door.type(door.page("Waiting for the keyring").field, PASSPHRASE)
        assert texts(door.opened(), "trip") == ["Which tram?"]
    finally:
        answered.set()


@pytest.mark.parametrize("is_finished", [True, False])
def test_a_keyring_that_answers_in_mid_passphrase_waits_for_the_rest(door, monkeypatch, is_finished):
    """Or the rest would be typed into a chat."""
    door.fill()
    monkeypatch.setattr(gate_module, "_QUIET_MS", 1)
    monkeypatch.setattr(gate_module, "_PAUSE_MS", 600_000 if is_finished else 1)
    answered, get = threading.Event(), door.keychain.get
    door.keychain.get = lambda entry: answered.wait() and get(entry)
    door.knock()
    field = door.page("Waiting for the keyring").field
    QTest.keyClicks(field, PASSPHRASE[:3])
    answered.set()
    if is_finished:
        door.wait(lambda: door.vaults or door.gate._held)
        assert not door.vaults
        door.type(field, PASSPHRASE[3:])
    assert texts(door.opened(), "trip") == ["Which tram?"]


def test_a_first_passphrase_counts_even_if_the_keyring_answers_while_it_is_typed(door, monkeypatch):
    monkeypatch.setattr(gate_module, "_QUIET_MS", 1)
    monkeypatch.setattr(gate_module, "_PAUSE_MS", 600_000)
    answered, store = threading.Event(), door.keychain.set
    door.keychain.set = lambda *entry: answered.wait() and store(*entry)
    door.knock()
    door.page("Waiting for the keyring").buttons["Use a passphrase instead"].click()
    fields = door.page("Choose a passphrase").fields
    door.type(fields.first, PASSPHRASE)
    answered.set()
    door.wait(lambda: door.gate._held)
    door.type(fields.again, PASSPHRASE)
    door.opened().close()
    open_vault(door.folders, PASSPHRASE, keychain=MemoryKeychain()).close()


def test_the_code_opens_a_copied_vault_and_joins_the_keyring(door):
    door.fill(passphrase=False)
    door.keychain = MemoryKeychain()
    door.knock()
    page = door.page("isn't in this keyring")
    door.type(page.field, "not the code")
    door.wait(lambda: "eight groups" in page.error.text())
    door.type(page.field, CODE.lower())
    door.opened().close()
    open_vault(door.folders, keychain=door.keychain).close()


def test_a_passphrase_from_the_environment_is_not_passed_on_to_other_programs(door, monkeypatch):
    door.fill().ask_for_passphrase(PASSPHRASE, door.keychain)
    monkeypatch.setenv("CHATDESK_PASSPHRASE", PASSPHRASE)
    door.knock()
    door.opened().close()
    assert "CHATDESK_PASSPHRASE" not in os.environ


def test_after_lock_the_environment_opens_nothing_and_the_code_leads_to_a_new_passphrase(door, monkeypatch):
    door.fill().ask_for_passphrase(PASSPHRASE, door.keychain)
    monkeypatch.setenv("CHATDESK_PASSPHRASE", PASSPHRASE)
    door.knock(locked=True)
    door.type(door.page("Your chats are locked").field, CODE)
    door.choose(door.page("Choose a new passphrase"), "the new one")
    door.opened().close()
    assert not door.keychain.entries
    open_vault(door.folders, "the new one").close()


def test_a_backup_is_restored_in_place_of_chats_that_will_not_open(door, tmp_path, vault_home):
    with open_test_vault(tmp_path / "elsewhere") as service:
        add_turns(service, "saved", "From the backup")
        path = back_up(service, tmp_path / "backup").path
    door.fill(passphrase=False, code=False)
    door.keychain.entries = {}
    before = snapshot(door.folders.vault)
    door.knock()
    page = door.page("isn't in this keyring")
    assert not page.field.isVisible()
    page.buttons["Can't get in?"].click()
    door.dialog("Can't get in?").reject()
    door.gate.findChild(LastResorts).restore_from(path)
    door.type(door.dialog("Restore the backup").field, PASSPHRASE)
    (kept,) = door.dialog("is restored") and vault_home.glob("vault-set-aside-*")
    assert str(kept) in door.dialog("is restored").text.text()
    door.click("is restored", "Done")
    assert (texts(door.opened(), "saved"), snapshot(kept)) == (["From the backup"], before)
    assert len(door.keychain.entries) == 1


def test_starting_afresh_keeps_the_old_chats(door, vault_home):
    door.fill()
    shutil.rmtree(door.folders.keys)
    before = snapshot(door.folders.vault)
    door.knock()
    door.page("key files are missing").buttons["Can't get in?"].click()
    door.click("Can't get in?", "Start afresh…")
    door.click("Start afresh?", "Set them aside")
    door.click("Set aside", "OK")
    assert door.opened().query(lambda index: index.cards()).result() == []
    assert [snapshot(kept) for kept in vault_home.glob("vault-set-aside-*")] == [before]


@pytest.mark.parametrize(
    ("title", "link"), [("folder is missing", "Find the folder…"), ("Choose a passphrase", "Join synced chats…")]
)
def test_a_synced_folder_can_be_chosen_at_the_gate(door, tmp_path, title, link):
    door.fill()
    door.folders.vault.rename(tmp_path / "Sync")
    if "missing" in title:
        door.folders.location_file.write_text(str(tmp_path / "old place"))
    door.keychain.failure = errors.KeyringUnavailableError("No keyring.")
    door.knock()
    door.page(title).buttons[link].click()
    pick_in(door.dialog("Choose the folder"), tmp_path / "Sync")
    door.type(door.page("isn't available").field, PASSPHRASE)
    door.wait(lambda: door.vaults)
    assert texts(door.vaults[0], "trip") == ["Which tram?"]
