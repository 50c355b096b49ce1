import struct

import pytest

from chatdesk.errors import InvalidInputError
from chatdesk.exchange import sealed
from tests.support.imports import Found, export, said, write_json
from tests.support.vaults import add_turns


@pytest.fixture
def path(service, tmp_path):
    add_turns(service, "chat", "Marmalade")
    return export(service, ["chat"], "sealed", tmp_path / "a.chatdesk", "café").paths[0]


def test_only_the_passphrase_opens_it(path):
    assert b"armalade" not in path.read_bytes()
    assert said(Found(path, "cafe\u0301").only) == ["Marmalade"]
    assert "passphrase is wrong" in Found(path, "cafe").reason
    assert "give the passphrase" in Found(path).reason


def test_a_change_to_any_byte_is_called_tampering(path):
    original = path.read_bytes()
    flipped = [original[:at] + bytes([original[at] ^ 1]) + original[at + 1 :] for at in range(len(original))]

    for content in [*flipped, original[:-1], original[:20], original + b"\0"]:
        path.write_bytes(content)
        assert "tampered" in Found(path, "café").reason


def test_nothing_is_imported_from_a_file_that_is_damaged_near_its_end(service, tmp_path):
    add_turns(service, "first", "Small")
    add_turns(service, "second", "word " * 700_000)
    [path] = export(service, ["first", "second"], "sealed", tmp_path, "key").paths
    assert len(Found(path, "key").sessions) == 2

    path.write_bytes(path.read_bytes()[:-1])

    assert "tampered" in Found(path, "key").reason


def test_a_newer_format_asks_for_an_update(path, tmp_path):
    path.write_bytes(sealed.header_for(b"settings of another shape", sealed.VERSION + 1))
    newer_json = write_json(
        tmp_path / "a.json", {"format": "chatdesk", "version": 2, "chats": [{"id": "a", "events": []}]}
    )

    assert "newer version" in Found(path).reason
    assert "newer version" in Found(newer_json).reason


def test_a_file_cannot_demand_endless_work(path):
    path.write_bytes(sealed.header_for(struct.pack(">3I24x", 2**32 - 1, 2**32 - 1, 1)))

    assert "tampered" in Found(path, "café").reason


def test_it_cannot_be_made_without_a_passphrase(service, path):
    with pytest.raises(InvalidInputError, match="needs a passphrase"):
        export(service, ["chat"], "sealed", path)
