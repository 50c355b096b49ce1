from chatdesk.vault.folders import Folders
from tests.support.vaults import PASSPHRASE, add_turns


def findings(result):
    return {line[:15].strip(): line[15:] for line in result.stdout.splitlines()}


def test_on_a_new_desktop_it_names_the_real_parts_and_makes_nothing(chatdesk, gnome_keyring, x_server):
    found = findings(chatdesk("doctor", env=gnome_keyring.env | x_server.env))
    assert found["Keyring"] == "Secret Service"
    assert found["Display"].startswith("X11, 1440x900")
    assert found["Model runtime"].startswith("llama.cpp")
    assert found["Vault"].startswith("none yet")
    assert found["Vault folder"].startswith("~/chatdesk/vault")
    assert not Folders.find().vault.parent.exists() and gnome_keyring.entry_count() == 0


def test_it_finds_damage_and_tells_no_secret(chatdesk, service, vault_home):
    add_turns(service, "my-alias", "Private title", *["x" * 500] * 5)
    service.close()
    chatdesk.env = {"CHATDESK_HOME": vault_home, "CHATDESK_PASSPHRASE": PASSPHRASE}
    healthy = chatdesk("doctor")
    assert "chats: 1" in findings(healthy)["Vault"] and findings(healthy)["Ways in"] == "passphrase"
    assert not any(secret in healthy.stdout for secret in (PASSPHRASE, "Private", "my-alias"))

    (log,) = service.folders.sessions.glob("*/*.log")
    content = bytearray(log.read_bytes())
    content[len(content) // 2] ^= 1
    log.write_bytes(content)
    damaged = chatdesk("doctor", check=False)
    assert damaged.returncode == 1
    assert findings(damaged)["Vault"].startswith("PROBLEM") and "chatdesk verify" in damaged.stdout


def test_a_display_that_qt_cannot_use_is_a_finding_not_a_crash(chatdesk):
    result = chatdesk("doctor", env={"QT_QPA_PLATFORM": "no-such-platform"}, check=False)
    assert result.returncode == 1
    assert "no-such-platform" in findings(result)["Display"] and "Model runtime" in findings(result)
