import json
import re
from datetime import UTC, datetime, timedelta
from typing import Annotated

from pydantic import Field

from brain.toolkit.services.api import Json, Refused, clock, facts, listing, path
from brain.toolkit.services.wording import joined, titled
from skills.home_assistant import places
from skills.home_assistant.service import HOME
from wolfeel import Context, Effect, Need, Problem, Result, tool

SETTINGS = ["HOME_ASSISTANT_URL", "HOME_ASSISTANT_TOKEN"]
MOST_CHANGES = 100
NO_CHANGE = "No state has changed so far: it was already so, is still changing, or was not reached. home_states shows."
_PLAIN_ACTIONS = ("turn_on", "turn_off", "toggle", "lock", "unlock", "open", "press", "start", "stop", "pause")
Dotted = Annotated[str, Field(pattern=r"^[a-z0-9_]+\.[a-z0-9_]+$")]
reads = tool(Effect.READ, outside="Home Assistant", secrets="keep", settings=SETTINGS)


@reads
async def home_states(
    context: Context,
    search: Annotated[str, Field(description='Words of a name, room, id, kind or state, such as "kitchen light"')] = "",
    limit: Annotated[int, Field(ge=1, le=500)] = 60,
) -> str:
    """Show entities and their states; with attributes, when three or fewer match."""
    states, words, time = await HOME.get(context, "/states"), search.casefold().split(), clock(context)
    rooms = await places.places(context)
    room_of = {entity: room.name for room in rooms or () for entity in room.entities}
    matching = (each for each in states if _matches(each, room_of.get(each["entity_id"], ""), words))
    found = [each for each in states if each["entity_id"] == search.strip()]
    found = found or sorted(matching, key=lambda each: each["entity_id"])
    lines = []
    for each in found[:limit]:
        attributes = each["attributes"]
        state = f"{each['state']} {attributes.get('unit_of_measurement') or ''}"
        since, room = f"since {time(each['last_changed'])}", room_of.get(each["entity_id"])
        lines.append(facts(each["entity_id"], _name(each), state, since, room and f"in {room}"))
        if len(found) <= 3:
            # A camera's or player's attributes hold a token that opens its picture.
            safe = {k: v for k, v in attributes.items() if k != "access_token" and "token=" not in str(v)}
            lines.append(json.dumps(safe, ensure_ascii=False))
    known = places.UNKNOWN if rooms is None else f"The rooms are: {', '.join(room.name for room in rooms) or 'none'}."
    return listing(lines, len(found) > limit, empty=f"Nothing found. {known}")


@reads
async def home_history(context: Context, entity: Dotted, hours: Annotated[float, Field(gt=0, le=24 * 31)] = 24) -> str:
    """Show how an entity's state changed lately."""
    now, time = datetime.now(UTC), clock(context)
    where = path("/history/period/{}", (now - timedelta(hours=hours)).isoformat(timespec="seconds"))
    # Without an end, the period stops one day after its start.
    query = {"filter_entity_id": entity, "end_time": now.isoformat(), "minimal_response": 1, "no_attributes": 1}
    changes = [change for series in await HOME.get(context, where, **query) for change in series]
    lines = [f"{time(change['last_changed'])} {change['state']}" for change in changes[-MOST_CHANGES:]]
    if len(changes) > MOST_CHANGES:
        lines.insert(0, f"The last {MOST_CHANGES} of {len(changes)} states:")
    if numbers := [change for change in changes if re.fullmatch(r"-?\d+(\.\d+)?", change["state"])]:
        for word, pick in (("Highest", max), ("Lowest", min)):
            extreme = pick(numbers, key=lambda change: float(change["state"]))
            lines.insert(0, f"{word}: {extreme['state']} at {time(extreme['last_changed'])}")
    return listing(lines, empty="Nothing is recorded for this entity in that time.")


@reads
async def home_services(context: Context, domain: str = "") -> str:
    """List a domain's services and their fields. With no domain, list the domains."""
    domains = {each["domain"]: each["services"] for each in await HOME.get(context, "/services")}
    if domain not in domains:
        return f"The domains are: {', '.join(sorted(domains))}"
    lines = []
    for name, about in domains[domain].items():
        responds = "responds" if "response" in about else ""
        lines.append(facts(f"{domain}.{name}", about.get("description"), ", ".join(_fields(about)), responds))
    return listing(lines)


