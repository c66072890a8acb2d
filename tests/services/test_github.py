"""Failures and paging are in test_api.py."""

import base64

from tests.services.conftest import card
from tests.support.services import answer

TIME, SHA, REPO, WEB = "2030-05-01T10:00:00Z", "a" * 40, "/repos/o/r", "https://github.com/o/r"
LINK = {"html_url": WEB}
USER = {"login": "dev"}
ISSUE = {"html_url": f"{WEB}/issues/1", "state": "open", "title": "Crash", "user": USER, "updated_at": TIME}
ISSUE |= {"labels": [{"name": "bug"}], "assignees": [USER], "body": "It stops."}
PULL = ISSUE | {"html_url": f"{WEB}/pull/2", "state": "closed", "user": None}
COMMIT = {"sha": SHA, "commit": {"message": "Mend\n\nWhy", "author": {"name": "Dev", "date": TIME}}}
GIST = {"id": "f0", "description": None, "public": False, "files": {"a.py": {"content": "x = 1"}}} | LINK
PROJECT = {"full_name": "o/r", "private": True, "description": None, "language": None, "stargazers_count": 0} | LINK
NOTE = {"id": "9", "repository": {"full_name": "o/r"}, "reason": "mention", "unread": True, "updated_at": TIME}
NOTE["subject"] = {"title": "Crash", "type": "Issue", "url": f"https://api.github.com{REPO}/issues/1"}
RELEASE = {"tag_name": "v1", "name": None, "draft": True, "prerelease": False, "published_at": None} | LINK
RUN = {"id": 5, "name": "CI", "status": "queued", "conclusion": None, "head_branch": "main", "display_title": "Mend"}
WORKFLOW = {"path": ".github/workflows/ci.yml", "name": "CI", "state": "active"}
LISTS = {
    "notifications": (f"{REPO}/notifications", [NOTE], "id 9 | o/r#1 | Issue | Crash | mention | unread"),
    "repositories": ("/user/repos", [PROJECT], "o/r | private | 0 stars"),
    "gists": ("/gists", [GIST], "f0 | a.py | secret"),
    "issues": (f"{REPO}/issues", [ISSUE], "o/r#1 | open issue | Crash | by dev | bug | →dev | 2030-05-01 12:00"),
    "pulls": (f"{REPO}/pulls", [PULL | {"merged_at": TIME}], "o/r#2 | merged pull request | Crash | by ghost"),
    "commits": (f"{REPO}/commits", [COMMIT], "aaaaaaaaaaaa | Mend | Dev"),
    "releases": (f"{REPO}/releases", [RELEASE], "v1 | draft"),
    "workflows": (f"{REPO}/actions/workflows", {"workflows": [WORKFLOW]}, "ci.yml | CI | active"),
    "runs": (f"{REPO}/actions/runs", {"workflow_runs": [RUN | LINK | {"created_at": TIME}]}, "run 5 | CI | queued"),
}


async def test_github(connected):
    api, chat = await connected("GITHUB_API_URL", "GITHUB_TOKEN", X_GitHub_Api_Version="2022-11-28")
    for check in (lists, discussions, files, runs, changes):
        await check(api, chat)


async def lists(api, chat):
    for what, (where, reply, line) in LISTS.items():
        api.on(f"GET {where}", reply, query="per_page all sort state direction")
        assert line in await chat.use("github_list", what=what, repo=f"{WEB}.git")
    for repo in ("o/r/../../user", "o/r?x=1", "../..", ""):
        result = await chat.use("github_list", what="issues", repo=repo)
        assert "owner/name" in result or "only dots" in result
    api.on("GET /search/issues", {"items": [ISSUE]}, query="q per_page")
    assert "Crash" in await chat.use("github_search", query="a&page=9", among="pulls")
    assert api.last.query["q"] == "a&page=9 is:pr"
    api.on("GET /search/code", {"items": [{"repository": PROJECT, "path": "a.py"} | LINK]}, query="q per_page")
    assert "o/r | a.py" in await chat.use("github_search", query="x", among="code")


async def discussions(api, chat):
    pull = PULL | {"head": {"label": "o:fix", "sha": SHA}, "base": {"ref": "main"}, "mergeable_state": "clean"}
    pull |= {"changed_files": 1, "additions": 2, "deletions": 0}
    said = {"user": USER, "created_at": "2030-05-02T10:00:00Z"}
    review = {"user": USER, "state": "APPROVED", "body": "First", "submitted_at": TIME}
    api.on(f"GET {REPO}/issues/2", PULL | {"pull_request": {"merged_at": None}})
    api.on(f"GET {REPO}/pulls/2", lambda request: "+new" if "diff" in request.headers["Accept"] else pull)
    api.on(f"GET {REPO}/issues/2/comments", [said | {"body": "Second"}], query="per_page")
    api.on(f"GET {REPO}/pulls/2/reviews", [review], query="per_page")
    api.on(f"GET {REPO}/pulls/2/comments", [said | {"body": "Typo", "path": "a.py", "line": 3}], query="per_page")
    result = await chat.use("github_issue", repo="o/r", number=2)
    assert f"head {SHA}" in result and "a.py:3" in result and result.index("First") < result.index("Second")
    assert "+new" in await chat.use("github_issue", repo="o/r", number=2, diff=True)


