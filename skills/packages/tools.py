import functools
import shutil
from dataclasses import dataclass
from typing import Annotated

from pydantic import AfterValidator, Field

from brain.core.base.translatable import Translatable
from brain.toolkit import programs
from brain.toolkit.services.wording import joined
from wolfeel import Context, Effect, Need, Problem, Result, tool

SECONDS = 1800


@dataclass(frozen=True)
class Manager:
    name: str
    query: str
    install: str
    refresh: str = ""
    installed: bytes = b""  # in the query's output, where its exit code is not enough


MANAGERS = (
    # Without Pattern-Only, apt takes an unknown name with a dot or a plus for a regular expression.
    Manager(
        "apt-get",
        "dpkg-query --show --showformat=${db:Status-Abbrev}",
        "env DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-remove -o APT::Cmd::Pattern-Only=true",
        "apt-get update",
        b"i ",
    ),
    Manager("dnf", "rpm --query", "dnf install --assumeyes"),
    Manager("apk", "apk info --installed", "apk add --no-cache"),
    Manager("pacman", "pacman --query", "pacman --sync --needed --noconfirm"),
    Manager("brew", "brew list --versions", "brew install"),
)


def _not_a_file_or_removal(name: str) -> str:
    if name.lower().endswith(("-", ".deb", ".rpm", ".apk", ".rb", ".json", ".gz", ".zst", ".xz")):
        raise ValueError("must be a package's name")
    return name


Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9+._@-]{0,99}$"), AfterValidator(_not_a_file_or_removal)]


def _manager() -> Manager:
    for manager in MANAGERS:
        if shutil.which(manager.name):
            return manager
    raise Problem(f"This machine has none of {', '.join(manager.name for manager in MANAGERS)}.")


@tool(Effect.READ, secrets="keep")
async def pkg_check(context: Context, packages: Annotated[list[Name], Field(max_length=20)] = []) -> str:  # noqa: B006
    """Name this machine's package manager, and say whether these packages are installed."""
    manager = _manager()
    lines = [f"The package manager is {manager.name}."]
    for name in packages:
        found = await programs.on_host(context, [*manager.query.split(), name], timeout=30)
        installed = not found.status and manager.installed in found.output
        program = f" (the program is {place})" if (place := shutil.which(name)) else ""
        lines.append(f"{name}: {'installed' if installed else 'not installed'}{program}")
    return "\n".join(lines)


@tool(Effect.OUTWARD, secrets="keep")
async def pkg_install(context: Context, packages: Annotated[list[Name], Field(min_length=1, max_length=20)]) -> Result:
    """Install packages on this machine, by the names that its package manager uses."""
    manager = _manager()
    run = functools.partial(programs.on_host, context, timeout=SECONDS, as_root=manager.name != "brew")
    if manager.refresh:
        await run(manager.refresh.split())  # one dead source need not stop the installation
    command = [*manager.install.split(), *packages]
    finished = await run(command)
    if not finished.status:
        return Result(f"Installed {', '.join(packages)}.")
    said = finished.output.decode(errors="replace")[-3000:]
    cure = f"If it lacks permission, the owner can run this as root: {' '.join(command)}"
    return Result(f"{said}\n[The installation failed. {cure}]", outside="the package manager", failed=True)


@pkg_install.assess
def _needs(packages: list[str]) -> Need:
    why = Translatable(
        "install {packages} on this machine with {manager}", packages=joined(packages), manager=_manager().name
    )
    return Need(Effect.OUTWARD, why, explains=("packages",), repeatable=False)
