"""The frozen sample of each released format must open, whole, for ever. Never regenerate one."""

import json
import shutil
from pathlib import Path

import msgspec
import pytest

from chatdesk.session import fields
from chatdesk.session.library import DEFAULT_MODEL, DEFAULT_SYSTEM, Connection, Memory, Notebook, NotebookFile, Preset
from chatdesk.session.registers import Family, Field
from chatdesk.vault.folders import Folders
from chatdesk.vault.index.indexer import Freshness
from chatdesk.vault.opening import open_vault
from tests.support.vaults import MemoryKeychain, load

SAMPLES = sorted((Path(__file__).parents[1] / "data").glob("format-*"))


def facts_of(session):
    declared = vars(fields).values()
    values = {field.key: session.get(field) for field in declared if isinstance(field, Field)}
    values |= {family.prefix: session.members(family) for family in declared if isinstance(family, Family)}
    return {
        "title": session.title,
        "messages": {key: message.text for key, message in session.tree.by_id.items()},
        "path": session.messages,
        "summaries": session.summaries,
        "fields": values,
    }


def content_of(service):
    library = service.library
    cards = service.query(lambda index: index.cards(), Freshness.CARDS).result()
    content = {
        "chats": {card.id: facts_of(load(service, card.id)) for card in cards},
        "items": {kind.kind: library.items(kind) for kind in (Connection, Memory, Notebook, NotebookFile, Preset)},
        "settings": [library.get(DEFAULT_MODEL), library.get(DEFAULT_SYSTEM)],
    }
    return json.loads(msgspec.json.encode(content))


@pytest.mark.parametrize("way_in", ["passphrase", "recovery_code"])
@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.name)
def test_a_released_vault_opens_whole(sample, way_in, vault_home):
    expected = json.loads((sample / "expected.json").read_text("utf-8"))
    shutil.copytree(sample / "vault", vault_home / "vault")
    with open_vault(Folders.find(vault_home), expected[way_in], keychain=MemoryKeychain()) as service:
        found = content_of(service)
    for chat, facts in expected["chats"].items():  # Later releases may declare more fields.
        found["chats"][chat]["fields"] = {key: found["chats"][chat]["fields"][key] for key in facts["fields"]}
    assert found == {key: expected[key] for key in found}
