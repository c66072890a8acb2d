import asyncio
import base64
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from brain.toolkit.services import api
from brain.toolkit.services.api import Refused, as_text, facts, given, listing
from skills.github import cards
from skills.github.lines import Lines, written
from skills.github.service import GITHUB, Number, Repo, at, contents
from wolfeel import Context, Effect, Problem, tool

MOST_REMARKS = 500
FAILED_LOGS, LOG_LINES = 3, 60
Limit = Annotated[int, Field(ge=1, le=300)]
Text = Annotated[str, Field(min_length=1)]
Head = Annotated[str, Field(pattern=r"^[0-9a-f]{40}$", description="The head commit that you read")]
reads = tool(Effect.READ, outside="GitHub", remote=True, secrets="keep", settings=["GITHUB_TOKEN"])
changes = tool(Effect.OUTWARD, secrets="keep", settings=["GITHUB_TOKEN"])
_OWN = {"notifications": "/notifications", "repositories": "/user/repos", "gists": "/gists"}


class LineComment(BaseModel):
    path: str
    line: Annotated[int, Field(ge=1, description="In the new file")]
    body: str


@reads
async def github_list(
    context: Context,
    what: Literal[
        "notifications",
        "repositories",
        "gists",
        "issues",
        "pulls",
        "commits",
        "branches",
        "releases",
        "workflows",
        "runs",
    ],
    repo: Repo = "",
    state: Annotated[Literal["open", "closed", "all"], Field(description='"all" adds read notifications')] = "open",
    branch: Annotated[str, Field(description="For commits and runs")] = "",
    limit: Limit = 20,
) -> str:
    """List the owner's notifications, repositories or gists, or what a repository has."""
    filters: dict[str, api.Json] = {
        "notifications": {"all": state == "all"},
        "repositories": {"sort": "pushed"},
        "issues": {"state": state, "sort": "updated"},
        "pulls": {"state": state, "sort": "updated", "direction": "desc"},
        "commits": {"sha": branch},
        "runs": {"branch": branch},
    }
    items = {"runs": "workflow_runs", "workflows": "workflows"}.get(what, "")
    own = what in _OWN and not (repo and what == "notifications")
    where = _OWN[what] if own else at(repo, "/actions/{}" if items else "/{}", what)
    size = min(limit, 50 if what == "notifications" else 100)
    found, more = await GITHUB.pages(context, where, limit, items=items, per_page=size, **filters.get(what, {}))
    return listing(list(map(getattr(Lines(context), what), found)), more)


@reads
async def github_search(
    context: Context,
    query: Text,
    among: Literal["issues", "pulls", "repositories", "code", "commits"],
    limit: Limit = 20,
) -> str:
    """Search GitHub, in its own query syntax."""
    query += {"issues": " is:issue", "pulls": " is:pr"}.get(among, "")
    where = f"/search/{'issues' if among == 'pulls' else among}"
    found, more = await GITHUB.pages(context, where, limit, items="items", q=query, per_page=min(limit, 100))
    return listing(list(map(getattr(Lines(context), among), found)), more)


@reads
async def github_issue(context: Context, repo: Repo, number: Number, diff: bool = False) -> str:
    """Read an issue or a pull request with its comments and reviews, or else a pull request's diff."""
    issue_at, pull_at, lines = at(repo, "/issues/{}", number), at(repo, "/pulls/{}", number), Lines(context)
    if diff:
        reply = await GITHUB.request(context, "GET", pull_at, headers={"Accept": "application/vnd.github.diff"})
        return reply.text or "It changes nothing."
    issue = await GITHUB.get(context, issue_at)
    head, sources = [lines.issues(issue)], [f"{issue_at}/comments"]
    if "pull_request" in issue:
        pull = await GITHUB.get(context, pull_at)
        size = f"{pull['changed_files']} files, +{pull['additions']} -{pull['deletions']}"
        branches = f"{pull['head']['label']} into {pull['base']['ref']}"
        head.append(facts(branches, f"head {pull['head']['sha']}", size, f"merge state: {pull['mergeable_state']}"))
        sources += [f"{pull_at}/reviews", f"{pull_at}/comments"]
    pages = await asyncio.gather(*(GITHUB.pages(context, source, MOST_REMARKS, per_page=100) for source in sources))
    remarks = sorted((remark for found, _ in pages for remark in found), key=written)
    cut = [f"(Only the first {MOST_REMARKS} comments are shown.)"] if any(more for _, more in pages) else []
    return "\n".join([*head, issue.get("body") or "", *map(lines.remark, remarks), *cut])


