"""One shell command: how it is run, and how its end is put into words."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from brain.core.base.masks import PLACEHOLDER
from brain.core.base.settings import Setting, owner_zone, whole_number
from brain.core.safety.sandbox import programs
from brain.core.safety.sandbox.programs import Finished, Limits
from brain.core.tools.changes.runs import NO_ROOM
from brain.core.tools.context import Context
from brain.features.shell.output import Output
from brain.features.shell.quoting import PREFIX, with_variables

MEMORY = Setting(
    "SHELL_MEMORY_MB",
    "The memory that one sandboxed command may use. Default: half of the machine's, up to 4096.",
    Limits.memory_mb,
    whole_number,
)


@dataclass(frozen=True)
class ShellCommand:
    context: Context
    text: str
    cwd: Path | None
    timeout: float | None
    network: bool
    host: bool

    def output(self, limit: int, file: Callable[[], Path]) -> Output:
        secrets, names = self.context.secrets, PLACEHOLDER.findall(self.text)
        with secrets.using(names):
            return Output(secrets.masks(), limit, file, careful=self.host or bool(names))

    async def run(self, output: Output, *, linger: bool = False) -> Finished:
        context = self.context
        env = {PREFIX + name.upper(): context.secrets.value(name) for name in PLACEHOLDER.findall(self.text)}
        env["TZ"] = str(owner_zone(context.settings))
        async with context.changes.recording(background=linger) as record:
            return await programs.run(
                context.home,
                ["bash" if shutil.which("bash") else "sh", "-c", with_variables(self.text)],
                cwd=self.cwd,
                env=env,
                timeout=self.timeout,
                network=self.network,
                host=self.host,
                record=record,
                linger=linger,
                limits=Limits(memory_mb=context.settings[MEMORY]),
                on_output=output.feed,
            )

    def ending(self, finished: Finished) -> str:
        """For the model. Empty when all went well."""
        status = f"Ended by signal {-finished.status}." if finished.status < 0 else f"Exit code {finished.status}."
        match finished.cut_short:
            case "timeout":
                return f"Timed out after {self.timeout:g} s. Give a longer timeout, or use background=true."
            case "memory":
                return f"Ended: it used over {self.context.settings[MEMORY]} MB. The owner can raise {MEMORY.name}."
            case "processes":
                return f"Ended: it ran over {Limits.processes} processes at once."
            case "disk":
                return f"Ended: the disk is nearly full, and the rest is kept for my own records. {NO_ROOM}"
            case "leftovers":
                return f"{status} What it left running was ended; use background=true to keep that."
        if finished.lacked_room:
            return f"{status} The disk has too little room for a change, or for the copy that would undo it. {NO_ROOM}"
        return status if finished.status else ""
