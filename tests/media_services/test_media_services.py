import asyncio
import base64
import signal

import pytest

from tests.support.server import calls, eventually
from tests.support.services import DROP, answer, check_failures, loopback_api

PNG, JPEG, FILM = b"\x89PNG picture", b"\xff\xd8\xff picture", b"\0\0\0\x18ftypmp42 film"
KEY = "media-key-0123456789"


@pytest.fixture
async def api(stopped):
    async with loopback_api(Authorization=f"Bearer {KEY}") as api:
        for name in ("IMAGE", "VIDEO", "GIPHY", "MEMEGEN"):
            stopped.env |= {f"{name}_API_URL": api.url, f"{name}_API_KEY": KEY}
        stopped.env["FETCH_ALLOWED_HOSTS"] = "127.0.0.1"
        api.on("GET /cdn/film", lambda request: None if "Authorization" in request.headers else FILM, public=True)
        await stopped.start()
        yield api
        assert "Traceback" not in stopped.log() and KEY not in stopped.log()


def uploads(server):
    return [(sent.kind, sent.upload) for sent in server.telegram.sent if sent.upload]


async def test_images_memes_and_gifs(stopped, api):
    chat = stopped.chat()
    api.on("POST /images/generations", {"created": 1, "data": [{"b64_json": base64.b64encode(PNG).decode()}]})
    await chat.use("image_generate", prompt="A fox", answer="Deny")
    assert not api.requests and not any("Always" in text for text in chat.texts())
    assert "Sent to the chat" in await chat.use("image_generate", prompt="A fox", shape="portrait", answer="once")
    assert api.last.json.items() >= {"prompt": "A fox", "size": "1024x1536", "n": 1}.items()
    for failure in (DROP, 500):
        api.fail(failure)
        assert "may or may not" in await chat.use("image_generate", prompt="A fox", answer="once")
    assert len(api.requests) == 3

    api.on("POST /images", answer({"url": f"{api.url}/cdn/meme"}, 201), public=True)
    api.on("GET /cdn/meme", JPEG, public=True)
    assert "Sent" in await chat.use("meme_generate", template="drake", lines=["a/b?", "c"], answer="once")
    assert api.sent("POST /images")[-1].json == {"template_id": "drake", "text": ["a/b?", "c"], "extension": "jpg"}
    api.on("GET /templates", [{"id": "fry", "name": "Futurama Fry", "lines": 2}], public=True)
    assert "fry: Futurama Fry (2 lines)" in await chat.use("meme_templates", query="FUTURAMA")
    api.on("GET /templates", {"error": "moved"}, public=True)
    assert "did not answer with a list of templates" in await chat.use("meme_templates")

    gif = {"id": "g1", "title": "Cat", "url": "https://giphy.com/gifs/g1"}
    page = {"data": [gif], "pagination": {"total_count": 3}}
    api.on("GET /gifs/search", page, query="api_key q limit offset rating", public=True)
    api.on("GET /gifs/trending", {"data": []}, query="api_key limit offset rating", public=True)
    film = {"images": {"original": {"mp4": f"{api.url}/cdn/film"}}}
    api.on("GET /gifs/g1", {"data": gif | film}, query="api_key", public=True)
    await chat.use("gif_send", id="private-words", answer="Deny")
    assert not api.sent("GET /gifs")
    assert "from offset 2" in await chat.use("gif_search", query="cat&rating=r", offset=1, answer="Always")
    assert api.last.query.items() >= {"q": "cat&rating=r", "rating": "pg-13", "offset": "1", "api_key": KEY}.items()
    assert "Nothing found" in await chat.use("gif_search")
    await chat.use("gif_send", id="g1")
    assert uploads(stopped) == [("photo", PNG), ("photo", JPEG), ("video", FILM)]
    await check_failures(api, lambda: chat.use("gif_search"), "/connect memes")


async def test_a_video_is_ordered_once_and_arrives_or_says_why_not(stopped, api):
    chat, tasks = stopped.chat(), {}

    def order(_request):
        name = f"t{len(tasks) + 1}"
        tasks[name] = {"id": name, "status": "queued"}
        return {"task_id": name}

    api.on("POST /v2/video_generation", order)
    api.on("GET /v2/query/video_generation/{id}", lambda request: {"task": tasks[request.values["id"]]})
    api.on("DELETE /v2/video_generation/{id}", {})
    (stopped.files / "start.png").write_bytes(PNG)
    assert "Video 1" in await chat.use("video_generate", prompt="Waves", first_frame="start.png", answer="once")
    body = api.sent("POST")[0].json
    assert body["ratio"] == "adaptive" and body["content"][1]["image_url"]["url"].startswith("data:image/png;base64,")
    for _ in range(2):
        await chat.use("video_generate", prompt="Hills", answer="once")
    tasks["t1"]["status"] = "running"
    assert "cannot be cancelled" in await chat.use("video_cancel", video=1)
    assert "is cancelled" in await chat.use("video_cancel", video=2)
    assert [request.path for request in api.sent("DELETE")] == ["/v2/video_generation/t2"]
    api.on("POST /v2/video_generation", lambda _: answer({"error": {"message": "no balance"}}, 402))
    assert "no balance" in await chat.use("video_generate", prompt="Rain", answer="once")

    # The server dies while a fifth order is on its way.
    api.on("POST /v2/video_generation", lambda _: asyncio.Event().wait())
    stopped.script(calls("video_generate", prompt="Snow"))
    chat.say("Another.")
    chat.press(await chat.expect("Approve"), "once")
    await eventually(lambda: len(api.sent("POST")) == 5)
    await stopped.stop(signal.SIGKILL)
    tasks["t1"] |= {"status": "succeeded", "content": {"url": f"{api.url}/cdn/film"}}
    tasks["t3"] |= {"status": "failed", "error": {"message": "sensitive content"}}
    api.fail(401)
    await stopped.start()
    for said in ("did not order it again", "Video 1 is ready", "Video 3 failed. MiniMax says: sensitive content"):
        await eventually(lambda said=said: any(said in text for text in chat.texts()))
    await stopped.settled()
    assert uploads(stopped) == [("video", FILM)] and (stopped.files / "videos/video-1.mp4").read_bytes() == FILM
    assert len(api.sent("POST")) == 5
    assert "(Hills): cancelled" in await chat.use("video_status")
