"""mcp.json as people paste and save it, and the names that tools get."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from brain.core.base.errors import Problem
from brain.features.mcp.config import ConfigFile, Server, set_field
from brain.features.mcp.source import tool_name

ENTRY = '{"command": "npx", "args": ["-y", "a b"], "env": {"PORT": "80"}}'
CLEAN = f'{{"mcpServers": {{"farm": {ENTRY}}}}}'
FARM = Server(name="farm", type="stdio", command="npx", args=["-y", "a b"], env={"PORT": "80"})


def saved(folder, content):
    (path := folder / "mcp.json").write_bytes(content if isinstance(content, bytes) else content.encode())
    return ConfigFile(path)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        f"// mine\r\n{CLEAN[:-1]}, /* more soon */\r\n}}\r\n",
        f"Add this:\n```json\n{CLEAN}\n```",
        CLEAN[1:-1],
        f'"farm": {ENTRY},',
        re.sub(r'"([^"]*)"', r"“\1”", CLEAN),
        CLEAN.replace("mcpServers", "servers").replace('"80"', "80"),
        f'{{"theme": "dark", "mcp": {{"servers": {{"farm": {ENTRY}}}}}}}',
        '{"MCP_Servers": {"farm": {"Command": "npx -y \'a b\'", "Env": {"PORT": 80}, "disabled": "False", "url": ""}}}',
        '{"mcp": {"farm": {"type": "local", "command": ["npx", "-y", "a b"], "environment": {"PORT": "80"}}}}',
    ],
)
def test_every_shape_reads_alike_and_survives_a_change(tmp_path, content):
    file = saved(tmp_path, content)
    assert file.read() == ({"farm": FARM}, [])
    file.change(lambda entries: entries.update(web={"serverUrl": "https://example.org/mcp", "timeout": 60000}))
    file.change(lambda entries: entries["web"].update(headers={"Key": "Bearer\xa0a\n"}))
    web = Server(name="web", type="http", url="https://example.org/mcp", timeout=60, headers={"Key": "Bearer a"})
    assert file.read() == ({"farm": FARM, "web": web}, [])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{\n"mcpServers": {\n"a" {}}}', "line 3"),
        ("[]", "must look like"),
        ("[" * 100_000, "nested too deeply"),
        (" " * 600_000, "longer than"),
        (b'{"caf\xe9": {}}', "Save it as UTF-8"),
        (CLEAN.encode("utf-16"), "Save it as UTF-8"),
        ('{"a": {"command": "x"}, "a": {"command": "y"}}', "stands twice"),
        ('{"a": {"command": "x", "url": "https://example.org"}}', "either"),
        ('{"a": {"url": "example.org"}}', "https://"),
        ('{"a": {"url": "https://example.org", "type": "ws"}}', 'type "ws"'),
        ('{"a": {"command": "x", "env": ["A=1"]}}', '"env" as an object'),
        ('{"a": {"command": "x", "timeout": NaN}}', "number of seconds"),
        ('{"a": {"command": "x", "disabled": "maybe"}}', "true or false"),
    ],
    ids=range(13),
)
def test_a_fault_names_its_cause(tmp_path, content, cause):
    servers, (fault,) = saved(tmp_path, content).read()
    assert not servers and cause in fault and "mcp.json" in fault


def test_a_change_loses_nothing(tmp_path):
    file = saved(tmp_path, '{"mcpServers": {')
    with pytest.raises(Problem, match="Nothing was changed"):
        file.change(dict.clear)
    assert file.path.read_text() == '{"mcpServers": {'
    file = saved(tmp_path, text := '{"theme": 1, "servers": {"a": {"command": "x", "Enabled": false, "n": 2}}} // mine')
    file.change(lambda entries: set_field(entries["a"], "disabled", False, "enabled"))
    assert json.loads(file.path.read_text()) == {"theme": 1, "servers": {"a": {"command": "x", "n": 2}}}
    assert (tmp_path / "mcp.json.old").read_text() == text


names = st.text("ab_-./ é", min_size=1, max_size=4) | st.text(min_size=60, max_size=100)


@given(st.sets(st.tuples(names, names), max_size=30))
def test_tool_names_are_valid_and_distinct(pairs):
    pairs |= {("a_", "b"), ("a", "_b"), ("a__b", "c"), ("a", "b__c"), ("a", "b.c"), ("a", "b_c")}
    made = {tool_name(*pair) for pair in pairs}
    assert len(made) == len(pairs) and all(re.fullmatch(r"mcp__[\w-]{1,59}", name, re.ASCII) for name in made)
