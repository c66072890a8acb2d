"""What is used of neonize, which ships no type information. Import this in the child alone."""

# mypy: disable-error-code="import-untyped"
# ruff: noqa: E402
import sys
import types
from typing import Any


class _LeftOut(types.ModuleType):
    def __getattr__(self, name: str) -> None:
        if name.startswith("__"):
            raise AttributeError(name)


# neonize always imports these, for features that are not used here. `magic` fails without a system library, with
# `requests` it would download and run a missing Go library, and together they take 20 MB.
for _name in ("magic", "linkpreview", "httpx", "requests", "tqdm"):
    sys.modules.setdefault(_name, _LeftOut(_name))

from neonize import events
from neonize.client import NewClient
from neonize.proto.waCompanionReg.WAWebProtobufsCompanionReg_pb2 import DeviceProps
from neonize.proto.waE2E import WAWebProtobufsE2E_pb2 as e2e
from neonize.utils import enum as enums
from neonize.utils.jid import build_jid

__all__ = ["PHONES", "DeviceProps", "NewClient", "Proto", "address", "e2e", "enums", "events", "jid"]
Proto = Any
PHONES = "s.whatsapp.net"


def jid(text: str) -> Proto:
    """From a bare number or "user@server", with or without a device."""
    user, _, server = text.partition("@")
    return build_jid(user.partition(":")[0], server or PHONES)


def address(who: Proto) -> str:
    """The other way round: a bare number, or "user@server". The device is left out."""
    server = {"hosted": PHONES, "hosted.lid": "lid", "c.us": PHONES}.get(who.Server, who.Server)
    return str(who.User) if server == PHONES or not who.User else f"{who.User}@{server}"
