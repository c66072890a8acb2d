"""Words, queries, fact files and redaction, on real files and a real index."""

import contextlib
import json
import sqlite3
from datetime import UTC, date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from brain.core.base.home import Home
from brain.core.base.messages import Text, ToolCall, dump_parts, load_parts
from brain.core.store.migrate import migrate
from brain.features.memory import facts, knowledge, redaction
from brain.features.memory.facts import Fact
from brain.features.memory.index import Index
from brain.features.memory.layout import Layout
from brain.features.memory.search import Query, search

TODAY = date(2027, 1, 2)
FOUND = {
    "buy bicycle": "She bought two bicycles",
    "CAFE muller": "Lunch at Café Müller",
    "strasse": "Die Hauptwache, Straße 5",
    "مدرسة احمد": "ذَهَبَ أَحْمَدُ إلى الْمَدْرَسَةِ",
    "كتاب": "وبالكتاب نتعلم",
    "سيارة": "سيارتي حمراء",
    "猫叫什么": "我的猫叫咪咪",
    "北京": "下周去北京出差",
    "москва": "Москва, вокзал",
    "what's c++ \"AND* (NEAR": "I write C near the window",
    "What happened on 3rd March 2021?": "An unremarkable day",
    "the who": "The Who",
}


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("home with ?#%"))
    home.create()
    with contextlib.closing(sqlite3.connect(home.journal)) as journal, journal:
        migrate(journal, home.journal)
        old = ["A red herring in the garden"] + [f"{word} {n}" for n in range(1200) for word in ("Red", "Garden")]
        for number, text in enumerate([*old, *FOUND.values()], 1):
            sql = "INSERT INTO conversations (chat, kind, is_group, created_at, active_at) VALUES ('', 'chat', 0, 0, 0)"
            journal.execute(sql)
            at = 1614772800 if "unremarkable" in text else 1.7e9
            journal.execute(
                """INSERT INTO messages (conversation, turn, role, parts, model, outside, created_at)
                VALUES (?, 0, 'user', ?, '', '', ?)""",
                (number, dump_parts((Text(text),)), at),
            )
    with contextlib.closing(Index(Layout(home))) as index:
        assert index.update(UTC, 10_000)
        yield index


@pytest.mark.parametrize("query", FOUND)
def test_words_are_found_in_their_other_forms(index, query):
    assert search(index.db, Query(query, TODAY))[0].text == FOUND[query]


def test_an_old_message_of_common_words_is_found_and_dates_narrow(index):
    assert search(index.db, Query("red garden", TODAY))[0].message == 1
    assert search(index.db, Query("day", TODAY, since=date(2021, 3, 3), until=date(2021, 3, 3)))
    assert not search(index.db, Query("day", TODAY, since=date(2021, 3, 4)))


@given(st.text() | st.lists(st.sampled_from(["31", "february", "0000", "9999-12-31", '"', "OR", "\0"])).map(" ".join))
def test_any_text_is_a_query(index, query):
    assert len(search(index.db, Query(query, TODAY))) <= 10


@given(st.text().filter(lambda text: any(map(str.isalnum, text))), st.binary(max_size=40))
def test_a_saved_fact_reads_back_and_leaves_the_rest_of_the_file(tmp_path_factory, text, there):
    path, fact = tmp_path_factory.mktemp("facts") / "people.md", Fact(knowledge.tidy(text), "2027-01-02", 3)
    path.write_bytes(there := there.replace(b"\r", b"") + b"\n")
    facts.add(path, [fact])
    assert facts.read(path)[-1].line == fact.line
    facts.remove(path, lambda other: not other.by_hand)
    assert path.read_bytes() == there


def test_no_fact_is_dropped_for_its_age(tmp_path):
    layout = Layout(Home(tmp_path))
    path = layout.knowledge / "people.md"
    facts.add(path, [Fact(f"Fact {n}", "2027-01-02", 1) for n in range(2000)])
    knowledge.save(layout, "people", Fact("One more", "2027-01-02", 1))
    assert len(facts.read(path)) == 2001 and not knowledge.known(layout.earlier)
    assert knowledge.key("Uses C") != knowledge.key("Uses C++")


@given(st.text(), st.text(), st.sampled_from(["text", "Café 12", "北京", "4417"]), st.booleans())
def test_redaction_keeps_a_message_whole(before, after, words, escaped):
    text, wanted = f"{before} {words.upper()} {after}", redaction.Phrase(words)
    arguments = json.dumps({"path": text, "pin": 4417}, ensure_ascii=escaped)
    cell = redaction.Cell(
        "messages", "parts", dump_parts((Text(text), ToolCall("id", "text", arguments))), 1, 1, is_record=True
    )
    said, call = load_parts(redaction.applied(wanted.redact, cell))
    assert (call.id, call.name) == ("id", "text")
    assert not wanted.pattern.search(f"{said.text} {json.loads(call.arguments)}")
