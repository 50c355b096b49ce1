import json

from chatdesk.vault.folders import Folders
from tests.support.damage import files_of, snapshot, spoil_record
from tests.support.vaults import PASSPHRASE, add_turns, open_test_vault, texts


def at(home, passphrase=PASSPHRASE, **more):
    return {"CHATDESK_HOME": home, "CHATDESK_PASSPHRASE": passphrase, **more}


def test_back_up_find_damage_heal_it_and_rescue_a_deleted_chat(chatdesk, vault_home, tmp_path):
    chatdesk.env = at(vault_home)
    with open_test_vault(vault_home) as service:
        add_turns(service, "trip", "Which tram?", "Tram 28", "Thanks")
        add_turns(service, "gone", "Bye")
        (log,) = files_of(service, "trip")
    path = chatdesk("backup", tmp_path).stdout.strip()
    assert "--force" in chatdesk("backup", path, check=False).stderr
    with open_test_vault(vault_home) as service:
        service.call(lambda store: store.sessions.purge("gone"))
    spoil_record(log, 1)

    damaged = chatdesk("verify", check=False)
    assert damaged.returncode == 1
    assert "Which tram? (trip)" in damaged.stdout
    restored = chatdesk.json("restore", path, "--copy", "gone")
    assert (restored["updated"], restored["healed_files"]) == (["trip"], 1)
    assert chatdesk.json("verify")["ok"]
    with open_test_vault(vault_home) as service:
        assert texts(service, restored["copies"]["gone"]) == ["Bye"]


def test_a_new_computer_and_a_locked_out_one(chatdesk, vault_home, tmp_path):
    with open_test_vault(vault_home) as service:
        add_turns(service, "trip", "Which tram?")
    scheduled = json.loads(chatdesk("backup", tmp_path, "--every", 1, "--json", env=at(vault_home)).stdout)
    assert chatdesk.json("backup", "--if-due", env=at(vault_home)) is None
    path, new = scheduled["path"], tmp_path / "new"

    refused = chatdesk("restore", path, env=at(new, "another"), check=False)
    assert "CHATDESK_FILE_PASSPHRASE" in refused.stderr
    assert not new.exists()
    assert "1 added" in chatdesk("restore", path, env=at(new, "another", CHATDESK_FILE_PASSPHRASE=PASSPHRASE)).stdout

    before = snapshot(Folders.find(new).vault)
    assert "1 added" in chatdesk("restore", path, "--locked-out", env=at(new)).stdout
    assert [snapshot(folder) for folder in new.glob("vault-set-aside-*")] == [before]


def test_the_ways_in(chatdesk, gnome_keyring, vault_home):
    open_test_vault(vault_home).close()
    chatdesk.env = gnome_keyring.env | at(vault_home)
    assert chatdesk("passphrase", "remove", check=False).returncode == 1
    code = chatdesk("recovery-code", "new").stdout.strip()
    assert "--replace" in chatdesk("recovery-code", "new", check=False).stderr
    chatdesk("keyring", "on", env={"CHATDESK_PASSPHRASE": code})
    chatdesk("passphrase", "set", env={"CHATDESK_PASSPHRASE": None, "CHATDESK_NEW_PASSPHRASE": "new one"})
    chatdesk("keyring", "off", env={"CHATDESK_PASSPHRASE": "new one"})
    assert gnome_keyring.entry_count() == 0
    assert "passphrase or recovery code" in chatdesk("keyring", env={"CHATDESK_PASSPHRASE": None}, check=False).stderr


def test_verify_finds_nothing_damaged_where_there_are_no_chats_yet(chatdesk):
    checked = chatdesk("verify", env={"CHATDESK_PASSPHRASE": None})
    assert "Checked 0 chats" in checked.stdout
    assert "no chats in" in checked.stderr
