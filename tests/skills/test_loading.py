import json
import pickle
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import skill_set
from brain.core.base.errors import Problem
from brain.core.tools.skill_file import read_skill, read_skill_text

CLEAN = "---\nname: tides\ndescription: 'Use when: the sea'\ntriggers:\n  - tide\n  - surf\n---\nBody\n"


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "\n\n" + CLEAN.replace("---\n", "--- \n"),
        CLEAN.replace("'", ""),
        CLEAN.replace(" ", "\xa0"),
        CLEAN.replace("  -", "\t-"),
        CLEAN.replace("\n  - tide\n  - surf", " tide, surf").replace("name", "Name"),
        CLEAN.replace("'Use when: the sea'", ">\n  Use when:\n  the sea").replace("name: tides\n", ""),
    ],
)
def test_a_file_as_people_type_it(tmp_path, text):
    (folder := tmp_path / ".tides").mkdir()
    (folder / "skill.md").write_bytes(text.encode())
    skill = read_skill(folder, built_in=False)
    assert (skill.name, skill.description, skill.triggers) == ("tides", "Use when: the sea", ["tide", "surf"])


def test_parameters_and_needs_in_each_form(put):
    head = """
    packages: {apt: ffmpeg, npm: [left-pad]}
    metadata: {"openclaw": {"requires": {"bins": ["ffmpeg"], "env": ["CUT_KEY"]}}}
    confirm_patterns: ['(?<verb>cut)']
    tools:
      - name: flat
        parameters:
          type: {type: string}
          size: {type: object, required: [w]}
          note: {type: string, required: false}
      - {name: schema, parameters: {type: object, properties: {a: {type: string}}}}
    """
    skill = read_skill(put("cut", head, {"plugin/index.mjs": ""}), built_in=False)
    flat, schema = skill.tools
    assert flat.parameters["required"] == ["type", "size"] and flat.parameters["properties"]["size"]["required"] == [
        "w"
    ]
    assert schema.parameters == {"type": "object", "properties": {"a": {"type": "string"}}}
    assert (flat.effect, flat.outside, flat.settings) == ("outward", "the skill cut", ["CUT_KEY"])
    assert (skill.requires, skill.plugin.dependencies) == (["ffmpeg"], ["left-pad"])
    assert "apt install ffmpeg" in skill.connect and skill.patterns[0].regex == "(?P<verb>cut)"


KEYS = "name triggers tools requires packages metadata secrets idle danger_patterns parameters pattern type".split()
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text("a(,-", max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=3),
    max_leaves=8,
)


@given(head=st.dictionaries(st.sampled_from(KEYS), VALUES, max_size=4), entry=st.sampled_from(["", "a.py", "a.mjs"]))
def test_any_frontmatter_loads_or_names_its_line(tmp_path_factory, head, entry):
    text = "".join(f"{key}: {json.dumps(value)}\n" for key, value in head.items())
    try:
        skill = read_skill_text(f"---\ndescription: D\n{text}---\n", tmp_path_factory.getbasetemp() / "SKILL.md", entry)
    except Problem as problem:
        assert "SKILL.md, line " in str(problem)
    else:
        assert pickle.loads(pickle.dumps(skill)) == skill


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
async def test_five_hundred_skills(stopped, put):
    root, chat = stopped.workspace / "brain/cerebellum", stopped.chat()
    skill_set.write(root)
    await stopped.start()
    assert "trains_departures" in await chat.use("tool_search", query="when is the next train")
    assert len(json.dumps(stopped.model.requests[0].body, separators=(",", ":"))) < 10_000

    many = "".join(f"- {{name: erp_{n}, description: Handle ledger {n} {'at length ' * 20}}}\n" for n in range(600))
    folder = put("erp", f"tools:\n{many}- {{name: erp_x, description: Audit the zeppelin}}", {"plugin/index.js": ""})
    found = await chat.use("tool_search", query="audit a zeppelin")
    assert found.splitlines()[1].startswith("- erp_x:") and "591 more tools" in found and len(found) < 8000

    guide = put("guide", "requires: [erp]", {"references/a.md": "Port is left."}, root=root / "category")
    assert f"start in {guide}" in (found := await chat.use("tool_search", query="guide")) and "lack" not in found
    assert "Port is left." in await chat.use("file_read", path=str(guide / "references/a.md"))
    shutil.rmtree(folder)
    assert "for lack of erp" in await chat.use("tool_search", query="guide")
    (guide / "SKILL.md").write_text("---\ndescription: About quokkas\n---\n")
    assert "# guide: About quokkas" in await chat.use("tool_search", query="quokka")
