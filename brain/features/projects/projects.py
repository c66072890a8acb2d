"""Projects: standing instructions and copied files, and the conversations that they brief."""

from pathlib import Path

from brain.core.base.home import Home
from brain.core.store import conversations, history
from brain.core.store.conversations import Conversation
from brain.core.store.database import Tx
from brain.toolkit.pages import Page, Shelf, slug

MOST_FILES_NAMED = 40


def shelf(home: Home) -> Shelf:
    return Shelf(home.brain / "projects", "project", ("icon",))


def folder(home: Home, project: Page) -> Path:
    return home.uploads / f"project-{project.id}"


def files(home: Home, project: Page) -> list[Path]:
    return sorted(path for path in folder(home, project).glob("[!.]*") if path.is_file())


def bind(tx: Tx, conversation: int, project: str) -> None:
    """Puts a conversation in the project of that title or file name, or with "" in none."""
    tx.run("REPLACE INTO project_conversations VALUES (?, ?)", conversation, slug(project))


def of(tx: Tx, conversation: Conversation) -> str | None:
    """The project's name: "" if the conversation has left one, and None if it never had one."""
    if conversation.is_group:
        return None
    if conversation.parent:
        return of(tx, conversations.get(tx, conversation.parent))
    sql = "SELECT project FROM project_conversations WHERE conversation = ?"
    name: str | None = tx.value(sql, conversation.id)
    if name is None and conversation.kind == "chat" and not conversation.prefix:
        # /new stays in the project, and a long silence leaves it.
        before = """SELECT id FROM conversations WHERE kind = 'chat' AND active_at > ? AND chat = ? AND id != ?
            ORDER BY active_at DESC LIMIT 1"""
        since = tx.now - conversations.IDLE_SECONDS
        if name := tx.value(sql, tx.value(before, since, conversation.chat.key, conversation.id)) or None:
            bind(tx, conversation.id, name)
    return name


def conversations_of(tx: Tx, project: Page, most: int) -> list[tuple[Conversation, int]]:
    """The latest first, each with its number of messages."""
    sql = """SELECT id FROM project_conversations JOIN conversations ON id = conversation
        WHERE project IN (?, ?) AND title != '' ORDER BY active_at DESC LIMIT ?"""
    return [(conversations.get(tx, each), history.count(tx, each)) for each in tx.column(sql, *project.names, most)]


def unbind_all(tx: Tx, project: Page) -> None:
    tx.run("UPDATE project_conversations SET project = '' WHERE project IN (?, ?)", *project.names)


def briefing(tx: Tx, home: Home, conversation: Conversation) -> str | None:
    if not (name := of(tx, conversation)):
        return name
    if not (project := shelf(home).named(name)):
        return f'This belongs to the project "{name}", which does not exist now. Tell the owner so.'
    if project.fault:
        return f"This project's instructions cannot be read. Tell the owner: {project.fault}"
    lines = [f'This conversation is in the project "{project.title}". Its standing instructions:']
    lines.append(project.text or "(none yet)")
    if names := [path.name for path in files(home, project)]:
        more = ", and more that project_view lists" if len(names) > MOST_FILES_NAMED else ""
        lines.append(f"Its files, in {folder(home, project)}: {', '.join(names[:MOST_FILES_NAMED])}{more}")
    return "\n".join(lines)
