"""What a command sees: which files, and which environment."""

import contextlib
import os
import pwd
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from brain.core.base.authorities import bundle_of
from brain.core.base.home import Home
from brain.core.base.network import VARIABLES as NETWORK_VARIABLES

_SYSTEM = """/usr /bin /sbin /lib /lib32 /lib64 /nix/store /var/cache/fontconfig /var/lib/libreoffice /var/lib/texmf
    /proc/cpuinfo /proc/meminfo /proc/stat /proc/loadavg /proc/uptime /proc/version /proc/filesystems
    /sys/devices/system/cpu /var/spool/libreoffice"""
# /etc is opened by name, because root owns its private files and needs no capability to read them.
_ETC = """alternatives fonts ld.so.cache ld.so.conf ld.so.conf.d ld-musl-*.path localtime timezone locale.alias passwd
    group nsswitch.conf hosts host.conf resolv.conf gai.conf services protocols os-release debian_version mime.types
    magic terminfo papersize perl python3* java* ImageMagick* libreoffice ghostscript texmf matplotlibrc crypto-policies
    ssl/certs ssl/cert.pem ssl/openssl.cnf ca-certificates pki/ca-trust pki/tls/certs pki/tls/openssl.cnf"""
# Of an installed program's folder, these are opened. Its settings and data often lie beside them.
_INSTALLED = "bin sbin lib lib64 libexec include pyvenv.cfg ssl/cacert.pem"
_PRIVATE = "/usr/etc /usr/src /usr/local/etc /usr/local/src /usr/local/var /usr/local/share/ssl/private"
_FIRST_PERSON, _NOBODY = 1000, 65534

_QUIET = {"NO_COLOR": "1", "TERM": "dumb", "PAGER": "cat", "GIT_TERMINAL_PROMPT": "0", "PYTHONUNBUFFERED": "1"}
_FOR_NETWORK = " ".join(NETWORK_VARIABLES)
_FOR_HOST = """PATH HOME USER LOGNAME SHELL LANG LC_ALL TZ TMPDIR DISPLAY WAYLAND_DISPLAY XAUTHORITY XDG_RUNTIME_DIR
    XDG_CONFIG_HOME XDG_DATA_HOME XDG_CACHE_HOME DBUS_SESSION_BUS_ADDRESS SSH_AUTH_SOCK"""


def readable(home: Home, extra: Iterable[Path]) -> list[str]:
    """Resolved paths. Landlock can only allow, so a folder with something private in it is opened piece by piece."""
    places = ((each.root, each.env, each.secrets, each.journal, each.workspace) for each in (home, home.main))
    own = {os.path.realpath(path) for paths in places for path in (*paths, home.members)}
    private = own | _user_homes() | set(_PRIVATE.split())
    system = [*_SYSTEM.split(), *(path for name in _ETC.split() for path in _matching("/etc", name))]
    system += [path for name in (*_INSTALLED.split(), "share", "program") for path in _matching("/opt", f"*/{name}")]
    inside_private = tuple(f"{folder}/" for folder in private)
    found = [path for path in map(os.path.realpath, system) if not path.startswith(inside_private)]
    # These are wanted even where they lie inside a home.
    prefixes = {sys.prefix, sys.base_prefix, sys.exec_prefix, sys.base_exec_prefix}
    found += [os.path.realpath(f"{prefix}/{name}") for prefix in prefixes for name in _INSTALLED.split()]
    found += map(str, extra)
    if bundle_of(home).is_file():
        found.append(os.path.realpath(bundle_of(home)))
    return [piece for path in dict.fromkeys(found) for piece in _without(path, private)]


def _matching(folder: str, pattern: str) -> Iterable[str]:
    return map(str, Path(folder).glob(pattern)) if "*" in pattern else [f"{folder}/{pattern}"]


def _without(path: str, private: set[str]) -> Iterator[str]:
    if path in private:
        return
    if not any(folder.startswith(path.rstrip("/") + "/") for folder in private):
        yield path
        return
    with contextlib.suppress(OSError), os.scandir(path) as entries:
        for entry in entries:
            if not entry.is_symlink():
                yield from _without(entry.path, private)


def _user_homes() -> set[str]:
    """System accounts are left out: their homes are folders such as /bin."""
    people = (u for u in pwd.getpwall() if u.pw_uid in (0, os.getuid()) or _FIRST_PERSON <= u.pw_uid != _NOBODY)
    homes = [os.environ.get("HOME") or "/", *(user.pw_dir or "/" for user in people)]
    return {os.path.realpath(folder) for folder in homes} - {"/"}


def needs_file_access(home: Home) -> bool:
    """Whether root reaches the workspace only by its capabilities, as with another user's folder mounted in Docker."""
    folders = (home.files, *home.files.parents, *Path(sys.base_prefix).parents, *Path(sys.prefix).parents)
    return os.geteuid() == 0 and any(folder.stat().st_uid for folder in folders)


def sandbox_environment(temp: str, *, network: bool) -> dict[str, str]:
    installed = [path for path in os.get_exec_path() if path.startswith(("/usr/", "/opt/", "/nix/store/"))]
    path = dict.fromkeys([str(Path(sys.executable).parent), *installed, "/usr/local/bin", "/usr/bin", "/bin"])
    own = {"PATH": ":".join(path), "HOME": temp, "TMPDIR": temp, "LANG": "C.UTF-8", "GIT_CONFIG_NOSYSTEM": "1"}
    return _QUIET | own | {"TAR_OPTIONS": "--no-same-owner"} | _inherited(_FOR_NETWORK if network else "")


def host_environment() -> dict[str, str]:
    return _QUIET | _inherited(f"{_FOR_HOST} {_FOR_NETWORK}")


def _inherited(names: str) -> dict[str, str]:
    wanted = names.split()
    found = {name: value for name, value in os.environ.items() if name.upper() in wanted}
    return {name: value for name, value in found.items() if not ("://" in value and "@" in value)}
