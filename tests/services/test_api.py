"""The shared part, through the GitHub tools on a server whose waits are short."""

import gzip
import sys
import time
from urllib.parse import unquote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from brain.core.base.errors import Problem
from brain.toolkit.services.api import path
from tests.support.services import DROP, HANG, answer, check_failures, loopback_api

IMPATIENT = """from brain.toolkit.services import api
api.RETRY_PAUSES, api.LONGEST_SILENCE, api.MOST_BYTES = (0.01, 0.01), 0.7, 2**20
from bot.cli import main
main()"""
BRANCHES = "GET /repos/o/r/branches"


def branch(name):
    return {"name": name, "commit": {"sha": "a" * 40}, "protected": False}


@given(st.text(st.characters(codec="utf-8") | st.sampled_from("/.?#%\\ ")))
def test_a_value_stays_one_path_segment(value):
    if value.strip() in ("", ".", ".."):
        with pytest.raises(Problem):
            path("/a/{}", value)
    else:
        segment = path("/a/{}", value).removeprefix("/a/")
        assert unquote(segment) == value and not set(segment) & set("/?#\\ ")


def test_a_link_from_behind_a_proxy_stays_encrypted():
    from brain.toolkit.services.replies import followed

    here = "https://git.example.org:8443/api/"
    assert followed(here, "http://git.example.org/api/a?page=2") == "https://git.example.org:8443/api/a?page=2"
    assert followed(here, "http://example.com/a") == "http://example.com/a"
    assert followed(here, "b") == f"{here}b"


async def test_the_shared_part(stopped):
    stopped.command = [sys.executable, "-c", IMPATIENT, "serve"]
    await stopped.start()
    chat = stopped.chat()
    assert "/connect github" in await chat.use("github_list", what="gists")
    async with loopback_api(Authorization="Bearer second-key") as api:
        api.on("GET /gists", [], query="per_page")
        for key, said in (("first-kéy", "Copy it again"), ("second-key", "Nothing found")):
            (stopped.home / ".env").write_text(f"GITHUB_TOKEN={key}\nGITHUB_API_URL={api.url}\n")
            assert said in await chat.use("github_list", what="gists")
        api.requests.clear()
        await reading(api, chat)
        await a_change_is_repeated_only_if_it_did_not_run(api, chat)
    assert "Traceback" not in stopped.log(), stopped.log()


async def reading(api, chat):
    def use(**arguments):
        return chat.use("github_list", what="branches", repo="o/r", **arguments)

    def endless(request):
        page = int(request.query.get("page", 1))
        link = {"Link": f'<{api.url}/repos/o/r/branches?page={page + 1}>; rel="next"', "Set-Cookie": "who=one"}
        return answer([branch(f"b{page}"), branch(f"c{page}")], headers=link)

    api.on(BRANCHES, endless, query="per_page page")
    result = await use(limit=3)
    assert "b2" in result and "c2" not in result and "There are more" in result and len(api.requests) == 2
    assert "Cookie" not in api.last.headers
    assert "There are more" in await use(limit=300) and len(api.requests) == 22

    api.on(BRANCHES, [], query="per_page")
    assert "Nothing found" in await use()
    await check_failures(api, use, "/connect github")
    api.fail(DROP, times=2)
    assert "Nothing found" in await use()
    api.fail(DROP, times=3)
    assert "did not answer" in await use()
    api.fail(403, headers={"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": str(int(time.time()) + 3000)})
    assert "limits how often" in await use()
    api.fail(403, {"message": "You have exceeded a secondary rate limit."}, times=3)
    assert "limits how often" in await use()
    api.fail(429, {"error": {"message": "Your credit is used up."}}, times=3)
    assert "Your credit is used up" in await use()
    for body in ({"detail": "Down for maintenance"}, "Down for maintenance"):
        api.fail(503, body, times=3)
        assert "Down for maintenance" in await use()
    api.fail(404, "<html>")
    assert "no such thing" in await use()
    api.fail(200, "<html>Sign in</html>")
    assert "Check GITHUB_API_URL" in await use()
    api.fail(200, gzip.compress(b" " * 2**21), {"Content-Encoding": "gzip"})
    assert "over 1 MB" in await use()

    async with loopback_api() as other:
        other.on("GET /moved", [branch("elsewhere")])
        api.fail(200, [branch("one")], {"Link": f'<{other.url}/moved>; rel="next"'})
        assert "does not get the credential" in await use() and not other.requests
        # Joined to the address, this would make our host a user name.
        api.fail(200, [branch("one")], {"Link": f'<@{other.url.removeprefix("http://")}/moved>; rel="next"'})
        assert "does not get the credential" in await use() and not other.requests
        api.fail(302, headers={"Location": f"{other.url}/moved"})
        assert "elsewhere" in await use() and "Authorization" not in other.last.headers


async def a_change_is_repeated_only_if_it_did_not_run(api, chat):
    api.on("POST /repos/o/r/issues", lambda _: answer({"html_url": "https://github.com/c"}, 201))

    async def use(how, *details, answer=None):
        api.requests.clear()
        api.fail(how, *details)
        return await chat.use("github_issue_write", answer=answer, repo="o/r", title="Hi"), len(api.requests)

    result, sent = await use(429, None, {"Retry-After": "0.01"}, answer="Always")
    assert "Done" in result and sent == 2
    for how in (HANG, DROP, 502):
        result, sent = await use(how)
        assert "may or may not have happened" in result and sent == 1
    result, sent = await use(307, None, {"Location": f"{api.url}/repositories/7"})
    assert "has moved" in result and sent == 1
    result, _ = await use(422, {"message": "Validation Failed", "errors": [{"field": "body", "code": "missing"}]})
    assert "Validation Failed" in result and "missing" in result
