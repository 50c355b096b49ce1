"""A computer that follows another's new key deletes its keyring's entry for the old one, and not too soon."""

import shutil

import pytest

from chatdesk.vault.errors import KeyringLockedError, SaveError, UnlockError
from chatdesk.vault.keys.unlock_methods import UnlockMethods
from tests.support._rekeying import rekey, unlocked
from tests.support.proofs import UnflushedDisk
from tests.support.vaults import PASSPHRASE, MemoryKeychain


@pytest.fixture
def keychain():
    return MemoryKeychain()


@pytest.fixture
def follower(tmp_path, keychain):
    """It has used its keyring, and the key has since been replaced in `leader`."""
    with unlocked(tmp_path / "follower") as store:
        store.unlock_methods.use_keyring(keychain)
    shutil.copytree(tmp_path / "follower/vault", tmp_path / "leader/vault")
    rekey(tmp_path / "leader")
    return tmp_path / "follower"


def sync(home):
    shutil.rmtree(home / "vault")
    shutil.copytree(home.parent / "leader/vault", home / "vault")


def remember(home, keychain):
    with unlocked(home, PASSPHRASE, keychain) as store:
        store.unlock_methods.use_keyring(keychain)


@pytest.mark.parametrize("is_from_an_older_release", [False, True])
def test_it_goes_once_the_keyring_opens_the_new_key(follower, keychain, is_from_an_older_release):
    if is_from_an_older_release:
        shutil.rmtree(follower / "state")
        with unlocked(follower, None, keychain):
            pass
    (old,) = keychain.entries
    sync(follower)
    with pytest.raises(UnlockError), unlocked(follower, None, keychain):
        pass
    assert list(keychain.entries) == [old]
    remember(follower, keychain)
    assert old not in keychain.entries
    with unlocked(follower, None, keychain):
        assert len(keychain.entries) == 1


def test_it_goes_when_the_keyring_is_given_up(follower, keychain):
    sync(follower)
    with unlocked(follower) as store:
        store.unlock_methods.ask_for_passphrase(PASSPHRASE, keychain)
    assert not keychain.entries


def test_a_keyring_that_refuses_is_asked_again_at_the_next_launch(follower, keychain, monkeypatch):
    def refuse(_):
        raise KeyringLockedError("Locked")

    sync(follower)
    with monkeypatch.context() as patch:
        patch.setattr(keychain, "delete", refuse)
        remember(follower, keychain)
    assert len(keychain.entries) == 2
    with unlocked(follower, None, keychain):
        assert len(keychain.entries) == 1


def test_it_stays_if_the_new_one_cannot_be_stored(follower, keychain, monkeypatch):
    def fail(*_):
        raise SaveError(OSError())

    before = dict(keychain.entries)
    sync(follower)
    monkeypatch.setattr(UnlockMethods, "_store_in_vault", fail)
    with pytest.raises(SaveError):
        remember(follower, keychain)
    assert keychain.entries == before


def test_it_stays_while_this_computer_still_uses_the_old_key_as_in_an_unfinished_join(follower, keychain):
    with unlocked(follower.parent / "leader") as there, unlocked(follower) as here:
        folders = here.access.folders
        joined = type(folders)(there.access.folders.vault, folders.state, folders.cache, folders.models, folders.vault)
        UnlockMethods(joined, UnflushedDisk(), there.access.key).use_keyring(keychain)
    with unlocked(follower, None, keychain):
        assert len(keychain.entries) == 2


def test_a_copy_of_the_home_leaves_the_originals_entry(follower, keychain):
    sync(copy := shutil.copytree(follower, follower.parent / "copy"))
    remember(copy, keychain)
    with unlocked(follower, None, keychain):
        assert len(keychain.entries) == 2
