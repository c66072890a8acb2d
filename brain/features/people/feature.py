"""Members and the household, as each home sees them. The program runs their homes: see bot/members.py."""

from collections.abc import Mapping

from brain.core.base.errors import Problem
from brain.core.base.home import Home
from brain.core.chat import directory
from brain.core.feature import Feature
from brain.core.store.conversations import Conversation
from brain.core.store.database import Tx
from brain.features.people import roster
from brain.features.people.commands import invite, people

IN_ITS_GROUP = """This is the household's group chat, which all of its people read. Each message names its writer. \
The lists, reminders, facts, files and calendar that your tools reach here are the household's, so name the person in \
a fact or a reminder. You know nothing private of anyone: for that, they write to you directly."""
IN_A_DIRECT_CHAT = """Each person's own things are private, and you reach only this user's. What is "ours" or the \
family's (a list, a reminder, a fact, the calendar) is reached through the household tool, and remind_person reminds \
another of them. If those two are not listed, tool_search opens them."""
A_MEMBER = "This user is a member: the machine, its settings, its services and new skills are for the owners only."


class People(Feature):
    commands = (invite, people)

    def __init__(self, home: Home) -> None:
        self._home = home

    def instructions(self, tx: Tx, conversation: Conversation) -> Mapping[str, str]:
        if conversation.is_group or not (listed := directory.load(tx)):
            return {}
        names = f"Its people: {', '.join(dict.fromkeys(each.name for each in listed))}."
        if self._home.is_household:
            return {"The household": f"{names} {IN_ITS_GROUP}"}
        return {"The household": f"{names} {IN_A_DIRECT_CHAT} {A_MEMBER if self._home.is_member else ''}".strip()}

    async def check_tool(self, conversation: Conversation, tool: str) -> None:
        if tool in ("household", "remind_person") and not roster.has_household(self._home):
            raise Problem("There is no household yet. The owner adds a person with /invite NAME.")
        if tool == "household" and self._home.is_household:
            raise Problem("Here every tool reaches the household's things. Call that tool itself.")
