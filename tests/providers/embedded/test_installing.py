import asyncio
import errno
import hashlib

import pytest

from chatdesk.errors import InvalidInputError
from chatdesk.providers.embedded import hub as hub_client
from chatdesk.providers.embedded.catalogue import Offer
from chatdesk.providers.embedded.hub import Hub
from chatdesk.providers.embedded.installed import InstalledModels
from chatdesk.providers.embedded.installing import add_file, download, offer_named
from chatdesk.providers.errors import DownloadError, DownloadRefusedError
from chatdesk.vault.disk import Disk
from tests.support._systems import not_on_windows
from tests.support.scripted_server_hub import gguf_bytes, projector_bytes
from tests.support.scripted_server_raw import http

MODEL = gguf_bytes()
OFFER = Offer("Small", "maker/small-GGUF", "small-Q4_K_M.gguf", len(MODEL))
LISTING = f"/api/models/{OFFER.repository}/tree/main"
FILE = f"/{OFFER.repository}/resolve/main/{OFFER.file}"


@pytest.fixture
def installed_models(tmp_path, hub):
    hub.publish(OFFER.repository, {OFFER.file: MODEL})
    return InstalledModels(tmp_path / "models", Disk().publish)


def fetch(installed_models, on_progress=lambda _: None):
    return asyncio.run(download(OFFER, installed_models, Hub(), on_progress))


def test_a_download_reports_is_recorded_and_can_be_removed(installed_models):
    reports = []
    model = fetch(installed_models, reports.append)
    assert installed_models.path_of(model).read_bytes() == MODEL
    assert (model.sha256, model.trained_context) == (hashlib.sha256(MODEL).hexdigest(), 4096)
    assert reports[-1][:2] == (len(MODEL), len(MODEL))
    assert (
        InstalledModels(installed_models.folder, Disk().publish).scan() == {"small-Q4_K_M": model}
        and not installed_models.unfinished()
    )
    installed_models.remove(model.name)
    assert sum(file.stat().st_size for file in installed_models.folder.iterdir()) == 0


@pytest.mark.parametrize("honours_range", [True, False])
def test_a_broken_download_resumes(installed_models, hub, honours_range, monkeypatch):
    monkeypatch.setattr(hub_client, "RETRY_PAUSES", ())
    hub.stop_at, hub.honours_range = 70_000, honours_range
    hub.release.set()
    with pytest.raises(DownloadError, match="carries on"):
        fetch(installed_models)
    assert installed_models.scan() == {} and installed_models.unfinished()[OFFER.name][1] >= 70_000
    assert installed_models.path_of(fetch(installed_models)).read_bytes() == MODEL
    assert hub.seen[-1].headers["range"] == "bytes=70000-"


def test_cancel_keeps_the_start_and_one_model_is_not_fetched_twice_at_once(installed_models, hub):
    async def cancel():
        begun = asyncio.Event()
        job = asyncio.create_task(download(OFFER, installed_models, Hub(), lambda _: begun.set()))
        await begun.wait()
        with pytest.raises(DownloadError, match="already being downloaded"):
            await download(OFFER, installed_models, Hub(), print)
        job.cancel()
        await asyncio.wait([job])

    hub.stop_at = 70_000
    asyncio.run(cancel())
    assert installed_models.path_of(fetch(installed_models)).read_bytes() == MODEL
    assert "range" in hub.seen[-1].headers


