"""An attached file, and the tools that read it."""

import asyncio
import json
import re
from dataclasses import dataclass, replace
from pathlib import Path

from brain.core.base.effects import Effect
from brain.core.base.errors import Problem
from brain.core.base.files import open_resolved
from brain.core.tools.context import Context
from brain.core.tools.proposal import WRAPPER, propose
from brain.core.tools.registry import Registry
from brain.core.tools.tool import Result
from brain.toolkit.formats.kinds import COMPOUND, TEXTS, ZIP, kind_at, wrong_kind
from brain.toolkit.formats.paging import NOTE_ROOM

SEARCHED = 300_000  # characters


def _table(**kinds: str) -> dict[str, str]:
    return {kind: tool for tool, listed in kinds.items() for kind in listed.split(",")}


_BY_CONTENT = _table(
    pdf_read="pdf",
    document_read="docx,doc,strict docx,odt,rtf,epub,vcard",
    presentation_read="pptx,ppt,odp,strict pptx",
    spreadsheet_read="workbook",
    sql_query="sqlite",
    mail_file_read="msg",
    archive_list="archive",
    image_view="image",
)
_TEXT_BY_NAME = _table(
    spreadsheet_read=".csv,.tsv,.xls,.xlsx",
    document_read=".html,.htm",
    mail_file_read=".eml,.mbox",
    calendar_file_read=".ics",
)
_KEY_NAMES = re.compile(
    r"[-.]env(?:\.txt)?$|\.(?:pem|key|ppk|ovpn)$|(?:credentials|netrc|npmrc|pgpass)(?:\.\w+)?$", re.IGNORECASE
)
_KEY_SIGNS = re.compile(rb'PRIVATE KEY-----|"(?:client_secret|refresh_token)"\s*:\s*"')


def seems_to_hold_keys(name: str, head: bytes) -> bool:
    return bool(_KEY_NAMES.search(name) or _KEY_SIGNS.search(head))


@dataclass
class AttachedFile:
    context: Context
    real_path: Path
    path: str  # as the model is given it
    room: int  # in characters
    asked: str  # the words that came with it
    for_small_model: bool
    tool: str = ""  # the one that reads it, once that is known
    _searched: Result | None = None

    async def identify(self) -> None:
        """Raises if no tool reads it."""
        with open_resolved(self.real_path) as opened:
            head = opened.read(65_536)  # more than any excerpt shows
        # Only these need parsing, and so a worker.
        run = self.context.work if head.startswith((ZIP, COMPOUND)) else asyncio.to_thread
        kind, suffix = await run(kind_at, self.real_path), self.real_path.suffix.lower()
        if kind in _BY_CONTENT:
            self.tool = _BY_CONTENT[kind]
        elif kind == "encrypted" and suffix == ".zip":  # Its names are not.
            self.tool = "archive_list"
        elif kind not in (*TEXTS, "binary"):  # UTF-16 looks binary.
            raise wrong_kind(self.real_path, kind)
        elif seems_to_hold_keys(self.real_path.name, head):
            raise Problem("It seems to hold keys or passwords. Use file_read only if the owner's errand needs them.")
        else:
            self.tool = _TEXT_BY_NAME.get(suffix, "file_read")

    async def read(self, tool: str, room: int, **arguments: object) -> Result:
        """As the model's own call would, under the same limits. What would need a card is left to the model."""
        self.context.output_limit = room + NOTE_ROOM
        proposal = await propose(self.context, tool, {"path": self.path, **arguments})
        if any(need.effect is not Effect.READ for need in proposal.needs):
            raise Problem(f"{tool} needs the owner's approval. To ask for it, {self.spelled(tool)}")
        if (result := await proposal.run(self.context)).failed:
            raise Problem(result.text)
        return replace(result, text=self.context.secrets.mask(result.text))

    async def searched(self) -> Result:
        """As much of it as is searched for headings and passages. It is read once."""
        self._searched = self._searched or await self.read(self.tool, SEARCHED)
        return self._searched

    def spelled(self, tool: str, **arguments: object) -> str:
        """A call that the model can copy, with no search for the tool."""
        given: dict[str, object] = {"path": self.path, **arguments}
        listed = self.context.use(Registry).core_tools(group=self.context.conversation.is_group)
        if all(other.name != tool for other in listed):
            tool, given = WRAPPER, {"name": tool, "arguments": given}
        return f"call {tool} with {json.dumps(given, ensure_ascii=False)} ."
