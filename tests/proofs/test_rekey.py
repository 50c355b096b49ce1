"""Replacing the key under power cuts, kills, a full disk and sync."""

import errno
import itertools
import random
import shutil

import pytest

from chatdesk.jobs import finish
from chatdesk.session.events import INTERRUPTED, TEXT, Part
from chatdesk.session.ids import derived_id
from chatdesk.session.library import Memory
from chatdesk.vault.errors import KeyFilesLostError, SaveError
from chatdesk.vault.folders import Folders
from chatdesk.vault.keys.passphrases import new_recovery_code
from chatdesk.vault.rekey.resealing import reseal
from chatdesk.vault.sealing import MasterKey
from tests.support._processes import KILLED, children, kill
from tests.support._rekeying import late_writes, merge_all, opened_by, switch, unlocked
from tests.support.carrier import Carrier
from tests.support.power_cut import RecordingDisk
from tests.support.proofs import UnflushedDisk, compress, scale, stored_texts
from tests.support.vaults import PASSPHRASE, MemoryKeychain, message

CODE = new_recovery_code()


class LastingKeychain(MemoryKeychain):
    """A disk image from before an entry was deleted goes with a keyring from before that too."""

    def delete(self, entry):
        pass


class Story:
    def __init__(self, home, disk):
        self.home, self.disk, self.keychain, self.kept = home, disk, LastingKeychain(), {}
        with self.open() as store:
            self.old = store.access.key.secret  # As bytes, which a child can be sent where there is no fork.
            store.unlock_methods.set_recovery_code(CODE)
            store.unlock_methods.use_keyring(self.keychain)
            for chat in "aab":
                self.say(store, chat)
            compress(store, "a")
            store.sessions.append("gone", message("deleted"))
            store.sessions.purge("gone")
            store.blobs.put("a", b"picture", "blob")
            store.library.put(Memory("m", "remembered"))
            store.local.put("draft", "unsent", "a")
            reply = message("", "assistant", parent=self.say(store, "a").id)
            store.replies.begin("a", reply).add(Part(TEXT, "half a reply"))
            self.kept["a", derived_id(reply.id, INTERRUPTED)] = "half a reply"

    def open(self):
        return unlocked(self.home, PASSPHRASE, self.keychain, self.disk)

    def say(self, store, chat):
        saved = store.sessions.append(chat, message(f"text {len(self.kept)}"))
        self.kept[chat, saved.id] = saved.text
        return saved

    def replace_key(self):
        with self.open() as store:
            switch(store, self.keychain)
        with self.open() as store:
            for step in reseal(store):
                if step.total and step.done % 9 == 0:
                    self.say(store, "a")

    def check(self, kept, ways=(None, CODE, PASSPHRASE)):
        """Before resuming and after. Gives whether the key had been replaced."""
        for typed in ways:
            with unlocked(self.home, typed, self.keychain) as store:
                self._check_content(store, kept)
                is_replaced = store.access.key.secret != self.old
                if is_replaced and store.access.folders.resealing_file.exists():
                    finish(reseal(store))
                    self._check_content(store, kept)
                assert late_writes(store) == []
        if is_replaced:
            assert opened_by(MasterKey(self.old), self.home) == []
        return is_replaced

    def _check_content(self, store, kept):
        found = {(chat, key): text for chat in "ab" for key, text in stored_texts(store, chat).items()}
        assert kept.items() <= found.items(), "an acknowledged message was lost"
        assert not any(store.sessions.load(chat).lost_records for chat in "ab")
        assert store.sessions.was_purged("gone")
        assert store.blobs.get("a", "blob") == b"picture"
        assert [memory.text for memory in store.library.current.items(Memory)] == ["remembered"]
        assert store.local.get("draft", str, "", "a") == "unsent"


def cut_everywhere(home, seed, disk_class=RecordingDisk):
    chance, cuts, story = random.Random(seed), [], None

    def cut():
        for survival in scale([chance.choice((0, 0.5, 1))], (0, 0.5, 1)) if story else ():
            cuts.append((disk.image(chance, survival), dict(story.kept)))

    home.mkdir()
    disk = RecordingDisk(home, cut)
    story = Story(home, disk)
    disk.__class__ = disk_class
    story.replace_key()
    cut()
    outcomes = []
    for (image, kept), way in zip(cuts, itertools.cycle((None, CODE, PASSPHRASE)), strict=False):
        shutil.rmtree(home)
        for name, data in image.items():
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            (home / name).write_bytes(data)
        outcomes.append(story.check(kept, scale([way], [way, None, CODE, PASSPHRASE])))
    return outcomes


@pytest.mark.parametrize("seed", range(scale(1, 5)))
def test_a_power_cut_at_any_file_operation_loses_nothing_and_is_resumed(tmp_path, seed):
    outcomes = cut_everywhere(tmp_path / "home", seed)
    assert set(outcomes) == {False, True}
    print(f"{len(outcomes)} disk images")


