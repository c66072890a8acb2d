import re
from typing import Annotated, Literal

from pydantic import Field

from brain.core.base.phrases import shorten
from brain.core.base.settings import Setting, web_address
from brain.core.base.translatable import Translatable
from brain.toolkit.services import api
from brain.toolkit.services.api import Json, Service, as_text, clock, facts, given, key_header, listing
from brain.toolkit.services.wording import titled
from wolfeel import Context, Effect, Need, Problem, tool


def _address(text: str) -> str:
    return web_address(text).removesuffix("/api/v4") + "/api/v4"


GITLAB_TOKEN = Setting("GITLAB_TOKEN", "A personal access token with the `api` or `read_api` scope.", "", str)
GITLAB_URL = Setting("GITLAB_URL", "Your own GitLab server, if you have one.", "https://gitlab.com/api/v4", _address)
GITLAB = Service("GitLab", GITLAB_URL, key_header(GITLAB_TOKEN), "The owner sends /connect gitlab with a new token.")
MOST_ITEMS = 500
Project = Annotated[str, Field(description="group/name")]
Kind = Literal["issue", "merge_request"]
Number = Annotated[int, Field(ge=1)]
Text = Annotated[str, Field(min_length=1)]
reads = tool(Effect.READ, outside="GitLab", remote=True, secrets="keep", settings=["GITLAB_TOKEN"])
changes = tool(Effect.OUTWARD, secrets="keep", settings=["GITLAB_TOKEN"])


@reads
async def gitlab_list(
    context: Context,
    what: Literal["todos", "projects", "issues", "merge_requests", "pipelines"],
    project: Annotated[str, Field(description="group/name. Without it: what is assigned to the owner")] = "",
    search: Annotated[str, Field(description="For projects, issues and merge requests")] = "",
    state: Literal["opened", "closed", "merged", "all"] = "opened",
    limit: Annotated[int, Field(ge=1, le=300)] = 20,
) -> str:
    """List the owner's to-dos or projects, or issues, merge requests or pipelines."""
    in_project = what == "pipelines" or (project and what in ("issues", "merge_requests"))
    where = _at(project, f"/{what}") if in_project else f"/{what}"
    query: Json = {"per_page": min(limit, 100)}
    if what == "projects":
        query |= {"search": search, "membership": True, "simple": True, "order_by": "last_activity_at"}
    elif what in ("issues", "merge_requests"):
        query |= {"search": search, "state": state, "scope": "all" if project else "assigned_to_me"}
    found, more = await GITLAB.pages(context, where, limit, **query)
    time = clock(context)
    return listing([facts(*_about(what, each), time(each.get("updated_at"))) for each in found], more)


@reads
async def gitlab_read(context: Context, project: Project, kind: Kind, number: Number, diff: bool = False) -> str:
    """Read an issue or merge request with its comments, or else a merge request's diff."""
    where, time = _at(project, "/{}s/{}", kind, number), clock(context)
    if diff and kind == "merge_request":
        files, more = await GITLAB.pages(context, f"{where}/diffs", MOST_ITEMS, per_page=30)
        lines = [f"--- {f['old_path']}\n+++ {f['new_path']}\n{f['diff'] or '(GitLab shows no diff.)'}" for f in files]
        return listing(lines, more, empty="It changes nothing.")
    item = await GITLAB.get(context, where)
    notes, more = await GITLAB.pages(context, f"{where}/notes", MOST_ITEMS, per_page=100, sort="asc")
    pipeline = item.get("head_pipeline")
    head = facts(*_about(kind, item), item.get("detailed_merge_status"), pipeline and f"pipeline {pipeline['status']}")
    said = (f"--- {n['author']['username']} | {time(n['created_at'])}\n{n['body']}" for n in notes if not n["system"])
    return listing([head, item["description"] or "", *said], more)