@not_on_windows("It stands in for a disk without flock, which Windows does not use")
def test_a_marker_that_a_kill_left_stops_no_download_on_a_disk_without_locks(installed_models, hub, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    path = installed_models.path_of(fetch(installed_models))
    markers = list(installed_models.folder.rglob("*.lock"))
    assert markers
    for marker in markers:
        marker.write_text("1\nanother-computer\n")
    path.unlink()
    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", refuse)
    assert installed_models.path_of(fetch(installed_models)).read_bytes() == MODEL


def test_a_wrong_checksum_is_refused_and_the_next_try_starts_afresh(installed_models, hub):
    hub.publish(OFFER.repository, {OFFER.file: MODEL}, served=MODEL[:-1] + b"!")
    with pytest.raises(DownloadError, match="checksum"):
        fetch(installed_models)
    assert installed_models.scan() == {}
    hub.publish(OFFER.repository, {OFFER.file: MODEL})
    assert installed_models.path_of(fetch(installed_models)).read_bytes() == MODEL


def test_free_space_is_checked_before_a_byte_is_fetched(installed_models, hub):
    hub.publish(OFFER.repository, {OFFER.file: MODEL}, size=10**16)
    with pytest.raises(DownloadError, match="of disk space"):
        fetch(installed_models)
    assert len(hub.seen) == 1


def test_the_token_does_not_follow_a_redirect(installed_models, hub, other_server, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_secret")
    hub.routes[f"/{OFFER.repository}/resolve/main/{OFFER.file}"] = http(302, Location=f"{other_server.root}/blob")
    other_server.routes["/blob"] = http(200, MODEL)
    fetch(installed_models)
    assert "hf_secret" in str(hub.seen[-1]) and "hf_secret" not in str(other_server.seen)


def test_a_refusal_is_told_from_other_failures(installed_models, hub):
    hub.routes.clear()
    with pytest.raises(DownloadRefusedError, match="HF_TOKEN"):
        fetch(installed_models)


def test_a_gated_model_and_a_sign_in_page_are_explained(installed_models, hub):
    (listing,) = [path for path in hub.routes if path.startswith("/api")]
    hub.routes[listing] = http(200, [{"path": OFFER.file, "size": 9, "lfs": {"oid": "*" * 64}}])
    with pytest.raises(DownloadRefusedError, match="licence"):
        fetch(installed_models)
    hub.routes[listing] = http(200, b"<html>Hotel Wi-Fi</html>")
    with pytest.raises(DownloadError, match="sign-in"):
        fetch(installed_models)


def test_a_users_file_is_used_in_place_and_never_deleted(installed_models, tmp_path):
    path = tmp_path / "Mön modèle.GGUF"
    path.write_bytes(MODEL)
    model = asyncio.run(add_file(path, installed_models, lambda _: None))
    assert (model.name, installed_models.path_of(model)) == ("Mön modèle", path)
    installed_models.remove(model.name)
    assert path.exists() and installed_models.scan() == {}


@pytest.mark.parametrize("content", [None, b"", b"Some text" * 9, MODEL[:30], MODEL[:24] + b"\xff" * 99])
def test_a_file_that_is_no_model_is_refused(installed_models, tmp_path, content):
    if content is not None:
        (tmp_path / "x.gguf").write_bytes(content)
    with pytest.raises(InvalidInputError, match=r"x\.gguf"):
        asyncio.run(add_file(tmp_path / "x.gguf", installed_models, print))


def fetch_named(installed_models, typed):
    offer = asyncio.run(offer_named(typed, Hub()))
    return offer, asyncio.run(download(offer, installed_models, Hub(), lambda _: None))


def add(installed_models, path):
    return asyncio.run(add_file(path, installed_models, lambda _: None))


def test_a_download_is_retried_for_as_long_as_it_gets_further(installed_models, hub):
    serve = hub.routes[FILE]

    def falter(connection):
        if len(hub.seen) % 2:
            connection.sendall(http(503))
        else:
            hub.stop_at = 30_000
            serve(connection)

    hub.routes[FILE] = falter
    hub.release.set()
    assert installed_models.path_of(fetch(installed_models)).read_bytes() == MODEL
    assert hub.seen[-1].headers["range"] == "bytes=180000-"


@pytest.mark.parametrize(("status", "attempts"), [(503, 3), (429, 3), (403, 1), (400, 1)])
def test_retrying_ends(installed_models, hub, status, attempts):
    hub.routes[FILE] = http(status)
    with pytest.raises(DownloadError, match=str(status)):
        fetch(installed_models)
    assert len(hub.seen) == 1 + attempts


def test_every_page_of_the_list_is_read_from_the_same_server(installed_models, hub, other_server):
    first = f"{LISTING}?recursive=true"
    hub.routes[f"{first}&cursor=2"] = hub.routes[first]
    hub.routes[first] = http(200, [], Link=f'<{other_server.root}{first}&cursor=2>; rel="next"')
    assert fetch(installed_models).name == OFFER.name and other_server.seen == []


@pytest.mark.parametrize(
    ("variable", "value", "file"),
    [
        ("HF_TOKEN", "", ".cache/huggingface/token"),
        ("XDG_CACHE_HOME", "~/cache", "cache/huggingface/token"),
        ("HF_HOME", "~/hf", "hf/token"),
        ("HF_TOKEN_PATH", "~/login", "login"),
    ],
)
def test_a_saved_login_is_used(installed_models, hub, user_home, monkeypatch, variable, value, file):
    monkeypatch.setenv(variable, value)
    (user_home / file).parent.mkdir(parents=True, exist_ok=True)
    (user_home / file).write_text("hf_saved\n")
    fetch(installed_models)
    assert {seen.headers["authorization"] for seen in hub.seen} == {"Bearer hf_saved"}
    monkeypatch.setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")
    asyncio.run(Hub().files(OFFER.repository))
    assert "authorization" not in hub.seen[-1].headers


@pytest.mark.parametrize("saved", [b"hf_expired", b"\xff\xfe", b"two\nlines"])
def test_a_bad_saved_login_does_not_block_a_public_model(installed_models, hub, tmp_path, monkeypatch, saved):
    monkeypatch.setenv("HF_HOME", str(tmp_path))
    (tmp_path / "token").write_bytes(saved)
    serve = hub.routes[FILE]
    hub.routes[FILE] = lambda to: to.sendall(http(401)) if "authorization" in hub.seen[-1].headers else serve(to)
    assert fetch(installed_models).name == OFFER.name


def test_a_split_model_and_its_projector_come_and_go_together(installed_models, hub):
    files = {"Q4/m-00001-of-00002.gguf": MODEL, "Q4/m-00002-of-00002.gguf": b"2", "mmproj-F16.gguf": projector_bytes()}
    hub.publish("a/b", {**files, "Q8/m.gguf": MODEL}, revision="v2")
    offer, model = fetch_named(installed_models, "hf.co/a/b/tree/v2/Q4")
    assert (model.name, model.sees_images) == ("m", True)
    assert offer.size == model.size == sum(map(len, files.values()))
    with pytest.raises(DownloadError, match="Another model called m"):
        fetch_named(installed_models, "hf.co/a/b/tree/v2/Q8")
    installed_models.projector_of(model).rename(installed_models.folder / "moved")
    assert not installed_models.scan()["m"].sees_images
    (installed_models.folder / "moved").rename(installed_models.projector_of(model))
    installed_models.remove("m")
    assert not list(installed_models.folder.glob("*.gguf"))


def test_an_added_file_finds_its_parts_and_its_projector(installed_models, tmp_path):
    first, second, projector = (
        tmp_path / f"{name}.gguf" for name in ("m-00001-of-00002", "m-00002-of-00002", "mmproj")
    )
    second.write_bytes(b"2")
    with pytest.raises(InvalidInputError, match=r"00001-of-00002\.gguf is missing"):
        add(installed_models, second)
    first.write_bytes(MODEL)
    projector.write_bytes(projector_bytes(b"audio"))
    assert not add(installed_models, second).sees_images
    projector.write_bytes(projector_bytes())
    model = add(installed_models, second)
    assert (model.name, model.path, model.projector) == ("m", str(first), str(projector))
    with pytest.raises(InvalidInputError, match="is a projector"):
        add(installed_models, projector)
    second.unlink()
    assert installed_models.scan() == {}
