import json

from tests.services.conftest import card
from tests.support.services import answer, check_failures

TIME = "2030-05-01T10:00:00.123456+00:00"
STATES = {
    entity: {"entity_id": entity, "state": state, "attributes": attributes, "last_changed": TIME}
    for entity, state, attributes in (
        ("light.desk", "on", {"friendly_name": "Desk lamp"}),
        ("light.front", "off", {}),
        ("switch.shed", "unavailable", {}),
        ("camera.door", "idle", {"access_token": "t0k", "entity_picture": "/api/c?token=t0k", "brand": "Any"}),
    )
}


def template(request):
    """Home Assistant answers with the rendered text."""
    rooms = [["hall", "Hall", ["light.front"]], ["kuche", "Kitchen", ["light.desk"]], ["loft", "Loft", []]]
    return json.dumps(rooms if " in areas()" in request.json["template"] else [])


async def test_rooms(connected):
    api, chat = await connected("HOME_ASSISTANT_URL", "HOME_ASSISTANT_TOKEN")
    api.on("POST /api/template", template)
    api.on("GET /api/states", list(STATES.values()))
    api.on("GET /api/states/{id}", lambda request: STATES[request.values["id"]])
    api.on("POST /api/services/light/turn_on", lambda r: [STATES["light.desk"]] * (r.json["area_id"] == ["kuche"]))
    found = await chat.use("home_states", search="kitchen lights")
    assert "light.desk" in found and "in Kitchen" in found and "light.front" not in found
    assert "The rooms are: Hall, Kitchen, Loft" in await chat.use("home_states", search="garage")
    for wrong, said in (
        ({"data": {"area_id": "garage"}}, "There are: hall (Hall), kuche (Kitchen)"),
        ({"data": {"area_id": ["hall", "loft"]}}, "Loft holds nothing"),
        ({"data": {"device_id": "0f"}}, 'no device "0f"'),
        ({"data": {"floor_id": "top"}}, 'no floor "top"'),
        ({"entities": ["switch.shed"]}, "is unavailable"),
    ):
        assert said in await chat.use("home_call", service="light.turn_on", **wrong)
    assert not api.sent("POST /api/services")
    for room, said in (("kitchen", "light.desk is on"), ("hall", "No state has changed")):
        assert said in await chat.use("home_call", service="light.turn_on", data={"area_id": room}, answer="once")

    # A user who is no administrator is refused, and each refusal counts towards a ban.
    api.on("POST /api/template", lambda _: answer("401: Unauthorized", 401))
    api.on("GET /api/", {"message": "API running."})
    api.requests.clear()
    assert "light.desk" in await chat.use("home_states", search="desk")
    assert "administrator" in await chat.use("home_states", search="kitchen")
    assert len(api.sent("POST")) == 1


async def test_home_assistant(connected):
    api, chat = await connected("HOME_ASSISTANT_URL", "HOME_ASSISTANT_TOKEN")
    api.on(
        "GET /api/states/{id}", lambda r: STATES.get(r.values["id"]) or answer({"message": "Entity not found."}, 404)
    )
    api.on("POST /api/services/{domain}/{service}", [STATES["light.desk"]])
    api.on("POST /api/template", template)
    await always_is_narrow(api, chat)

    api.on("GET /api/states", list(STATES.values()))
    result = await chat.use("home_states", search="Lights on")
    assert "light.desk | Desk lamp | on | since 2030-05-01 12:00" in result and "front" not in result
    result = await chat.use("home_states", search="camera.door")
    assert "Any" in result and "t0k" not in result
    assert "Nothing found" in await chat.use("home_states", search="garage")
    await check_failures(api, lambda: chat.use("home_states"), "/connect home_assistant")

    series = [{"state": state, "last_changed": TIME} for state in ("-3.5", "unavailable", "10", *["9"] * 200)]
    api.on(
        "GET /api/history/period/{start}", [series], query="filter_entity_id end_time minimal_response no_attributes"
    )
    result = await chat.use("home_history", entity="sensor.out", hours=72)
    assert "Lowest: -3.5" in result and "Highest: 10" in result and "last 100 of 203" in result
    assert "Wrong arguments" in await chat.use("home_history", entity="sensor.out,lock.door")
    fields = {"item": {"required": True}, "advanced": {"fields": {"due": {}}}}
    api.on("GET /api/services", [{"domain": "todo", "services": {"add_item": {"fields": fields}}}])
    assert "todo.add_item | item (required), due" in await chat.use("home_services", domain="todo")
    reply = {"changed_states": [], "service_response": {"items": ["milk"]}}
    api.on("POST /api/services/todo/get_items", reply, query="return_response")
    assert "milk" in await chat.use("home_call", answer="once", service="todo.get_items", response=True)


async def always_is_narrow(api, chat):
    desk = {"service": "light.turn_on", "entities": ["light.desk"]}
    text = await card(chat, "home_call", press="Always", **desk)
    assert (
        'I would turn on "Desk lamp".' in text and 'allows "turn on" for "Desk lamp"' in text and "light." not in text
    )
    assert "light.desk is on" in await chat.use("home_call", data={"brightness_pct": 40}, **desk)
    assert api.last.json == {"brightness_pct": 40, "entity_id": ["light.desk"]}
    for wider in ({"service": "light.turn_off"}, {"entities": ["light.desk", "light.front"]}):
        assert 'allows "turn o' in await card(chat, "home_call", **desk | wider)
    for wider in ({"entities": []}, {"data": {"area_id": "hall"}}, {"data": {"with": {"lock.door": "unlocked"}}}):
        assert "exactly this" in await card(chat, "home_call", **desk | wider)
    for wrong, said in (
        ({"entities": ["all"]}, "Wrong arguments"),
        ({"service": "light.x/../../states"}, "Wrong arguments"),
        ({"entities": ["light.typo"]}, "Entity not found"),
        ({"data": {"entity_id": "all"}}, "not in `data`"),
    ):
        assert said in await chat.use("home_call", **desk | wrong)
    assert len(api.sent("POST /api/services")) == 2
