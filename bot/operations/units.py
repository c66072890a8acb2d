"""The systemd unit and the launchd agent. The copies in deploy/ are these, filled in for a usual installation."""

import plistlib
import re
from pathlib import Path
from typing import NamedTuple

from brain.core.base.errors import Problem

LABEL = "org.wolfeel.agent"
_TEMPLATES = Path(__file__).with_name("templates")


class Installation(NamedTuple):
    program: str
    home: str
    path: str  # a service manager's own PATH lacks npx, uv and the like


def systemd_unit(installation: Installation, *, system_user: str = "") -> str:
    """For the user's own service manager, or with `system_user` for the system's."""
    if re.search(r"""["'\\]""", installation.program) or not "".join(installation).isprintable():
        raise Problem("systemd takes no quote, backslash or line break in these paths. Install Wolfeel elsewhere.")
    stricter = (_TEMPLATES / "system.conf").read_text("utf-8").format(user=system_user)
    unit = (_TEMPLATES / "wolfeel.service").read_text("utf-8")
    return unit.format(
        program=_quoted(installation.program),
        home=_quoted(f"WOLFEEL_HOME={installation.home}"),
        path=_quoted(f"PATH={installation.path}"),
        system=stricter if system_user else "",
        target="multi-user.target" if system_user else "default.target",
    )


def launchd_agent(installation: Installation) -> str:
    agent = {
        "Label": LABEL,
        "ProgramArguments": [installation.program, "serve"],
        "EnvironmentVariables": {"WOLFEEL_HOME": installation.home, "PATH": installation.path},
        "RunAtLoad": True,
        "KeepAlive": True,
        "ThrottleInterval": 10,
        "ExitTimeOut": 30,
        "Umask": 0o077,
        "SoftResourceLimits": {"NumberOfFiles": 4096},  # launchd gives 256
    }
    return plistlib.dumps(agent, sort_keys=False).decode()


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'
