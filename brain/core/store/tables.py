"""What the journal's columns hold. Forgetting, erasing, moving a chat and moving a home go by this alone."""

from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field

from brain.core.base.chats import Chat
from brain.core.store.reading import Queries


@dataclass(frozen=True)
class Table:
    """Names every TEXT column under what it holds, with spaces between the names. A column may hold several things.

        Table("streaks", text="habit", chats="chat", other="state")

    One module holds the table's SQL. Rows go with an erased conversation by ON DELETE CASCADE, or `Feature.erasing`.
    """

    name: str
    _: KW_ONLY
    text: str = ""
    """What a person said or a tool returned, also as JSON. Forgetting takes sentences out of it."""
    records: str = ""
    """Such text inside the program's own JSON, whose numbers, ids, names and paths must stay."""
    signed: str = ""
    """Such text that is void once changed, so that it is forgotten whole."""
    chats: str = ""
    """A chat's key, which follows the chat to a new id."""
    paths: str = ""
    """Whole paths, alone or in a text, which follow a home that is restored elsewhere."""
    json_paths: str = ""
    other: str = ""
    """None of these: names, states and digests."""
    forget_only: Mapping[str, str] = field(default_factory=dict)
    """For a column: the SQL condition of the only rows in which forgetting may change it."""
    forget_rows: bool = False
    """Forgetting deletes a row, and never rewrites it. A table WITHOUT ROWID that holds text needs this."""
    in_conversation: bool = False
    """Its `conversation` column says whose text it is, and forgetting has that conversation read afresh."""


CORE = (
    # store
    Table("saved", chats="value", other="name"),
    Table("chats", chats="key", other="preview model think"),
    Table("conversations", text="title outside", chats="chat", other="kind subject model think prefix told"),
    Table("queue", text="outside", records="parts", chats="chat", json_paths="parts", in_conversation=True),
    Table(
        "messages",
        text="outside",
        records="parts",
        signed="opaque",
        json_paths="parts",
        other="role model",
        in_conversation=True,
    ),
    Table("turns", other="state"),
    Table(
        "calls",
        text="arguments answers",
        records="result",
        json_paths="arguments result",
        other="call_id name state fingerprint outcome",
    ),
    Table("late_calls"),
    Table("templates", text="english", records="body", other="owner", forget_rows=True, in_conversation=True),
    # safety
    Table("grants", text="label", paths="scope label", other="subject pin"),
    Table("audit", text="arguments reason", chats="chat", other="tool decision", in_conversation=True),
    Table("allowances"),
    Table("links", text="address", forget_rows=True, in_conversation=True),
    Table("made_up_links", other="digest"),
    Table("clean_files", paths="path", other="digest"),
    # chat
    Table("owners", chats="chat", other="channel user"),
    Table("pairing_codes", other="digest"),
    Table("enabled_groups", other="channel id"),
    Table("inbox", records="body", chats="chat", json_paths="body", other="platform_id state", in_conversation=True),
    # `parts` last only while a message is being sent.
    Table(
        "outbox",
        text="text error",
        chats="chat",
        json_paths="media",
        other="action slot target state parts platform_id",
        in_conversation=True,
    ),
    Table("sent", chats="chat", other="platform_id"),
    # An open card's buttons must go on saying the same.
    Table(
        "prompts",
        text="text options outcome",
        records="data",
        chats="chat",
        other="code kind",
        forget_only={"options": "outcome IS NOT NULL"},
        in_conversation=True,
    ),
    # tools
    Table("changes", paths="path moved_from", other="snapshot original outcome run"),
    # turns
    Table("prefixes", records="body", json_paths="body", other="digest"),
    Table("requests", other="model prefix"),
    Table("summaries", text="text outside", paths="text", other="clipped", in_conversation=True),
    Table("outage_waits", other="model"),
    Table("fallbacks", chats="chat", other="model fallback"),
    Table("receipts", chats="chat", other="state"),
    Table("receipt_turns"),
    Table("receipt_lines", text="text", records="data", other="tool"),
)


def rename_chat(db: Queries, tables: Iterable[Table], old: Chat, new: Chat) -> None:
    """With all its threads."""
    for table in tables:
        for column in table.chats.split():
            sql = f"""UPDATE OR REPLACE {table.name} SET {column} = ?2 || substr({column}, length(?1) + 1)
                WHERE substr({column}, 1, length(?1)) = ?1"""
            db.run(sql, old.key, new.key)
