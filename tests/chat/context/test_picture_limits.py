"""Which of a chat's pictures go into a request, and what the user is told of the others."""

import base64
import io
import json
import random
from itertools import pairwise

import pytest
from PIL import Image

from chatdesk.chat.context.building import build_context
from chatdesk.chat.context.measuring import request_of
from chatdesk.chat.context.shapes import Audience
from chatdesk.chat.turn.live import Remark
from chatdesk.providers.picture_limits import KnownPictureLimits, PictureLimits
from chatdesk.session.events import ASSISTANT, ATTACHMENT, Part
from chatdesk.session.library import DEFAULT_MODEL, Connection
from chatdesk.session.values import ModelRef
from tests.support.chatting import library_of, say, session_of
from tests.support.scripted_server import Reply, refusal
from tests.support.scripted_server_raw import events, http, reply_body
from tests.support.vaults import add_turns, message


def png(seed, side=8):
    Image.frombytes("RGB", (side, side), random.Random(seed).randbytes(3 * side * side)).save(
        out := io.BytesIO(), "PNG"
    )
    return out.getvalue()


def stored(engine, name, content, media_type="image/png"):
    blob = engine.service.call(lambda store: store.blobs.put("chat", content))
    return Part(ATTACHMENT, name=name, blob=blob, media_type=media_type)


def remarks(engine):
    return [notice.text for notice in engine.notices if isinstance(notice, Remark)]


def pictures_in(body):
    return json.dumps(body).count(";base64,")


def use(engine, connection):
    engine.put(connection)
    engine.configure(DEFAULT_MODEL.to(ModelRef(connection.id, "m")))


@pytest.mark.parametrize(("limits", "turns"), [(PictureLimits(8), 24), (PictureLimits(100, 4_000_000), 14)])
def test_the_newest_pictures_go_and_the_start_seldom_changes(engine, limits, turns):
    session, requests = session_of(), []
    for turn in range(turns):
        say(session, "", parts=(stored(engine, f"{turn}.png", png(turn, 8 if limits.count == 8 else 400)),))
        context = engine.pictures.counted("chat", build_context(session, library_of(), Audience(pictures=limits)))
        requests.append(engine.loop.run(request_of(engine.pictures, session, context)).turns)
        images = [image for said in requests[-1] for image in said.images]
        assert requests[-1][-1].images and len(images) <= limits.count
        assert sum(len(base64.b64encode(image.data)) for image in images) <= limits.request_bytes
        assert [picture.name for picture in context.left_out] == [f"{n}.png" for n in range(turn + 1 - len(images))]
        say(session, "Seen", ASSISTANT)
    assert len(images) >= 5
    assert sum(after[: len(before)] != before for before, after in pairwise(requests)) == 4


def test_anthropic_gets_no_more_than_a_hundred(engine, raw_server):
    use(engine, raw_server.connection("anthropic"))
    raw_server.replies = [http(body=reply_body("anthropic"))]
    engine.say("Look", attachments=[stored(engine, f"{n}.png", png(n)) for n in range(105)])
    assert json.dumps(raw_server.chats[-1].body).count('"image"') == 100
    assert remarks(engine) == [
        "Left out because no more pictures fit in one request: 2.png, 3.png, 4.png and 2 earlier."
    ]


def test_a_service_has_its_own_limits():
    assert KnownPictureLimits().of(Connection("c", "Groq", preset="groq"), ModelRef("c", "m")).count == 5


def test_pictures_that_cannot_be_read_are_named(engine, scripted_server):
    heic = stored(engine, "IMG.HEIC", b"\0\0\0\x18ftypheic" + bytes(100), "image/heic")
    never_had = Part(ATTACHMENT, name="lost.png", media_type="image/png")
    engine.say("Look", attachments=[never_had, heic, stored(engine, "fine.png", png(1))])
    assert pictures_in(scripted_server.chats[-1]) == 1
    assert remarks(engine) == ["Left out because of a missing, damaged or unsupported file: lost.png, IMG.HEIC."]