@reads
async def github_file(context: Context, repo: Repo, path: str = "", ref: str = "") -> str:
    """Read a file or list a folder, at a branch, tag or commit."""
    found = await GITHUB.get(context, contents(repo, path), ref=ref)
    if isinstance(found, list):
        names = [entry["path"] + ("/" if entry["type"] == "dir" else "") for entry in found]
        return listing(names if len(names) < 1000 else [*names, "(GitHub lists only 1,000 entries.)"])
    if found["type"] != "file":
        return facts(found["path"], found["type"], found.get("target") or found.get("submodule_git_url"))
    content = base64.b64decode(found["content"])
    if found["encoding"] != "base64":  # A file of over 1 MB comes without its content.
        raw = {"Accept": "application/vnd.github.raw+json"}
        content = (await GITHUB.request(context, "GET", contents(repo, path), query={"ref": ref}, headers=raw)).content
    return f"{found['path']} (sha {found['sha']})\n{as_text(content)}"


@reads
async def github_run(context: Context, repo: Repo, run: Number) -> str:
    """Show an Actions run's jobs, and the end of the log of those that failed."""
    jobs, more = await GITHUB.pages(context, at(repo, "/actions/runs/{}/jobs", run), 300, items="jobs", per_page=100)
    lines = [facts(job["name"], job["conclusion"] or job["status"], job["html_url"]) for job in jobs]
    for job in [job for job in jobs if job["conclusion"] == "failure"][:FAILED_LOGS]:
        try:
            log = (await GITHUB.request(context, "GET", at(repo, "/actions/jobs/{}/logs", job["id"]))).text
        except Refused as refusal:
            lines.append(f"--- No log of {job['name']}: {refusal}")
            continue
        # Clean-up steps follow the error, and every line starts with a time.
        before, mark, after = log.rpartition("##[error]")
        end = (before + mark + after.partition("\n")[0] if mark else log).splitlines()[-LOG_LINES:]
        lines += [f"--- Log of {job['name']}", *(line.split("Z ", 1)[-1][:500] for line in end)]
    return listing(lines, more, empty="It has no jobs yet.")


@reads
async def github_gist(context: Context, id: Text) -> str:
    """Read a gist."""
    gist = await GITHUB.get(context, api.path("/gists/{}", id.rstrip("/").rpartition("/")[2]))
    files = (
        f"--- {name}{' (only its start)' if file.get('truncated') else ''}\n{file.get('content', '')}"
        for name, file in gist["files"].items()
    )
    return "\n".join([Lines(context).gists(gist), *files])


@changes
async def github_mark_read(context: Context, ids: Annotated[list[int], Field(min_length=1, max_length=50)]) -> str:
    """Mark notifications as read."""
    for each in ids:
        await GITHUB.send(context, "PATCH", f"/notifications/threads/{each}")
    return f"Marked {len(ids)} as read."


@changes
async def github_issue_write(
    context: Context,
    repo: Repo,
    number: Annotated[int | None, Field(ge=1, description="Leave out to open a new issue")] = None,
    title: str | None = None,
    body: str | None = None,
    state: Literal["open", "closed"] | None = None,
    labels: list[str] | None = None,
    assignees: list[str] | None = None,
) -> str:
    """Open an issue, or change an issue or pull request. Each field given replaces what is there."""
    fields = given(title=title, body=body, state=state, labels=labels, assignees=assignees)
    if number:
        return await _write(context, "PATCH", at(repo, "/issues/{}", number), fields)
    if not title or fields.pop("state", "open") != "open":
        raise Problem("A new issue needs a title, and starts open. To change one, give its number.")
    return await _write(context, "POST", at(repo, "/issues"), fields)


@changes
async def github_comment(context: Context, repo: Repo, number: Number, body: Text) -> str:
    """Comment on an issue or pull request."""
    return await _write(context, "POST", at(repo, "/issues/{}/comments", number), {"body": body})


@changes
async def github_pull_create(
    context: Context, repo: Repo, title: Text, head: Text, base: Text, body: str = "", draft: bool = False
) -> str:
    """Open a pull request from the branch `head` into `base`."""
    fields = given(title=title, head=head, base=base, body=body, draft=draft)
    return await _write(context, "POST", at(repo, "/pulls"), fields)


