"""One line for each kind of thing that GitHub lists."""

from brain.core.base.phrases import shorten
from brain.toolkit.services.api import Json, clock, facts
from wolfeel import Context


def login(user: Json | None) -> str:
    """A deleted account is null."""
    return str(user["login"]) if user else "ghost"


class Lines:
    def __init__(self, context: Context) -> None:
        self.time = clock(context)

    def issues(self, item: Json) -> str:
        owner, name, kind, number = item["html_url"].split("/")[-4:]
        merged = (item.get("pull_request") or item).get("merged_at")
        state = "merged" if merged else "draft" if item.get("draft") and item["state"] == "open" else item["state"]
        return facts(
            f"{owner}/{name}#{number}",
            f"{state} {'pull request' if kind == 'pull' else 'issue'}",
            item["title"],
            f"by {login(item['user'])}",
            ", ".join(label["name"] for label in item["labels"]),
            " ".join(f"→{login(user)}" for user in item.get("assignees") or ()),
            self.time(item["updated_at"]),
            item["html_url"],
        )

    pulls = issues

    def notifications(self, item: Json) -> str:
        subject = item["subject"]
        number = (subject["url"] or "").rpartition("/")[2] if subject["type"] in ("Issue", "PullRequest") else ""
        where = item["repository"]["full_name"] + (f"#{number}" if number else "")
        about = (subject["type"], subject["title"], item["reason"], item["unread"] and "unread")
        return facts(f"id {item['id']}", where, *about, self.time(item["updated_at"]))

    def repositories(self, item: Json) -> str:
        about = (item["private"] and "private", shorten(item["description"] or "", 160), item["language"])
        return facts(item["full_name"], *about, f"{item['stargazers_count']} stars", item["html_url"])

    def code(self, item: Json) -> str:
        return facts(item["repository"]["full_name"], item["path"], item["html_url"])

    def commits(self, item: Json) -> str:
        author, subject = item["commit"]["author"] or {}, item["commit"]["message"].partition("\n")[0]
        repo = item.get("repository", {}).get("full_name")  # in search results
        return facts(repo, item["sha"][:12], subject, author.get("name"), self.time(author.get("date")))

    def branches(self, item: Json) -> str:
        return facts(item["name"], item["commit"]["sha"][:12], item["protected"] and "protected")

    def releases(self, item: Json) -> str:
        state = "draft" if item["draft"] else item["prerelease"] and "pre-release"
        notes = shorten(item.get("body") or "", 500)
        return facts(item["tag_name"], item["name"], state, self.time(item["published_at"]), notes, item["html_url"])

    def runs(self, item: Json) -> str:
        about = (item["name"], item["conclusion"] or item["status"], item["head_branch"], item["display_title"])
        return facts(f"run {item['id']}", *about, self.time(item["created_at"]), item["html_url"])

    def workflows(self, item: Json) -> str:
        return facts(item["path"].rpartition("/")[2], item["name"], item["state"])

    def gists(self, item: Json) -> str:
        about = (item["description"], ", ".join(item["files"]), "public" if item["public"] else "secret")
        return facts(item["id"], *about, item["html_url"])

    def remark(self, item: Json) -> str:
        """A comment, a review, or a review's comment on a line."""
        place = "path" in item and f"{item['path']}:{item.get('line') or item.get('original_line') or ''}"
        head = facts(login(item["user"]), item.get("state"), place, self.time(written(item)))
        return f"--- {head}\n{item['body'] or ''}".rstrip()


def written(remark: Json) -> str:
    return remark.get("created_at") or remark.get("submitted_at") or ""
