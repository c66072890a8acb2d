from tests.services.conftest import card
from tests.support.services import answer, check_failures

PROJECT, TIME, WEB = "/api/v4/projects/g%2Fsub%2Fp", "2030-05-01T10:00:00.000Z", "https://gitlab.com/g/sub/p"
AUTHOR = {"author": {"username": "dev"}}
ISSUE = {"references": {"full": "g/sub/p#1"}, "state": "opened", "title": "Crash", "labels": ["bug"], "web_url": WEB}
ISSUE |= AUTHOR | {"description": None, "updated_at": TIME}
REQUEST = ISSUE | {"source_branch": "fix", "target_branch": "main", "head_pipeline": {"status": "failed"}}


async def test_gitlab(connected):
    api, chat = await connected("GITLAB_URL", "GITLAB_TOKEN")

    def issues(request):
        link = {} if "page" in request.query else {"Link": f'<{api.url}{PROJECT}/issues?page=2>; rel="next"'}
        return answer([ISSUE if link else ISSUE | {"title": "Second"}], headers=link)

    api.on(f"GET {PROJECT}/issues", issues, query="state scope per_page page")
    result = await chat.use("gitlab_list", what="issues", project=f"{WEB}/-/issues")
    assert "g/sub/p#1 | opened | Crash | by dev | bug" in result and "Second" in result
    api.on("GET /api/v4/merge_requests", [], query="state scope per_page")
    assert "Nothing found" in await chat.use("gitlab_list", what="merge_requests")
    assert api.last.query["scope"] == "assigned_to_me"
    await check_failures(api, lambda: chat.use("gitlab_list", what="merge_requests"), "/connect gitlab")
    for where, item, said in (
        ("/api/v4/todos", AUTHOR | {"action_name": "assigned", "body": "Crash", "target_url": WEB}, "assigned | dev"),
        ("/api/v4/projects", {"path_with_namespace": "g/p", "description": None, "web_url": WEB}, "g/p | https"),
        (f"{PROJECT}/pipelines", {"id": 4, "status": "failed", "ref": "main", "web_url": WEB}, "4 | failed | main"),
    ):
        api.on(f"GET {where}", [item], query="per_page membership simple order_by")
        assert said in await chat.use("gitlab_list", what=where.rpartition("/")[2], project="g/sub/p")

    one = {"project": "g/sub/p", "kind": "merge_request", "number": 2}
    notes = [AUTHOR | {"created_at": TIME, "body": body, "system": body == "pushed"} for body in ("pushed", "Good")]
    api.on(f"GET {PROJECT}/merge_requests/2", REQUEST)
    api.on(f"GET {PROJECT}/merge_requests/2/notes", notes, query="per_page sort")
    api.on(
        f"GET {PROJECT}/merge_requests/2/diffs", [{"old_path": "a", "new_path": "b", "diff": "+x"}], query="per_page"
    )
    result = await chat.use("gitlab_read", **one)
    assert "fix into main" in result and "pipeline failed" in result and "Good" in result and "pushed" not in result
    assert "+++ b\n+x" in await chat.use("gitlab_read", diff=True, **one)
    api.on(f"GET {PROJECT}/repository/files/src%2Fa.py/raw", b"x = 1", query="ref")
    api.on(f"GET {PROJECT}/repository/tree", [{"path": "src/lib", "type": "tree"}], query="path per_page")
    assert "x = 1" in await chat.use("gitlab_file", project="g/sub/p", path="src/a.py")
    assert "src/lib/" in await chat.use("gitlab_file", project="g/sub/p", path="src/")

    for route in ("POST {}/merge_requests/2/notes", "PUT {}/merge_requests/2", "POST {}/issues"):
        api.on(route.format(PROJECT), {"web_url": WEB} if "notes" not in route else {"id": 1})
    assert 'comment on "Crash" in g/sub/p on GitLab' in await card(chat, "gitlab_comment", body="Hi", **one)
    await chat.use("gitlab_comment", answer="once", body="\n/merge\r\n/cl\rose now\n/usr/bin", **one)
    assert api.last.json == {"body": "\\/merge\n /close now\n/usr/bin"}
    await chat.use("gitlab_write", answer="once", action="close", **one)
    assert api.last.json == {"state_event": "close"}
    await chat.use("gitlab_write", answer="once", project="g/sub/p", kind="issue", title="T", description="a\n/lock")
    assert api.last.json == {"title": "T", "description": "a\n /lock"}
