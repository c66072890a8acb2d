"""What each change would do. A number tells the owner nothing, so a card names what it stands for."""

import asyncio
from typing import Any

from brain.core.base.phrases import code, code_block
from brain.core.base.translatable import Translatable, translatable
from brain.toolkit.services.api import Json
from brain.toolkit.services.wording import MOST_LISTED, bullets, counted, titled
from skills.github.lines import login
from skills.github.service import GITHUB, at
from wolfeel import Context, Effect, Need


def _need(why: str, *explains: str, detail: str = "") -> Need:
    return Need(Effect.OUTWARD, why, detail, explains=("repo", "number", *explains))


def _name(repo: str) -> str:
    return at(repo).removeprefix("/repos/")


def _titled(item: Json, repo: str) -> str:
    return f"{titled(item['title'])} by {login(item['user'])} in {_name(repo)}"


async def _issue(context: Context, repo: str, number: int) -> str:
    return _titled(await GITHUB.get(context, at(repo, "/issues/{}", number)), repo)


async def marking(context: Context, ids: list[int]) -> Need:
    """GitHub cannot mark a notification as unread again."""
    threads = await asyncio.gather(*(GITHUB.get(context, f"/notifications/threads/{n}") for n in ids[:MOST_LISTED]))
    detail = bullets([thread["subject"]["title"] for thread in threads], len(ids))
    return _need(f"mark {counted(len(ids), 'notification')} as read on GitHub", "ids", detail=detail)


async def writing_an_issue(context: Context, repo: str, number: int | None, state: str | None) -> Need:
    if not number:
        return _need(Translatable("open an issue in {repo} on GitHub, in your name", repo=_name(repo)))
    verb = {"closed": "close", "open": "reopen", None: "change"}[state]
    title = await _issue(context, repo, number)
    return _need(Translatable("{verb} {title} on GitHub, in your name", verb=translatable(verb), title=title), "state")


async def commenting(context: Context, repo: str, number: int) -> Need:
    return _need(Translatable("comment on {title} on GitHub, in your name", title=await _issue(context, repo, number)))


def opening_a_pull(repo: str, head: str, base: str) -> Need:
    why = f"open a pull request from {head} into {base} in {_name(repo)} on GitHub, in your name"
    return _need(why, "head", "base")


async def reviewing(context: Context, repo: str, number: int, verdict: str, comments: list[Any] | None) -> Need:
    verb = {"approve": "approve", "request_changes": "ask for changes to", "comment": "review"}[verdict]
    remarks = "\n\n".join(f"{code(f'{each.path}:{each.line}')}\n{code_block(each.body)}" for each in comments or ())
    why = f"{verb} {await _issue(context, repo, number)} on GitHub, in your name"
    return _need(why, "head", "verdict", "comments", detail=remarks)


async def merging(context: Context, repo: str, number: int) -> Need:
    pull = await GITHUB.get(context, at(repo, "/pulls/{}", number))
    return _need(f"merge {_titled(pull, repo)} into {pull['base']['ref']}", "head")


def branching(repo: str, name: str, start: str) -> Need:
    return _need(f"make the branch {name} from {start} in {_name(repo)} on GitHub", "name", "start")


def committing(repo: str, branch: str, path: str, sha: str) -> Need:
    verb = "replace" if sha else "add"
    return _need(f"{verb} {path} on the branch {branch} of {_name(repo)} on GitHub", "branch", "path", "sha")


def starting_a_workflow(repo: str, workflow: str, ref: str) -> Need:
    return _need(f"start the workflow {workflow} on {ref} in {_name(repo)} on GitHub", "workflow", "ref")


async def controlling_a_run(context: Context, repo: str, run: int, action: str) -> Need:
    about = await GITHUB.get(context, at(repo, "/actions/runs/{}", run))
    verb = {"rerun": "repeat", "rerun-failed-jobs": "repeat the failed jobs of", "cancel": "cancel"}[action]
    name = titled(f"{about['name']}: {about['display_title']}")
    return _need(f"{verb} the run {name} in {_name(repo)} on GitHub", "run", "action")


def releasing(repo: str, tag: str, draft: bool) -> Need:
    return _need(f"{'draft' if draft else 'publish'} the release {tag} of {_name(repo)} on GitHub", "tag", "draft")


def making_a_gist(files: dict[str, str], public: bool) -> Need:
    who = "everyone can find" if public else "anyone with its link can read"
    detail = "\n\n".join(f"{code(name)}\n{code_block(content)}" for name, content in files.items())
    return _need(f"make a gist on GitHub that {who}", "files", "public", detail=detail)
