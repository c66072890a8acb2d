"""Hidden tools can be called through a provider that empties free-form objects."""

import json

from tests.support.server import calls, says


async def test_arguments_are_offered_and_taken_as_a_json_string(server):
    def call(request):
        tool = next(tool["function"] for tool in request.body["tools"] if tool["function"]["name"] == "tool_call")
        as_string = '"string"' in json.dumps(tool["parameters"]["properties"]["arguments"])
        written = json.dumps({"path": "note.txt", "content": "kept"})
        return calls("tool_call", name="file_write", arguments=written if as_string else {})

    server.script(call, says("Done."))
    chat = server.chat()
    chat.say("Write it.")
    await chat.expect("Done.")
    assert (server.files / "note.txt").read_text() == "kept"