async def files(api, chat):
    def content(request):
        name = request.values["file"]
        if "raw" in request.headers["Accept"]:
            return b"large text"
        data = base64.b64encode({"a b/c?.py": "é".encode(), "a.png": b"\x89PNG"}.get(name, b"")).decode()
        return {"type": "file", "path": name, "sha": SHA, "content": data, "encoding": "base64" if data else "none"}

    api.on(f"GET {REPO}/contents", [{"path": "src", "type": "dir"}])
    api.on(f"GET {REPO}/contents/{{file*}}", content, query="ref")
    for path, said in {
        "": "src/",
        "a b/c?.py": "\né",
        "big": "large text",
        "a.png": "not UTF-8",
        "../x": "dots",
    }.items():
        assert said in await chat.use("github_file", repo="o/r", path=path)
    api.on("GET /gists/f0", GIST)
    assert "x = 1" in await chat.use("github_gist", id="https://gist.github.com/dev/f0")


async def runs(api, chat):
    jobs = [{"id": n, "name": f"job{n}", "status": "completed", "conclusion": "failure"} | LINK for n in (1, 2)]
    log = ["setting up"] * 100 + ["assert 1 == 2", "##[error]Exit code 1", *["cleaning up"] * 100]
    api.on(f"GET {REPO}/actions/runs/5/jobs", {"jobs": jobs}, query="per_page")
    api.on(f"GET {REPO}/actions/jobs/1/logs", lambda _: answer(None, 302, {"Location": f"{api.url}/log"}))
    api.on(f"GET {REPO}/actions/jobs/2/logs", lambda _: answer({"message": "Gone"}, 410))
    api.on("GET /log", "\n".join(f"{TIME} {line}" for line in log))
    result = await chat.use("github_run", repo="o/r", run=5)
    assert "\nassert 1 == 2\n" in result and "cleaning up" not in result and "No log of job2" in result


async def changes(api, chat):
    async def sends(tool, route, reply=LINK, status=201, /, **arguments):
        api.on(route, lambda _: answer(reply, status))
        repo = {"repo": "o/r"} if REPO in route else {}
        result = await chat.use(f"github_{tool}", answer="once", **repo, **arguments)
        assert f"{api.last.method} {api.last.path}" == route and "failed" not in result
        return api.last.body and api.last.json

    api.on(f"GET {REPO}/issues/1", ISSUE)
    assert '"Crash" by dev' in await card(chat, "github_comment", repo="o/r", number=1, body="Yes")
    merge = await card(chat, "github_merge", repo="o/r", number=2, head=SHA, method="merge")
    assert 'merge "Crash" by ghost in o/r into main' in merge and SHA not in merge
    api.on(f"GET {REPO}/actions/runs/5", {"name": "CI", "display_title": "Fix it"})
    api.on("GET /notifications/threads/9", {"subject": {"title": "Crash"}})
    assert 'cancel the run "CI: Fix it" in o/r' in await card(
        chat, "github_run_control", repo="o/r", run=5, action="cancel"
    )
    assert "mark 1 notification as read" in await card(chat, "github_mark_read", ids=[9])
    assert await sends("issue_write", f"POST {REPO}/issues", title="T") == {"title": "T"}
    assert await sends("issue_write", f"PATCH {REPO}/issues/1", LINK, 200, number=1, labels=[]) == {"labels": []}
    assert (await sends("pull_create", f"POST {REPO}/pulls", title="T", head="fix", base="main"))["head"] == "fix"
    review = {"number": 2, "head": SHA, "verdict": "approve", "comments": [{"path": "a", "line": 1, "body": "b"}]}
    sent = await sends("review", f"POST {REPO}/pulls/2/reviews", LINK, 200, **review)
    assert sent == {"commit_id": SHA, "event": "APPROVE", "comments": review["comments"]}
    sent = await sends("merge", f"PUT {REPO}/pulls/2/merge", {"sha": SHA}, 200, number=2, head=SHA, method="squash")
    assert sent == {"sha": SHA, "merge_method": "squash"}
    api.on(f"GET {REPO}/commits/main", SHA)
    sent = await sends("branch", f"POST {REPO}/git/refs", {}, name="fix", start="main")
    assert sent == {"ref": "refs/heads/fix", "sha": SHA}
    file = {"branch": "fix", "path": "a/b", "content": "é", "message": "M"}
    assert (await sends("file_write", f"PUT {REPO}/contents/a/b", {"commit": LINK}, **file))["content"] == "w6k="
    route = f"POST {REPO}/actions/workflows/ci.yml/dispatches"
    assert await sends("workflow_start", route, None, 204, workflow="ci.yml", ref="main") == {"ref": "main"}
    await sends("run_control", f"POST {REPO}/actions/runs/5/cancel", {}, 202, run=5, action="cancel")
    assert (await sends("release_create", f"POST {REPO}/releases", tag="v1", draft=True))["draft"]
    assert (await sends("gist_create", "POST /gists", files={"a": "b"}))["public"] is False
    await sends("mark_read", "PATCH /notifications/threads/9", None, 205, ids=[9])
