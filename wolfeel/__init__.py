"""What a skill imports. This is the plugin API, which docs/tools/skills.md describes."""

import importlib
from typing import TYPE_CHECKING

from brain.core.base.effects import Effect, Need
from brain.core.base.errors import Problem
from brain.core.tools.arguments import ReadPath, WritePath
from brain.core.tools.tool import FunctionTool as FunctionTool  # the type of what `tool` returns
from brain.core.tools.tool import Result, tool

__all__ = ["Context", "Effect", "Need", "Option", "Problem", "ReadPath", "Result", "WritePath", "tool"]

if TYPE_CHECKING:
    from brain.core.chat.prompts import Option
    from brain.core.tools.context import Context
else:
    # These two bring much of the server with them. In a plugin's process, the host supplies its own Context.
    def __getattr__(name):
        if module := {"Context": "brain.core.tools.context", "Option": "brain.core.chat.prompts"}.get(name):
            return getattr(importlib.import_module(module), name)
        raise AttributeError(f"module 'wolfeel' has no attribute {name!r}")
