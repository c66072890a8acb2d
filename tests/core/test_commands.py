import re

from tests.support.server import STRANGER, calls, eventually, says


async def test_help_the_menu_and_near_misses_come_from_one_table(chat, server):
    chat.say("\u200f/HELP")
    listed = re.findall(r"^/(\w+)", (await chat.expect("/cancel")).text, re.MULTILINE)
    menu = await eventually(lambda: server.telegram.commands)
    assert {entry["command"] for entry in menu} == {*listed, "start"}
    chat.say("/stauts")
    await chat.expect("Did you mean /status?")
    chat.say("/tmp is full, ping-path")
    await chat.expect("pong-path.")


async def test_undo_retry_current_and_verbose(chat, server):
    chat.say("/undo")
    await chat.expect("Nothing has been said")
    for tag in ("kept", "undone"):
        chat.say(f"ping-{tag}")
        await chat.expect(f"pong-{tag}.")
    chat.say("/undo")
    await chat.expect("forgotten")
    chat.say("/verbose")
    server.script(calls("list_secrets"), says("Another answer."))
    chat.say("/retry")
    await chat.expect("list_secrets {}")
    await chat.expect("Another answer.")
    request = str(server.model.requests[-1])
    assert "ping-kept" in request and "pong-kept" not in request and "undone" not in request
    chat.say("/current")
    await chat.expect("#1 ping-kept")


async def test_delete_confirms_and_really_erases(chat, server):
    word = "xylophone-marmalade"
    chat.say(document=server.telegram.attach(word.encode(), file_name="a.txt"), caption=f"{word} ping-a")
    await chat.expect("pong-a.")
    await chat.use("file_write", path=str(server.folder / "b.txt"), content=word, answer="once")
    chat.say("/resume")
    await chat.expect("Which conversation?")
    chat.say("/delete")
    chat.press(await chat.expect("cannot be undone"), "Keep")
    await chat.expect("Kept.")
    chat.say("/delete")
    card = await chat.expect("cannot be undone")
    chat.press(card, "Erase")
    await chat.expect("Erased.")

    def traces():
        return [path.name for path in server.home.rglob("*") if path.is_file() and word.encode() in path.read_bytes()]

    await eventually(lambda: not card.buttons)
    await eventually(lambda: not traces())
    chat.say("ping-b")
    await chat.expect("pong-b.")
    assert word not in str(server.model.requests[-1])


async def test_model_switches_for_every_chat_and_lasts(chat, server):
    chat.say("/model")
    await chat.expect("I use rig-model")
    chat.say("/model another")
    await chat.expect("I now use another")
    await server.restart()
    chat.say("ping-a")
    await chat.expect("pong-a.")
    assert server.model.requests[-1].body["model"] == "another"
    chat.say("/model anthropic/claude")
    await chat.expect("ANTHROPIC_API_KEY")


async def test_a_pairing_code_works_once_and_expires(chat, server):
    async def new_code():
        chat.say("/pair")
        return re.search(r"/pair (\w+)", (await chat.expect("other account")).text)[1]

    expired = await new_code()
    server.rows("UPDATE pairing_codes SET expires_at = 1")
    server.telegram.say(STRANGER, f"/pair {expired}")
    code, second = await new_code(), server.chat(7)
    second.say(f"/start {code.lower()}")
    await second.expect("Paired")
    server.telegram.say(STRANGER, f"/pair {code}")
    await server.restart()
    second.say("ping-mine")
    await second.expect("pong-mine.")
    assert server.telegram.texts(STRANGER) == []

    chat.say("/pair remove 7")
    await chat.expect("Unlinked")
    second.say("ping-gone")
    chat.say("ping-last")
    await chat.expect("pong-last.")
    assert "pong-gone." not in second.texts()
