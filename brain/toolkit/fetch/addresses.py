"""Which addresses a fetch may reach, and what the gate is told about one."""

import asyncio
import contextlib
import ipaddress
import re
import socket
from collections.abc import Collection

import httpx

from brain.core.base.effects import Author, Effect, Need
from brain.core.base.errors import Problem
from brain.core.base.settings import Setting, comma_list
from brain.core.base.translatable import Translatable

Allowed = Collection[tuple[str, int | None]]
"""Hosts, each with its one port or with None for any."""

_UNICAST_V6 = ipaddress.ip_network("2000::/3")
_NAT64 = ipaddress.ip_network("64:ff9b::/96")
# Some Python versions call these global. The last is Azure's service for the machine itself.
_SPECIAL = [
    ipaddress.ip_network(network)
    for network in ("192.0.0.0/24", "192.88.99.0/24", "2001::/23", "2002::/16", "3fff::/20", "168.63.129.16/32")
]
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+(?:[/?#]|$))", re.I)


def is_public(address: str) -> bool:
    """Whether an IP address belongs to the open internet. An IPv4 address inside an IPv6 one is judged as itself."""
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):
        if inner := ip.ipv4_mapped or (ipaddress.IPv4Address(ip.packed[-4:]) if ip in _NAT64 else None):
            return is_public(str(inner))
        if ip not in _UNICAST_V6:
            return False
    return ip.is_global and not ip.is_multicast and not any(ip in network for network in _SPECIAL)


def parse_url(typed: str) -> httpx.URL:
    """An address without a scheme is taken as https."""
    text = typed.strip()
    with contextlib.suppress(httpx.InvalidURL, ValueError):
        url = httpx.URL(text if _SCHEME.match(text) else f"https://{text.removeprefix('//')}")
        if url.scheme not in ("http", "https"):
            raise Problem("Only http and https addresses can be fetched.")
        if url.host and "%" not in url.host and 0 < port_of(url) < 2**16:
            return url
    raise Problem("That is not a web address. One looks like https://example.com/page.")


def host_of(url: httpx.URL) -> str:
    """In ASCII, so that a look-alike name shows as what it is."""
    return url.raw_host.decode().lower().removesuffix(".")


def port_of(url: httpx.URL) -> int:
    return (443 if url.scheme == "https" else 80) if url.port is None else url.port


def _allowed_hosts(text: str) -> Allowed:
    hosts = set()
    # The padding keeps the brackets of an IPv6 address from being taken for those of a list.
    for entry in comma_list(f" {text} " if re.search(r"\[[\da-f:]+\]", text, re.I) else text):
        bare_v6 = entry.count(":") > 1 and "[" not in entry and "/" not in entry
        try:
            url = parse_url(f"[{entry}]" if bare_v6 else entry)
        except Problem:
            raise ValueError(f'must list hosts such as nas.local or 192.168.1.5:8080, not "{entry}"') from None
        # httpx drops a port that is the scheme's own.
        has_port = not bare_v6 and re.search(r":\d+(/|$)", entry)
        hosts.add((host_of(url), port_of(url) if has_port else None))
    return hosts


FETCH_ALLOWED_HOSTS: Setting[Allowed] = Setting(
    "FETCH_ALLOWED_HOSTS",
    "Private hosts that may be fetched all the same, each as `host` or `host:port`.",
    (),
    _allowed_hosts,
)


async def checked_addresses(url: httpx.URL, allowed: Allowed) -> list[str]:
    """The host's IP addresses, IPv4 first. Connect to one of these, since the name may lead elsewhere next time."""
    host, port = host_of(url), port_of(url)
    try:
        found = await asyncio.get_running_loop().getaddrinfo(url.raw_host, port, type=socket.SOCK_STREAM)
    except (OSError, ValueError):
        raise Problem(f"The name {host} was not found. Check its spelling, and the network.") from None
    addresses = sorted(dict.fromkeys(str(entry[4][0]) for entry in found), key=lambda address: ":" in address)
    if (host, None) not in allowed and (host, port) not in allowed and not all(map(is_public, addresses)):
        entry = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
        raise Problem(
            f"{host} is a private or local address, so it was not fetched. "
            f"The owner can allow it by adding {entry} to FETCH_ALLOWED_HOSTS."
        )
    return addresses


def fetch_need(url: str, *, author: Author = Author.MODEL) -> Need:
    """`author` is for an address that the model did not write, such as one from the owner's settings."""
    host = host_of(parse_url(url))
    why = Translatable("fetch an address at {host}", host=host)
    label = Translatable("fetching from {host}", host=host)
    return Need(Effect.FETCH, why, scope=f"host:{host}", scope_label=label, url=url.strip(), author=author)
