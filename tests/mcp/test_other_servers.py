"""Servers that depart from the newest SDK's ways."""

import json
import sys

import pytest

from tests.mcp.helpers import configure

# As on the Python SDK 1.9.2, a request that it does not know ends it.
OLD = """
import json, sys
tool = {"name": "give", "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": True}}
for request in map(json.loads, sys.stdin):
    if "id" in request:
        result = {
            "initialize": {"protocolVersion": "2025-03-26", "capabilities": {"tools": {}},
                           "serverInfo": {"name": "old", "version": "1"}},
            "ping": {},
            "tools/list": {"tools": [tool]},
            "tools/call": (request.get("params") or {}).get("arguments"),
        }[request["method"]]
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""
TEXT = "A llama. " * 20


def blocks(*texts):
    return [{"type": "text", "text": text if isinstance(text, str) else json.dumps(text, indent=2)} for text in texts]


async def test_a_server_that_exits_on_discovery(server, chat):
    configure(server, old={"command": sys.executable, "args": ["-c", OLD], "trustReadOnly": True})
    assert "old works" in await chat.use("mcp_test", name="old")
    result = await chat.use(
        "mcp__old__give", content=blocks("one", "two"), structuredContent={"result": ["one", "two"]}
    )
    assert result.count("two") == 1


@pytest.mark.parametrize(
    ("content", "structured", "new"),
    [
        (blocks(TEXT), {"content": TEXT}, ""),
        (blocks({"a": 1}, {"a": 2}), {"result": [{"a": 1}, {"a": 2}]}, ""),
        (blocks([{"name": "x"}]), {"entities": [{"name": "x", "note": None}]}, ""),
        (blocks("one", "two"), {"text": "one\ntwo"}, ""),
        (blocks("5"), {"result": 5}, ""),
        (blocks(TEXT), {"content": blocks(TEXT)}, ""),
        (blocks(TEXT), {"text": TEXT, "page": 2}, '{"text": "(as above)", "page": 2}'),
        (blocks("Created 15"), {"id": 5}, '{"id": 5}'),
        ([], {"result": []}, '{"result": []}'),
    ],
)
def test_a_result_is_read_once(content, structured, new):
    from brain.features.mcp.structured import what_is_new

    assert what_is_new(structured, content) == new
