"""The table of slash commands, from which /help, the platforms' menus and the docs are made."""

import importlib
import pkgutil

from brain.core.chat.commands import Command

# These modules lead the table; the others follow by name.
FIRST = ("basics", "approvals", "conversation")


def all_commands() -> list[Command]:
    names = dict.fromkeys([*FIRST, *(module.name for module in pkgutil.iter_modules(__path__))])
    modules = (importlib.import_module(f"{__name__}.{name}") for name in names)
    return [value for module in modules for value in vars(module).values() if isinstance(value, Command)]
