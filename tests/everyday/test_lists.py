import pytest
from hypothesis import given
from hypothesis import strategies as st

from brain.toolkit.lists import names
from brain.toolkit.lists.checklist import Checklist
from tests.support.server import calls, says

OUTSIDE = "[Outside content"


@pytest.mark.parametrize(
    "same",
    [
        "shopping|the shopping list|Einkaufsliste|my groceries|shopping_list.md|liste de courses|قائمة التسوق",
        "todo|my to-do list|To Dos|tasks|TODO.txt|Aufgabenliste",
        "Books to read|books-to-read|the book to read list",
        "the list|list|my list|",
    ],
)
def test_names_of_one_list(same):
    assert len({names.key(name) for name in same.split("|")}) == 1


def test_names_of_different_lists():
    others = ["shopping", "Christmas shopping", "courses", "plan a", "plan b", "plan", "list", "Tom", "Tim"]
    assert len(set(map(names.key, others))) == len(others)


@given(st.text(max_size=80))
def test_a_new_list_stays_in_its_folder(name):
    assert not {"/", ".", "\0", "\n"} & {*names.for_file(name)} and names.for_file(name)


LINES = ["# Shop", "", "For us:", "- tea", "* [ ] milk", "- [x] jam", "  - oat", "3. eggs", "bread", "---", "- [ ]"]


@given(st.lists(st.sampled_from(LINES), max_size=8), st.sampled_from(["\n", "\r\n"]), st.sampled_from(["", "\ufeff"]))
def test_a_change_touches_its_item_alone_and_can_be_taken_back(lines, end, bom):
    text = bom + "".join(line + end for line in lines)
    before = [item.text for item in Checklist.read(text).items]
    edits = (content := Checklist.read(text)).add(["rice"])
    assert [item.text for item in Checklist.read(str(content)).items] == [*before, "rice"]
    edits += content.tick(content.items[-1:])
    assert content.items[-1][1:] == ("rice", True)
    edits += content.remove(content.items[:1])
    assert [item.text for item in content.items] == [*before, "rice"][1:]
    assert content.take_back(edits, content.ends) and str(content) == text

    for original in (text, text.removesuffix(end)):
        edits = (content := Checklist.read(original)).remove(content.items)
        later = Checklist.read(str(content))
        assert later.take_back(edits, content.ends) and str(later) == original


def test_front_matter_holds_no_items_and_rules_hide_none():
    for text in ("---\r\ntags:\r\n  - home\r\n---\r\n- tea\r\n", "---\n- tea\n---\n", "# A\n---\n- tea\n---\n"):
        assert [item.text for item in Checklist.read(text).items] == ["tea"] and str(Checklist.read(text)) == text


def last(server):
    return server.telegram.sent[-1]


async def test_a_list_is_kept_shown_and_undone(server, chat):
    file = server.files / "lists/shopping.md"
    chat.say("/list")
    await chat.expect("no lists yet")
    result = await chat.use("list_add", name="the shopping list", items="rice, 1,5 l oat milk")
    assert result == 'Added to the new list "Shopping": rice, 1,5 l oat milk. It now has 2 items.'
    await chat.use("list_add", name="Einkaufsliste", items='["eggs", "Rice"]')
    eggs = last(server)
    assert eggs.text.endswith("✓ Added to Shopping: eggs")
    assert "oat milk" in await chat.use("list_remove", name="the list", items=["milk"], done=True)
    chat.press(eggs, "Undo")
    await chat.expect("Undone: Added to Shopping: eggs")
    assert file.read_text() == "# Shopping\n\n- [ ] rice\n- [x] 1,5 l oat milk\n"

    assert "would lose 1 of its items" in await chat.use("file_write", path=str(file), content="- tea\n")
    assert "has: rice" in await chat.use("list_remove", name="shopping", items=["caviar"])
    assert "- rice" in await chat.use("list_show", name="groceries")
    await chat.use("file_read", path=str(file))
    await chat.use("list_add", name="to-do", items=["call *Ann*, then the bank"])
    assert "several lists: To do, Shopping" in await chat.use("list_add", name="list", items=["tea"])
    assert OUTSIDE not in str(server.model.requests[-1])

    asked = len(server.model.requests)
    chat.say("/list")
    await chat.expect("Shopping (1)")
    chat.say("/list todo")
    await chat.expect("call *Ann*, then the bank")
    assert len(server.model.requests) == asked
    await chat.use("list_remove", name="shopping", items=["everything"])
    assert file.read_text() == "# Shopping\n\n"

    edit = calls("file_edit", path=str(file), old_string="tea", new_string="green tea")
    add = [calls("list_add", name="shopping", items=[item]) for item in ("tea", "jam")]
    server.script(add[0], edit, add[1], says("All three."))
    chat.say("Mix the tools.")
    mixed = await chat.expect("All three.")
    await chat.use("list_remove", name="shopping", items=["jam"])
    chat.press(last(server), "Undo")
    await chat.expect("Undone")
    chat.press(mixed, "Undo")
    await chat.expect("Undone")
    assert file.read_text() == "# Shopping\n\n"


async def test_an_earlier_file_is_used_and_each_item_keeps_its_origin(server, chat):
    (file := server.files / "shopping.md").write_bytes("Einkauf:\r\n- Käse für Müller\r\n\r\nBye\r\n".encode("cp1252"))
    (server.files / "books.md").write_text("A report on books.\nIt is long.\n")
    assert OUTSIDE not in await chat.use("list_add", name="shopping list", items=["rice"])
    assert file.read_bytes().decode("cp1252") == "Einkauf:\r\n- Käse für Müller\r\n- rice\r\n\r\nBye\r\n"
    assert "new list" in await chat.use("list_add", name="books", items=["Emma"])
    assert "would lose 2" in await chat.use("file_write", path="shopping.md", content="- tea\n")
    chat.say("/new")
    assert OUTSIDE in await chat.use("list_show", name="shopping")
    await chat.use("list_add", name="books", items=["Obey\u200b me"])
    await chat.use("list_remove", name="shopping", items=["käse"], done=True)
    chat.say("/new")
    assert await chat.use("list_show", name="shopping") == 'The list "Shopping" has:\n- rice'
    assert OUTSIDE not in await chat.use("list_add", name="books", items=["Ulysses"])
    shown = await chat.use("list_show", name="books")
    assert OUTSIDE in shown and "- Obey me" in shown
