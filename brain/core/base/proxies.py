"""The usual proxy settings, read in one way for every client and every child."""

import contextlib
import ipaddress
import os
import re
from collections.abc import Mapping
from urllib.parse import urlsplit

from brain.core.base.errors import Problem

VARIABLES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY")
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_PORTS = {"http": 80, "https": 443, "socks5": 1080}
# What httpx and Go can read in NO_PROXY. httpx fails outright on much else, such as an IPv6 network.
_PORTABLE = re.compile(r"\*|[\w.-]+(:\d{1,5})?|[\d.]+/\d+|[\da-f]*(:[\da-f]*){2,7}", re.ASCII)
_unportable: list[str] = []


def proxy_for(url: str) -> str | None:
    """The proxy, as `http://`, `https://` or `socks5://` with a port. None for this machine, and for NO_PROXY."""
    parts = urlsplit(url)
    scheme = "https" if parts.scheme in ("https", "wss") else "http"
    name = _variable_for(scheme)
    if not name or _bypassed(parts.hostname or "", parts.port or _PORTS[scheme]):
        return None
    return _address(name)


def is_this_machine(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def is_nearby(url: str) -> bool:
    """Whether the address is this machine or its private network."""
    host = urlsplit(url).hostname or ""
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith((".local", ".localhost", ".internal", ".lan", ".home.arpa", ".ts.net"))


def proxy_for_pages(url: str) -> str | None:
    """For what the model opens. A host at home that the owner has allowed is reached directly."""
    return None if is_nearby(url) else proxy_for(url)


def any_set() -> bool:
    return any(map(_value, VARIABLES))


def check() -> None:
    """Raises `Problem` for a proxy that cannot be used."""
    for scheme in ("http", "https"):
        if "*" not in _exceptions() and (name := _variable_for(scheme)):
            _address(name)


def settle(saved: Mapping[str, str]) -> None:
    """Adds what .env has to the environment, and rewrites that in the one form that all libraries read alike."""
    os.environ.update({name: saved[name] for name in VARIABLES if name in saved and not _value(name)})
    if not any_set():
        return
    entries = _exceptions()
    _unportable.extend(entry for entry in entries if not _PORTABLE.fullmatch(entry))
    bypass = [entry for entry in dict.fromkeys([*entries, *_LOOPBACK]) if _PORTABLE.fullmatch(entry)]
    _put("NO_PROXY", "*" if "*" in entries else ",".join(bypass))
    with contextlib.suppress(Problem):  # Whatever needs the network says so.
        # Go and aiohttp do not know ALL_PROXY.
        for scheme in ("http", "https"):
            if source := _variable_for(scheme):
                # To curl and git, socks5h is not the same as socks5.
                socks = "socks5h:" if _value(source).lower().startswith("socks5h:") else "socks5:"
                _put(f"{scheme.upper()}_PROXY", re.sub("^socks5:", socks, _address(source)))
        for name in ("ALL_PROXY", "all_proxy"):
            os.environ.pop(name, None)


def _variable_for(scheme: str) -> str:
    """The name of the one that is set and applies, or ""."""
    return next((name for name in (f"{scheme.upper()}_PROXY", "ALL_PROXY") if _value(name)), "")


def _value(name: str) -> str:
    return (os.environ.get(name.lower()) or os.environ.get(name.upper(), "")).strip()


def _put(name: str, value: str) -> None:
    os.environ[name] = os.environ[name.lower()] = value


def _address(name: str) -> str:
    """The value is never quoted, since it may hold a password."""
    value = _value(name)
    with contextlib.suppress(ValueError):
        parts = urlsplit(value if "://" in value else f"http://{value}")
        # GNOME writes socks://. Names are always left to the proxy, as socks5h:// asks.
        scheme = "socks5" if parts.scheme in ("socks", "socks5h") else parts.scheme
        if scheme in _PORTS and parts.hostname and not re.search(r"\s", value):
            return f"{scheme}://{parts.netloc}" + ("" if parts.port else f":{_PORTS[scheme]}")
    raise Problem(f"{name} must be an address such as http://host:3128 or socks5://host:1080. Correct it, or unset it.")


def _exceptions() -> list[str]:
    entries = (re.sub(r"^\w+://|^\*(?=\.)|/$", "", entry) for entry in re.split(r"[,;\s]+", _value("NO_PROXY").lower()))
    return [entry.strip("[]") if entry.endswith("]") else entry for entry in entries if entry]


def _bypassed(host: str, port: int) -> bool:
    entries = [*_exceptions(), *_unportable, "localhost", "127.0.0.0/8", "::1"]
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        names = (entry.removesuffix(f":{port}").lstrip(".") for entry in entries)
        return any(name == "*" or f".{host.rstrip('.')}".endswith(f".{name}") for name in names)
    for entry in entries:
        with contextlib.suppress(ValueError):
            network = entry.removesuffix(f":{port}").strip("[]")
            if entry == "*" or address in ipaddress.ip_network(network, strict=False):
                return True
    return False