@pytest.mark.parametrize("skipped", ["flush", "flush_folder"])
def test_the_simulation_catches_a_missing_flush(tmp_path, skipped):
    with pytest.raises((AssertionError, KeyFilesLostError)):
        cut_everywhere(tmp_path / "home", 0, type("Careless", (RecordingDisk,), {skipped: lambda self, _: None}))


class Interrupting(UnflushedDisk):
    """Calls `interrupt` before the file operation of this number, and before all later ones."""

    def __init__(self, number, interrupt):
        self.left, self._interrupt = number, interrupt

    def __getattribute__(self, name):
        if name in ("open_for_append", "write", "rename", "remove"):
            self.left -= 1
            if self.left < 0:
                self._interrupt()
        return super().__getattribute__(name)


def interrupted_stories(tmp_path, interrupt):
    story = Story(tmp_path / "home", UnflushedDisk())
    shutil.copytree(story.home, tmp_path / "before")
    kept, story.disk = dict(story.kept), Interrupting(10_000, None)
    story.replace_key()
    for number in range(0, 10_000 - story.disk.left, scale(5, 1)):
        shutil.rmtree(story.home)
        shutil.copytree(tmp_path / "before", story.home)
        story.kept, story.disk = dict(kept), Interrupting(number, interrupt)
        yield story


def replace_key_and_tell(story, pipe):
    """The keyring outlives the process, so what is put in it is sent out."""
    keep = story.keychain.set
    story.keychain.set = lambda *pair: (keep(*pair), pipe.send(pair))
    story.replace_key()


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_kill_at_any_file_operation_loses_nothing_and_is_resumed(tmp_path):
    outcomes = set()
    for story in interrupted_stories(tmp_path, kill):
        reading, writing = children.Pipe(duplex=False)
        with reading, writing:
            child = children.Process(target=replace_key_and_tell, args=(story, writing))
            child.start()
            child.join()
            assert child.exitcode == KILLED
            while reading.poll():
                story.keychain.set(*reading.recv())
        outcomes.add(story.check(story.kept))
    assert outcomes == {False, True}


def test_a_disk_that_fills_at_any_file_operation_loses_nothing(tmp_path):
    def fail():
        raise OSError(errno.ENOSPC, "full")

    outcomes = set()
    for story in interrupted_stories(tmp_path, fail):
        try:
            story.replace_key()
        except SaveError as error:
            assert "disk is full" in str(error)
        outcomes.add(story.check(story.kept))
    assert outcomes == {False, True}


@pytest.mark.parametrize("seed", range(scale(4, 60)))
def test_three_copies_lose_nothing_while_one_replaces_the_key(tmp_path, seed):
    chance, homes, kept = random.Random(seed), [tmp_path / name for name in "xyz"], {}
    with unlocked(homes[0]) as store:
        old = store.access.key
        for chat in "abc":
            kept[chat, store.sessions.append(chat, message("first")).id] = None
    for home in homes[1:]:
        shutil.copytree(homes[0] / "vault", home / "vault")
    for home in homes * (seed % 2):  # In the others, the sync program is pointed at the vault's usual folder.
        (home / "state").mkdir(exist_ok=True)
        (home / "state/vault-location").write_text(str((home / "vault").rename(home / "Sync")))
    carrier = Carrier(Folders.find(home).vault for home in homes)

    def carry(count):
        """A sync program replaces vault.json whole, and the later version wins."""
        for _ in range(count):
            carrier.scan()
            source, target = chance.sample(range(3), 2)
            name = chance.choice(carrier.offers(source))
            fraction = 1 if name == "vault.json" else chance.choice([1, 1, 1, chance.random()])
            carrier.deliver(source, target, name, fraction=fraction, as_conflict=chance.random() < 0.1)

    def write(store):
        chat, blob = chance.choice("abcd"), f"blob{len(kept)}"
        store.blobs.put(chat, blob.encode(), blob)
        kept[chat, store.sessions.append(chat, message(blob)).id] = blob

    def visit(home):
        try:
            with unlocked(home) as store:
                write(store)
                carry(10)
                if chance.random() < 0.5:
                    write(store)
                if chance.random() < 0.3:
                    finish(reseal(store))
                    late_writes(store)
        except KeyFilesLostError as error:  # vault.json came before the new key's files.
            assert "Wait for them to sync" in str(error)
        except SaveError as error:
            assert "key has been replaced" in str(error)

    for _ in range(5):
        visit(chance.choice(homes))
    with unlocked(homes[0]) as store:
        switch(store)
    with unlocked(homes[0]) as store:
        for step in reseal(store):
            if step.total and chance.random() < 0.4:
                visit(chance.choice(homes[1:]))
                write(store)
    for _ in range(5):
        visit(chance.choice(homes))
    for home in homes * 2:
        while carrier.deliver_everything():
            pass
        with unlocked(home) as store:
            finish(reseal(store))
            merge_all(store)
    while carrier.deliver_everything():
        pass
    for home in homes:
        with unlocked(home) as store:
            found = {(chat, key) for chat in "abcd" for key in stored_texts(store, chat)}
            assert found == kept.keys()
            assert all(store.blobs.get(chat, blob) == blob.encode() for (chat, _), blob in kept.items() if blob)
        assert opened_by(old, home) == []
