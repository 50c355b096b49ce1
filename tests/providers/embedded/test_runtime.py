"""The real embedded server with the real tiny model."""

import asyncio
import io
import shutil
import subprocess
import sys
from contextlib import aclosing, asynccontextmanager

import gguf
import numpy as np
import PIL.Image
import psutil
import pytest
from msgspec.structs import replace

from chatdesk.providers.apis.anthropic import AnthropicClient
from chatdesk.providers.base import Finish, Image, Request, RequestMessage, Status, TextDelta
from chatdesk.providers.embedded import process
from chatdesk.providers.embedded.catalogue import TINY_NAME, read_catalogue
from chatdesk.providers.embedded.hub import Hub
from chatdesk.providers.embedded.installed import InstalledModels
from chatdesk.providers.embedded.installing import add_file, download, offer_named
from chatdesk.providers.embedded.runtime import EmbeddedRuntime
from chatdesk.providers.errors import ContextOverflowError, KeyRefusedError, ProviderError
from chatdesk.providers.http.endpoint import Endpoint
from chatdesk.providers.replies import reply_from
from chatdesk.session.values import Sampling
from chatdesk.vault.disk import Disk
from tests.support._systems import IS_WINE
from tests.support.scripted_server_hub import gguf_bytes, projector_bytes
from tests.support.scripted_server_raw import hear

CAPITAL = Request(
    model=TINY_NAME,
    turns=(RequestMessage.of("user", "What is the capital of France?"),),
    sampling=Sampling(temperature=0, max_tokens=8),
    context_tokens=512,
)
STORY = replace(
    CAPITAL, turns=(RequestMessage.of("user", "Write a very long story."),), sampling=Sampling(temperature=0)
)


class NoStates:
    async def handover_parent(self):
        return None


@asynccontextmanager
async def running(folder, **options):
    runtime = EmbeddedRuntime(InstalledModels(folder, Disk().publish), NoStates(), **options)
    try:
        yield runtime
    finally:
        await runtime.close()


def test_it_starts_on_demand_and_serves_both_routes_only_to_its_key(tiny_model_file):
    async def chat():
        async with running(tiny_model_file.parent) as runtime:
            assert runtime.process is None
            heard = await hear(runtime, CAPITAL)
            assert "Paris" in heard.text and "Loading" in heard.of(Status)[0].text
            assert await runtime.count_tokens(CAPITAL) == heard.finish.usage.input_tokens
            with pytest.raises(ContextOverflowError) as overflow:
                await hear(runtime, replace(CAPITAL, turns=(RequestMessage.of("user", "word " * 600),)))
            assert overflow.value.context_tokens == 512

            root = runtime.process.root
            anthropic = AnthropicClient(Endpoint("Embedded", f"{root.base_url}/v1", root.key, {"x-api-key": root.key}))
            heard = await hear(anthropic, replace(CAPITAL, chat="chat"))
            assert "Paris" in heard.text and heard.finish.usage.output_tokens == 8

            with pytest.raises(KeyRefusedError):
                await Endpoint("Embedded", root.base_url).ask("/slots")
            child = psutil.Process(runtime.process.child.pid)
            if not IS_WINE:  # Wine does not tell whose a socket is.
                assert {port.laddr.ip for port in child.net_connections()} == {"127.0.0.1"}
            assert child.environ()["CHATDESK_THREADS"] == "1"
            assert root.key not in f"{child.cmdline()} {child.environ()}"
        assert not child.is_running()

    asyncio.run(chat())


def test_chats_stream_at_once_and_a_crash_costs_only_the_replies_under_way(tiny_model_file):
    async def first_word(events):
        while not isinstance(await anext(events), TextDelta):
            pass

    async def chat():
        async with (
            running(tiny_model_file.parent) as runtime,
            aclosing(reply_from(runtime, replace(STORY, chat="one"))) as one,
            aclosing(reply_from(runtime, replace(STORY, chat="two"))) as two,
        ):
            await first_word(one)
            await first_word(two)
            assert all(slot["is_processing"] for slot in await runtime.process.root.ask("/slots"))
            await two.aclose()
            psutil.Process(runtime.process.child.pid).kill()
            (finish,) = [event async for event in one if isinstance(event, Finish)]
            assert finish.ending == "interrupted" and "stopped unexpectedly" in finish.error
            assert "Paris" in (await hear(runtime, CAPITAL)).text

    asyncio.run(chat())


def test_it_unloads_when_idle(tiny_model_file):
    async def chat():
        async with running(tiny_model_file.parent, idle_seconds=0.01) as runtime:
            await runtime.count_tokens(CAPITAL)
            assert await runtime.process.child.ends_within(60) and runtime.process is None

    asyncio.run(chat())


def test_it_ends_with_an_app_that_is_killed(tiny_model_file, tmp_path):
    app = """if True:
        import asyncio, pathlib, sys
        from chatdesk.providers.embedded.process import ServerProcess
        async def main():
            server = await ServerProcess.start(sys.argv[1], "Tiny", 256, 1, sys.argv[2])
            print(server.child.pid, flush=True)
            await asyncio.sleep(300)
        asyncio.run(main())
    """
    (handover := tmp_path / "handover").mkdir()
    (handover / "state").write_text("A chat's words")
    with subprocess.Popen([sys.executable, "-c", app, tiny_model_file, handover], stdout=subprocess.PIPE) as parent:
        server = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
    for _ in range(1200):
        if psutil.wait_procs([server], timeout=0.05)[0] or server.status() == psutil.STATUS_ZOMBIE:
            break
    else:
        server.kill()
        pytest.fail("The server outlived the app")
    assert not handover.exists()


