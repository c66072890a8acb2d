"""Every value travels as a GraphQL variable, so no text can change a query."""

from typing import Annotated, Any, Literal, get_args

from pydantic import Field

from brain.core.base.settings import Setting, web_address
from brain.core.base.translatable import Translatable
from brain.toolkit.services.api import MOST_PAGES, Json, Service, clock, facts, given, key_header, listing
from brain.toolkit.services.replies import reason
from brain.toolkit.services.wording import titled
from wolfeel import Context, Effect, Need, Problem, tool

LINEAR_API_KEY = Setting("LINEAR_API_KEY", "A personal API key, from Settings, Security & access.", "", str)
LINEAR_API_URL = Setting("LINEAR_API_URL", "Linear's API.", "https://api.linear.app", web_address)
LINEAR = Service(
    "Linear", LINEAR_API_URL, key_header(LINEAR_API_KEY, "{}"), "The owner sends /connect linear with a new key."
)
Priority = Literal["none", "urgent", "high", "medium", "low"]  # in the order of Linear's numbers
Text = Annotated[str, Field(min_length=1)]
reads = tool(Effect.READ, outside="Linear", remote=True, secrets="keep", settings=["LINEAR_API_KEY"])
changes = tool(Effect.OUTWARD, secrets="keep", settings=["LINEAR_API_KEY"])

_PAGE = "pageInfo { hasNextPage endCursor }"
_ISSUE = "identifier title url priorityLabel dueDate state { name } assignee { name } project { name }"
_ISSUES = f"""query($filter: IssueFilter, $first: Int, $after: String) {{
    page: issues(filter: $filter, first: $first, after: $after, orderBy: updatedAt) {{
    nodes {{ {_ISSUE} }} {_PAGE} }} }}"""
_COMMENTS = f"""query($filter: CommentFilter, $first: Int, $after: String) {{
    page: comments(filter: $filter, first: $first, after: $after) {{
    nodes {{ body createdAt user {{ name }} }} {_PAGE} }} }}"""
_TEAMS = f"""query($first: Int, $after: String) {{ page: teams(first: $first, after: $after) {{
    nodes {{ key name states {{ nodes {{ name }} }} activeCycle {{ number endsAt progress }} }} {_PAGE} }} }}"""
_PROJECTS = f"""query($first: Int, $after: String) {{
    page: projects(first: $first, after: $after, orderBy: updatedAt) {{
    nodes {{ name url progress targetDate status {{ name }} }} {_PAGE} }} }}"""
_ONE = f"query($id: String!) {{ issue(id: $id) {{ id description team {{ key }} {_ISSUE} }} }}"
_CREATE = "mutation($input: IssueCreateInput!) { done: issueCreate(input: $input) { success issue { url } } }"
_UPDATE = """mutation($id: String!, $input: IssueUpdateInput!) {
    done: issueUpdate(id: $id, input: $input) { success issue { url } } }"""
_COMMENT = "mutation($input: CommentCreateInput!) { done: commentCreate(input: $input) { success comment { url } } }"
_LISTS = {"Team": "teams", "User": "users", "Project": "projects", "WorkflowState": "workflowStates"}


@reads
async def linear_issues(
    context: Context,
    search: Annotated[str, Field(description="In the title or description")] = "",
    team: str = "",
    assignee: str = "",
    project: str = "",
    current_cycle: bool = False,
    closed_too: bool = False,
    limit: Annotated[int, Field(ge=1, le=250)] = 25,
) -> str:
    """List issues, the latest changed first."""
    words = [{"or": [{f: {"containsIgnoreCase": word}} for f in ("title", "description")]} for word in search.split()]
    conditions = {
        "and": words,
        "team": team and _named(team, "key", "name"),
        "assignee": assignee and _person(assignee),
        "project": project and _named(project, "name"),
        "cycle": current_cycle and {"isActive": {"eq": True}},
        "state": not closed_too and {"type": {"nin": ["completed", "canceled", "duplicate"]}},
    }
    found, more = await _pages(context, _ISSUES, limit, filter={k: v for k, v in conditions.items() if v})
    return listing(list(map(_line, found)), more)


@reads
async def linear_issue(context: Context, issue: Text) -> str:
    """Read an issue with its comments."""
    found, time = await _issue(context, issue), clock(context)
    comments, more = await _pages(context, _COMMENTS, 250, filter={"issue": {"id": {"eq": found["id"]}}})
    comments.sort(key=lambda comment: comment["createdAt"])
    said = (f"--- {facts(_name(each['user']), time(each['createdAt']))}\n{each['body']}" for each in comments)
    return listing([_line(found), found["description"] or "", *said], more)


@reads
async def linear_overview(context: Context) -> str:
    """Show the teams with their states and current cycles, and the projects."""
    (teams, more_teams), (projects, more) = await _pages(context, _TEAMS, 100), await _pages(context, _PROJECTS, 100)
    lines, time = [], clock(context)
    for team in teams:
        cycle = team["activeCycle"]
        now = cycle and f"cycle {cycle['number']:g} is {cycle['progress']:.0%} done, ends {time(cycle['endsAt'])}"
        lines.append(facts(f"team {team['key']}", team["name"], ", ".join(map(_name, team["states"]["nodes"])), now))
    for each in projects:
        about = (_name(each["status"]), f"{each['progress']:.0%} done", each["targetDate"], each["url"])
        lines.append(facts(f"project {each['name']}", *about))
    return listing(lines, more or more_teams)