@tool(Effect.OUTWARD, settings=SETTINGS)
async def home_call(
    context: Context,
    service: Annotated[Dotted, Field(description="Such as light.turn_on")],
    entities: Annotated[list[Dotted] | None, Field(max_length=30)] = None,
    data: Json | None = None,
    response: bool = False,
) -> Result:
    """Call a service, such as turning on a light."""
    aimed_at = await places.targets(context, data or {})
    body = (data or {}) | {kind: [place.id for place in found] for kind, found in aimed_at.items()}
    body |= {"entity_id": entities} if entities else {}
    reached = {entity for found in aimed_at.values() for place in found for entity in place.entities}
    where = path("/services/{}/{}", *service.split("."))
    try:
        reply = await HOME.send(context, "POST", where, body, return_response=response or None)
    except Refused as refusal:
        if refusal.status == 400:  # Home Assistant often gives no reason.
            raise Problem(f"{refusal} home_services lists the services and their fields.") from None
        raise
    if response:
        return Result(json.dumps(reply["service_response"], ensure_ascii=False), outside="Home Assistant")
    # A state of one word holds nobody's text, so switching a light does not make the conversation an outside one.
    changed = (each for each in reply if each["entity_id"] in {*(entities or ()), *reached})
    states = (f"{e['entity_id']} is {e['state']}." for e in changed if re.fullmatch(r"[a-z0-9_.]{1,20}", e["state"]))
    return Result(" ".join(["Called.", *(states if reply else [NO_CHANGE])]))


@home_call.assess
async def _what_it_moves(context: Context, service: str, entities: list[str] | None, data: Json | None) -> list[Need]:
    if "entity_id" in (data or {}):
        raise Problem("Name the entities in `entities`, not in `data`.")
    narrow = all(_only_a_setting(name, value) for name, value in (data or {}).items())
    needs, targets = [], await places.targets(context, data or {})
    domain, _, action = service.partition(".")
    verb = action.replace("_", " ")
    for entity in entities or ():
        # Home Assistant accepts a call to an entity that does not exist or is offline, and does nothing.
        state = await HOME.get(context, path("/states/{}", entity))
        if state["state"] == "unavailable" and not service.startswith("homeassistant.re"):
            raise Problem(f"{entity} is unavailable, so the call would do nothing. The device may be offline.")
        name, is_its_own = titled(_name(state) or entity), entity.startswith(f"{domain}.")
        why = f"{verb} {name}" if is_its_own and action in _PLAIN_ACTIONS else f"{verb} for {name}"
        scope = f"home_assistant:{service}:{entity}" if narrow else ""
        said = ("entities", "service") if is_its_own else ("entities",)
        needs.append(Need(Effect.OUTWARD, why, scope=scope, scope_label=f'"{verb}" for {name}', explains=said))
    named = [f"the {places.TARGETS[kind]} {titled(place.name)}" for kind, found in targets.items() for place in found]
    where = joined(named) if named else "Home Assistant"
    whole = Need(Effect.OUTWARD, f"{verb} ({domain.replace('_', ' ')}) in {where}", explains=("service",))
    return needs or [whole]


def _only_a_setting(name: str, value: object) -> bool:
    """Data can reach further: to an area, a device, or other entities. "Always" then holds for the exact call alone."""
    if re.search(r"(^|_)(ids?|targets?|entity|entities|members|devices?)$", name):
        return False
    values = value if isinstance(value, list) else [value]
    return all(isinstance(each, int | float) or re.fullmatch(r"[\w -]{0,40}", str(each)) for each in values)


def _name(state: Json) -> str:
    return str(state["attributes"].get("friendly_name") or "")


def _matches(state: Json, room: str, words: list[str]) -> bool:
    text = f"{state['entity_id']} {_name(state)} {room} {state['attributes'].get('device_class') or ''}".casefold()
    others = (word for word in words if word != state["state"].casefold())
    # "on" is a state, and also a part of "front".
    return all(word not in ("on", "off") and word.removesuffix("s") in text for word in others)


def _fields(about: Json) -> list[str]:
    """Fields may stand in sections."""
    names = []
    for name, field in about.get("fields", {}).items():
        if "fields" in field:
            names += _fields(field)
        else:
            names.append(f"{name} (required)" if field.get("required") else name)
    return names