def finish(writer):
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def test_a_split_model_is_downloaded_and_answers(tiny_model_file, tmp_path, hub):
    whole = gguf.GGUFReader(tiny_model_file)
    writer = gguf.GGUFWriter(tmp_path / "tiny-Q8_0.gguf", "llama", split_max_tensors=100)
    for field in whole.fields.values():
        if not field.name.startswith(("GGUF.", "general.architecture")):
            writer.add_key_value(field.name, field.contents(), *field.types)
    for tensor in whole.tensors:
        writer.add_tensor(tensor.name, tensor.data, raw_dtype=tensor.tensor_type)
    finish(writer)
    hub.publish("a/b", {f"Q8_0/{path.name}": path.read_bytes() for path in tmp_path.glob("*-of-00003.gguf")})

    async def chat():
        models = InstalledModels(tmp_path / "models", Disk().publish)
        model = await download(await offer_named("a/b", Hub()), models, Hub(), lambda _: None)
        assert model.active_size == pytest.approx(read_catalogue()[0].active_size, rel=0.01)
        async with running(models.folder) as runtime:
            assert "Paris" in (await hear(runtime, replace(CAPITAL, model="tiny-Q8_0"))).text

    asyncio.run(chat())


def write_projector(path):
    """It fits the tiny model and makes 4 tokens of a picture, but has learnt nothing."""
    writer, width = gguf.GGUFWriter(path, "clip"), 32
    writer.add_clip_has_vision_encoder(True)
    writer.add_clip_projector_type("gemma3")
    sizes = {"image_size": 64, "patch_size": 8, "embedding_length": width, "feed_forward_length": width}
    for key, value in {**sizes, "projection_dim": 576, "block_count": 1, "attention.head_count": 1}.items():
        writer.add_uint32(f"clip.vision.{key}", value)
    writer.add_vision_attention_layernorm_eps(1e-6)
    writer.add_vision_image_mean([0.5] * 3)
    writer.add_vision_image_std([0.5] * 3)
    shapes = {"v.patch_embd": (width, 3, 8, 8), "v.position_embd": (64, width), "mm.input_projection": (width, 576)}
    shapes |= dict.fromkeys(("mm.soft_emb_norm", "v.blk.0.ln1", "v.blk.0.ln2"), (width,))
    for name in ("attn_q", "attn_k", "attn_v", "attn_out", "ffn_up", "ffn_down"):
        shapes[f"v.blk.0.{name}"] = (width, width)
    for name, shape in shapes.items():
        writer.add_tensor(f"{name}.weight", np.random.default_rng(1).normal(0, 0.1, shape).astype(np.float32))
    finish(writer)


def with_picture():
    PIL.Image.new("RGB", (64, 64), "red").save(png := io.BytesIO(), "PNG")
    return replace(
        CAPITAL, model="tiny", turns=(RequestMessage.of("user", "What?", Image("image/png", png.getvalue())),)
    )


@asynccontextmanager
async def running_beside(folder, tiny_model_file):
    shutil.copy(tiny_model_file, folder / "tiny.gguf")
    await add_file(folder / "tiny.gguf", InstalledModels(folder, Disk().publish), lambda _: None)
    async with running(folder) as runtime:
        yield runtime


def test_a_projector_lets_the_model_take_pictures(tiny_model_file, tmp_path):
    async def chat():
        write_projector(tmp_path / "mmproj-tiny.gguf")
        async with running_beside(tmp_path, tiny_model_file) as runtime:
            assert (await hear(runtime, with_picture())).finish.usage.output_tokens
            assert (await runtime.describe("tiny")).sees_images

    asyncio.run(chat())


def test_a_projector_that_does_not_load_costs_only_the_pictures(tiny_model_file, tmp_path):
    async def chat():
        (tmp_path / "mmproj.gguf").write_bytes(projector_bytes())
        async with running_beside(tmp_path, tiny_model_file) as runtime:
            with pytest.raises(ProviderError, match="projector could not be loaded"):
                await hear(runtime, with_picture())
            assert not (await runtime.describe("tiny")).sees_images
            assert "Paris" in (await hear(runtime, replace(CAPITAL, model="tiny"))).text

    asyncio.run(chat())


def test_a_bad_file_gives_a_message(tmp_path):
    async def chat():
        (tmp_path / "broken.gguf").write_bytes(gguf_bytes())
        await add_file(tmp_path / "broken.gguf", InstalledModels(tmp_path, Disk().publish), lambda _: None)
        async with running(tmp_path) as runtime:
            with pytest.raises(ProviderError, match="broken could not be loaded"):
                await hear(runtime, replace(CAPITAL, model="broken"))

    asyncio.run(chat())


@pytest.mark.skipif(sys.platform == "win32", reason="It stands in for the processor with a POSIX signal")
def test_an_unsupported_processor_gives_a_message(tmp_path, monkeypatch):
    crash = "import os, resource; resource.setrlimit(resource.RLIMIT_CORE, (0, 0)); os.kill(os.getpid(), 4)"
    monkeypatch.setattr(process, "child_command", lambda *_: [sys.executable, "-c", crash])
    for attempt in (process.describe_runtime(), process.ServerProcess.start(tmp_path, "Tiny", 256, 1)):
        with pytest.raises(ProviderError, match=r"this processor lacks.*Ollama"):
            asyncio.run(attempt)