@reads
async def gitlab_file(context: Context, project: Project, path: str = "", ref: str = "") -> str:
    """Read a file, or list a folder (end its path with /), at a branch, tag or commit."""
    if path and not path.endswith("/"):
        where = _at(project, "/repository/files/{}/raw", path.lstrip("/"))
        reply = await GITLAB.request(context, "GET", where, query={"ref": ref or "HEAD"})
        return as_text(reply.content) or "It is empty."
    where = _at(project, "/repository/tree")
    found, more = await GITLAB.pages(context, where, MOST_ITEMS, path=path.strip("/"), ref=ref, per_page=100)
    return listing([entry["path"] + ("/" if entry["type"] == "tree" else "") for entry in found], more)


@changes
async def gitlab_write(
    context: Context,
    project: Project,
    kind: Kind,
    number: Annotated[int | None, Field(ge=1, description="Leave out to open a new one")] = None,
    title: str | None = None,
    description: str | None = None,
    labels: list[str] | None = None,
    action: Literal["close", "reopen"] | None = None,
    source_branch: str | None = None,
    target_branch: str | None = None,
) -> str:
    """Open or change an issue or merge request. Each field given replaces what is there."""
    fields = given(title=title, description=description and _as_text(description), state_event=action)
    if labels is not None:
        fields["labels"] = ",".join(labels)
    if kind == "merge_request":
        fields |= given(source_branch=None if number else source_branch, target_branch=target_branch)
    is_complete = fields if number else (title and not action)
    if not is_complete:
        raise Problem("Give a title to open a new one, or a number and what to change.")
    where = _at(project, "/{}s/{}", kind, number) if number else _at(project, "/{}s", kind)
    done = await GITLAB.send(context, "PUT" if number else "POST", where, fields)
    return f"Done: {done['web_url']}"


@changes
async def gitlab_comment(context: Context, project: Project, kind: Kind, number: Number, body: Text) -> str:
    """Comment on an issue or merge request."""
    await GITLAB.send(context, "POST", _at(project, "/{}s/{}/notes", kind, number), {"body": _as_text(body)})
    return "Commented."


@gitlab_write.assess
async def _writing(context: Context, project: str, kind: str, number: int | None, action: str | None) -> Need:
    if not number:
        return _need(f"open {'an issue' if kind == 'issue' else 'a merge request'}", project)
    return _need(f"{action or 'change'} {await _title(context, project, kind, number)}", project)


@gitlab_comment.assess
async def _commenting(context: Context, project: str, kind: str, number: int) -> Need:
    return _need(Translatable("comment on {title}", title=await _title(context, project, kind, number)), project)


async def _title(context: Context, project: str, kind: str, number: int) -> str:
    return titled((await GITLAB.get(context, _at(project, "/{}s/{}", kind, number)))["title"])


def _need(does: str, project: str) -> Need:
    why = Translatable("{change} in {project} on GitLab, in your name", change=does, project=_name(project))
    return Need(Effect.OUTWARD, why, explains=("project", "kind", "number", "action"))


def _name(project: str) -> str:
    if not (name := re.sub(r"^https?://[^/]+|/-/.*|\.git$", "", project.strip()).strip("/")):
        raise Problem("Give the project, as group/name.")
    return name


def _at(project: str, template: str, *values: object) -> str:
    return api.path("/projects/{}" + template, _name(project), *values)


def _as_text(markdown: str) -> str:
    """GitLab runs a line such as "/merge" as a command. A space stops that, but would be trimmed at the start."""
    text = re.sub(r"(?m)^(?=/\w+(\s|$))", " ", markdown.replace("\r", ""))
    return re.sub(r"\A\s*(?=/\w+(\s|$))", r"\\", text)


def _about(what: str, item: Json) -> tuple[object, ...]:
    match what:
        case "todos":
            return item["action_name"], item["author"]["username"], shorten(item["body"], 200), item["target_url"]
        case "projects":
            return item["path_with_namespace"], shorten(item["description"] or "", 160), item["web_url"]
        case "pipelines":
            return f"pipeline {item['id']}", item["status"], item["ref"], item["web_url"]
    branches = "source_branch" in item and f"{item['source_branch']} into {item['target_branch']}"
    author, labels = f"by {item['author']['username']}", ", ".join(item["labels"])
    return item["references"]["full"], item["state"], item["title"], author, labels, branches, item["web_url"]