@pytest.mark.parametrize(
    ("status", "words"),
    [
        (500, "image input is not supported - hint: if this is unexpected, you may need to provide the mmproj"),
        (400, "Invalid content type. image_url is only supported by certain models."),
        (400, "Failed to deserialize the JSON body: messages[0]: unknown variant `image_url`, expected `text`"),
        (400, "llama-3-8b is not a multimodal model"),
        (400, "messages[0].content must be a string"),
        (404, "No endpoints found that support image input"),
    ],
)
def test_one_picture_does_not_end_a_chat_with_a_text_only_model(engine, scripted_server, status, words):
    scripted_server.respond = lambda body: refusal(status, words) if pictures_in(body) else Reply("Fine")
    assert engine.say("Look", attachments=[stored(engine, "cat.png", png(1))]).ending == "finished"
    assert engine.say("Next").ending == "finished"
    assert [*map(pictures_in, scripted_server.chats)] == [1, 0, 0]
    assert remarks(engine) == ["Left out because the model cannot see pictures: cat.png."] * 2


@pytest.mark.parametrize(
    ("refused", "sent"),
    [
        (refusal(400, "At most 3 image(s) may be provided in one request."), [8, 3, 3]),
        (refusal(400, "Too many images."), [8, 4, 2, 2]),
        (refusal(413, "Request Entity Too Large"), [8, 4, 2, 2]),
        (refusal(400, "Could not process image"), [8, 0, 8, 0]),
    ],
)
def test_a_server_gets_as_many_as_it_takes(engine, scripted_server, refused, sent):
    scripted_server.respond = lambda body: refused if pictures_in(body) > 3 else Reply("Fine")
    engine.say("Look", attachments=[stored(engine, f"{n}.png", png(n)) for n in range(8)])
    assert engine.say("Next").ending == "finished"
    assert [*map(pictures_in, scripted_server.chats)] == sent


def test_an_error_that_only_names_a_model_costs_no_picture(engine, scripted_server):
    scripted_server.queue(refusal(400, "llama-3.2-vision does not support that"))
    assert engine.say("Look", attachments=[stored(engine, "cat.png", png(1))]).ending == "failed"


def test_a_picture_that_gemini_made_goes_back_in_its_own_turn(engine, raw_server):
    use(engine, raw_server.connection("gemini"))
    part = {"inlineData": {"mimeType": "image/png", "data": base64.b64encode(png(1)).decode()}}
    raw_server.replies = [http(body=events({"candidates": [{"content": {"parts": [part]}, "finishReason": "STOP"}]}))]
    engine.say("Draw")
    engine.say("Bluer")
    _, made, prompt = raw_server.chats[-1].body["contents"]
    assert (made["role"], [set(part) for part in made["parts"]]) == ("model", [{"inlineData", "thoughtSignature"}])
    assert prompt["parts"] == [{"text": "Bluer"}]


@pytest.mark.parametrize("api", ["openai", "anthropic", "ollama"])
def test_other_apis_get_a_made_picture_with_the_next_prompt(engine, raw_server, api):
    use(engine, raw_server.connection(api))
    raw_server.replies = [http(body=reply_body(api))]
    (prompt,) = add_turns(engine.service, "chat", "Draw")
    engine.change(message("", ASSISTANT, parent=prompt.id, parts=(stored(engine, "made.png", png(1)),)))
    engine.say("Bluer")
    _, made, prompt = (said for said in raw_server.chats[-1].body["messages"] if said["role"] != "system")
    assert made == {"role": "assistant", "content": "[Image made: made.png]"}
    assert "iVBOR" in str(prompt) and "that you made" in str(prompt)


@pytest.mark.parametrize("refused", [refusal(413, "Too Large"), refusal(400, "image exceeds 1 MB maximum")])
def test_one_picture_that_was_too_big_does_not_keep_others_from_the_model(engine, scripted_server, refused):
    scripted_server.queue(refused)
    assert engine.say("Look", attachments=[stored(engine, "big.png", png(1))]).ending == "finished"
    engine.say("And this", attachments=[stored(engine, "small.png", png(2))])
    assert pictures_in(scripted_server.chats[-1]) and "cannot see" not in "".join(remarks(engine))
