"""Rooms, floors, labels and devices. The REST API shows them only through templates, and only to an administrator."""

from typing import NamedTuple

from brain.toolkit.services.api import Json, Refused
from skills.home_assistant.service import HOME, HOME_ASSISTANT_TOKEN
from wolfeel import Context, Problem

UNKNOWN = "Rooms, floors, labels and devices are known only with an administrator's token and a recent Home Assistant."
_TEMPLATE = "[{%% for id in %s %%}{{ [id, %s, %s] | tojson }}{{ '' if loop.last else ',' }}{%% endfor %%}]"
# What fills it for each kind: the ids, one's name, and its entities. The model's words go in only as `wanted`.
_EXPRESSIONS = {
    "area_id": ("areas()", "area_name(id)", "area_entities(id)"),
    "floor_id": ("floors()", "floor_name(id)", "floor_areas(id) | map('area_entities') | sum(start=[])"),
    "label_id": (
        "labels()",
        "label_name(id)",
        "label_entities(id) + (label_areas(id) | map('area_entities') | sum(start=[]))"
        " + (label_devices(id) | map('device_entities') | sum(start=[]))",
    ),
    "device_id": (
        "wanted if device_entities(id)",
        "device_attr(id, 'name_by_user') or device_attr(id, 'name')",
        "device_entities(id)",
    ),
}
TARGETS = {"area_id": "room", "floor_id": "floor", "label_id": "label", "device_id": "device"}


class Place(NamedTuple):
    id: str
    name: str
    entities: list[str]


class RefusedTokens:
    """Home Assistant counts each such refusal as a failed login, and may ban the machine for them."""

    def __init__(self) -> None:
        self.tokens: set[str] = set()


async def places(context: Context, kind: str = "area_id", wanted: list[str] | None = None) -> list[Place] | None:
    """None if they cannot be known."""
    token, refused = context.settings[HOME_ASSISTANT_TOKEN], context.use(RefusedTokens).tokens
    if token in refused:
        return None
    body = {"template": _TEMPLATE % _EXPRESSIONS[kind], "variables": {"wanted": wanted or []}}
    try:
        return [Place(*row) for row in await HOME.send(context, "POST", "/template", body, safe=True)]
    except Refused as refusal:
        if refusal.status == 401:
            await HOME.get(context, "/")  # raises if the token is no good at all
            refused.add(token)
        elif refusal.status != 400:
            raise
        return None


async def targets(context: Context, data: Json) -> dict[str, list[Place]]:
    """The places that a call's data has, by id or by name. Home Assistant accepts an unknown one, and does nothing."""
    found = {}
    for kind in [kind for kind in TARGETS if kind in data]:
        wanted = [str(each) for each in (data[kind] if isinstance(data[kind], list) else [data[kind]])]
        known = await places(context, kind, wanted)
        found[kind] = [Place(each, each, []) if known is None else _among(known, each, kind) for each in wanted]
    return found


def _among(known: list[Place], wanted: str, kind: str) -> Place:
    named = [place for place in known if str(place.name).casefold() == wanted.strip().casefold()]
    for place in [place for place in known if place.id == wanted] or named:
        if not place.entities:
            raise Problem(f"The {TARGETS[kind]} {place.name} holds nothing, so the call would do nothing.")
        return place
    others = ", ".join(f"{place.id} ({place.name})" for place in known[:100])
    raise Problem(f'There is no {TARGETS[kind]} "{wanted}".' + (f" There are: {others}." if others else ""))