@changes
async def github_review(
    context: Context,
    repo: Repo,
    number: Number,
    head: Head,
    verdict: Literal["approve", "request_changes", "comment"],
    body: str = "",
    comments: list[LineComment] | None = None,
) -> str:
    """Review a pull request."""
    on_lines = [comment.model_dump() for comment in comments or ()]
    fields = given(commit_id=head, event=verdict.upper(), body=body or None, comments=on_lines or None)
    return await _write(context, "POST", at(repo, "/pulls/{}/reviews", number), fields)


@changes
async def github_merge(
    context: Context, repo: Repo, number: Number, head: Head, method: Literal["merge", "squash", "rebase"]
) -> str:
    """Merge a pull request, unless it has gained commits since `head`."""
    fields = {"sha": head, "merge_method": method}
    merged = await GITHUB.send(context, "PUT", at(repo, "/pulls/{}/merge", number), fields)
    return f"Merged as {merged['sha']}."


@changes
async def github_branch(context: Context, repo: Repo, name: Text, start: Text) -> str:
    """Make a branch at `start`: a branch, tag or commit."""
    only_sha = {"Accept": "application/vnd.github.sha"}
    sha = (await GITHUB.request(context, "GET", at(repo, "/commits/{}", start), headers=only_sha)).text.strip()
    await GITHUB.send(context, "POST", at(repo, "/git/refs"), {"ref": f"refs/heads/{name}", "sha": sha})
    return "Made the branch."


@changes
async def github_file_write(
    context: Context,
    repo: Repo,
    branch: Text,
    path: Text,
    content: str,
    message: Text,
    sha: Annotated[str, Field(description="From github_file, to replace a file")] = "",
) -> str:
    """Commit one whole file."""
    fields = given(branch=branch, message=message, content=base64.b64encode(content.encode()).decode(), sha=sha or None)
    done = await GITHUB.send(context, "PUT", contents(repo, path), fields)
    return f"Done: {done['commit']['html_url']}"


@changes
async def github_workflow_start(
    context: Context,
    repo: Repo,
    workflow: Annotated[str, Field(description="Its file, such as ci.yml")],
    ref: Text,
    inputs: dict[str, str] | None = None,
) -> str:
    """Start an Actions workflow on a branch or tag."""
    where = at(repo, "/actions/workflows/{}/dispatches", workflow.removeprefix(".github/workflows/"))
    await GITHUB.send(context, "POST", where, given(ref=ref, inputs=inputs))
    return "Started. It shows among the runs in a few seconds."


@changes
async def github_run_control(
    context: Context, repo: Repo, run: Number, action: Literal["rerun", "rerun-failed-jobs", "cancel"]
) -> str:
    """Repeat or cancel an Actions run."""
    await GITHUB.send(context, "POST", at(repo, "/actions/runs/{}/{}", run, action))
    return "GitHub accepted it."


@changes
async def github_release_create(
    context: Context,
    repo: Repo,
    tag: Text,
    draft: bool,
    name: str | None = None,
    body: Annotated[str | None, Field(description="Default: GitHub writes the notes")] = None,
    target: Annotated[str | None, Field(description="Where a new tag goes")] = None,
    prerelease: bool = False,
) -> str:
    """Make a release."""
    fields = given(tag_name=tag, name=name, body=body, target_commitish=target, draft=draft, prerelease=prerelease)
    return await _write(context, "POST", at(repo, "/releases"), fields | {"generate_release_notes": body is None})


@changes
async def github_gist_create(
    context: Context,
    files: Annotated[dict[str, str], Field(min_length=1, description="Name to content")],
    description: str = "",
    public: bool = False,
) -> str:
    """Make a gist. Anyone who has its link can read it."""
    named = {name: {"content": content} for name, content in files.items()}
    return await _write(context, "POST", "/gists", given(files=named, description=description, public=public))


github_mark_read.assess(cards.marking)
github_issue_write.assess(cards.writing_an_issue)
github_comment.assess(cards.commenting)
github_pull_create.assess(cards.opening_a_pull)
github_review.assess(cards.reviewing)
github_merge.assess(cards.merging)
github_branch.assess(cards.branching)
github_file_write.assess(cards.committing)
github_workflow_start.assess(cards.starting_a_workflow)
github_run_control.assess(cards.controlling_a_run)
github_release_create.assess(cards.releasing)
github_gist_create.assess(cards.making_a_gist)


async def _write(context: Context, method: str, where: str, fields: api.Json) -> str:
    if not fields:
        raise Problem("Give at least one field to change.")
    return f"Done: {(await GITHUB.send(context, method, where, fields))['html_url']}"