@changes
async def linear_write(
    context: Context,
    issue: Annotated[str, Field(description="Leave out to open a new one")] = "",
    team: Annotated[str, Field(description="For a new issue")] = "",
    title: str | None = None,
    description: str | None = None,
    state: str = "",
    assignee: Annotated[str | None, Field(description='"" for nobody')] = None,
    project: str = "",
    priority: Priority | None = None,
    due: Annotated[str | None, Field(pattern=r"^\d{4}-\d\d-\d\d$")] = None,
) -> str:
    """Open or change an issue. Each field given replaces what is there."""
    if not (issue or (team and title)):
        raise Problem("Give a team and a title to open an issue, or the issue to change.")
    old = await _issue(context, issue) if issue else None
    its_team = _named(old["team"]["key"] if old else team, "key", "name")
    fields = given(title=title, description=description, dueDate=due)
    if priority:
        fields["priority"] = get_args(Priority).index(priority)
    if state:
        fields["stateId"] = await _id(context, "WorkflowState", state, {"team": its_team, **_named(state, "name")})
    if assignee is not None:
        fields["assigneeId"] = await _id(context, "User", assignee, _person(assignee)) if assignee else None
    if project:
        fields["projectId"] = await _id(context, "Project", project, _named(project, "name"))
    if not fields:
        raise Problem("Give at least one field to change.")
    if old:
        return await _change(context, _UPDATE, id=old["id"], input=fields)
    return await _change(context, _CREATE, input=fields | {"teamId": await _id(context, "Team", team, its_team)})


@changes
async def linear_comment(context: Context, issue: Text, body: Text) -> str:
    """Comment on an issue."""
    return await _change(context, _COMMENT, input={"issueId": (await _issue(context, issue))["id"], "body": body})


@linear_write.assess
async def _writing(context: Context, issue: str) -> Need:
    title = titled((await _issue(context, issue))["title"]) if issue else ""
    what = Translatable("change {what}", what=title) if issue else Translatable("open an issue")
    why = Translatable("{change} in Linear, in your name", change=what)
    return Need(Effect.OUTWARD, why, explains=("issue",))


@linear_comment.assess
async def _commenting(context: Context, issue: str) -> Need:
    title = titled((await _issue(context, issue))["title"])
    why = Translatable("comment on {title} in Linear, in your name", title=title)
    return Need(Effect.OUTWARD, why, explains=("issue",))


async def _ask(context: Context, document: str, **variables: object) -> Any:
    body = {"query": document, "variables": variables}
    reply = await LINEAR.send(context, "POST", "/graphql", body, safe=document.startswith("query"))
    if reply.get("errors"):
        raise Problem(f"Linear refused the request: {reason(reply)}")
    return reply["data"]


async def _issue(context: Context, name: str) -> Json:
    found: Json = (await _ask(context, _ONE, id=name.strip().rpartition("/issue/")[2].partition("/")[0]))["issue"]
    return found


async def _pages(context: Context, document: str, limit: int, **variables: object) -> tuple[list[Json], bool]:
    found: list[Json] = []
    for _ in range(MOST_PAGES):
        page = (await _ask(context, document, first=min(limit - len(found), 50), **variables))["page"]
        found += page["nodes"]
        if not page["pageInfo"]["hasNextPage"] or len(found) >= limit:
            break
        variables["after"] = page["pageInfo"]["endCursor"]
    return found, page["pageInfo"]["hasNextPage"]


async def _id(context: Context, kind: str, name: str, conditions: Json) -> str:
    document = (
        f"query($filter: {kind}Filter) {{ page: {_LISTS[kind]}(filter: $filter, first: 2) {{ nodes {{ id }} }} }}"
    )
    found = (await _ask(context, document, filter=conditions))["page"]["nodes"]
    if len(found) != 1:
        cure = "Give their e-mail address." if kind == "User" else "linear_overview shows the names."
        raise Problem(f'{"More than one" if found else "Nothing"} in Linear is called "{name}". {cure}')
    return str(found[0]["id"])


async def _change(context: Context, document: str, **variables: object) -> str:
    done = (await _ask(context, document, **variables))["done"]
    if not done["success"]:
        raise Problem("Linear did not make the change, and gave no reason.")
    return facts("Done", (done.get("issue") or done.get("comment") or {}).get("url"))


def _named(name: str, *fields: str) -> Json:
    return {"or": [{field: {"eqIgnoreCase": name.strip()}} for field in fields]}


def _person(name: str) -> Json:
    return {"isMe": {"eq": True}} if name.lower() == "me" else _named(name, "name", "displayName", "email")


def _name(thing: Json | None) -> str:
    return str(thing["name"]) if thing else ""


def _line(issue: Json) -> str:
    people = (_name(issue["assignee"]), _name(issue["project"]), issue["dueDate"] and f"due {issue['dueDate']}")
    return facts(
        issue["identifier"], _name(issue["state"]), issue["title"], issue["priorityLabel"], *people, issue["url"]
    )
