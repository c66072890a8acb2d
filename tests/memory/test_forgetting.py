"""Forgotten words are in no file of the home, whichever way they were forgotten."""

import contextlib
import signal
import sqlite3

from bot.installed import FEATURES
from brain.core.base.chats import Chat
from brain.core.brain import tables_of
from brain.core.store import conversations
from brain.core.store.database import Journal
from brain.core.store.reading import Queries
from brain.features.memory import redaction
from brain.features.memory.redaction import Phrase
from tests.memory.test_remembering import hippocampus, new, tell
from tests.support.server import calls, eventually, says


def holders(server, word):
    files = (path for path in server.home.rglob("*") if path.is_file())
    return [path.name for path in files if word.encode() in path.read_bytes().lower()]


async def gone(server, word):
    await server.settled()
    await eventually(lambda: not server.rows("SELECT 1 FROM memory_work WHERE task != 'ended'"))
    try:
        await eventually(lambda: not holders(server, word))
    except TimeoutError:
        raise AssertionError(holders(server, word)) from None


async def test_forgetting_shows_what_goes_and_leaves_no_copy(server, chat):
    user = server.workspace / "brain" / "identity" / "user.md"
    user.write_text("I like tea. My safe word is quokka.\n")
    await tell(chat, 'Hello there. The "safe word" that I chose for the alarm people is Quokka! Bye.', "Quokka, yes.")
    await chat.use("memory_save", fact="The safe word is quokka", type="technical")
    await chat.use("memory_save", fact="I like quokkas", type="Person")
    server.script(calls("delegate", task="Spell quokka"), says("Spelt."), says("Delegated."))
    chat.say("Have it spelt.")
    await chat.expect("Delegated.")
    hippocampus(server, "earlier").mkdir()
    hippocampus(server, "earlier/technical.md").write_text("- Once it was QUOKKA-2\n- Another fact\n")
    (server.home / "terminal").mkdir(exist_ok=True)
    (server.home / "terminal" / "history").write_text("\n# 2027-01-02\n+it is quokka\n")
    await new(chat)
    assert "quokka" in await chat.use("memory_search", query="safe word")
    assert {"cortex.db-wal", "state.db-wal", "technical.md"} <= set(holders(server, "quokka"))
    assert "telling words" in await chat.use("memory_forget", text="the")
    assert "Nothing holds" in await chat.use("memory_forget", text="wombat")

    await chat.use("memory_forget", text="Quokka")
    assert any("These go" in text and "The safe word is quokka" in text for text in chat.texts())
    assert "alarm people" not in await chat.use("conversation_read", id=1)
    assert "Hello there. [forgotten] Bye." in await chat.use("memory_search", query="hello")
    assert "safe word is" not in str(server.model.requests[-1])
    assert user.read_text() == "I like tea. [forgotten]\n"
    assert hippocampus(server, "earlier/technical.md").read_text() == "- Another fact\n"
    assert "I like quokkas" in hippocampus(server, "knowledge/people.md").read_text()

    await chat.use("memory_forget", text="quokkas")
    await gone(server, "okka")
    await gone(server, "alarm")


async def test_arabic_and_chinese_names_are_forgotten(server, chat):
    await chat.use("memory_save", fact="طبيبي أَحْمَد الأمين", type="general")
    await chat.use("memory_save", fact="我的牙医是王小明")
    for name in ("احمد", "王小明"):
        assert "Forgotten" in await chat.use("memory_forget", text=name)
    await gone(server, "طبيبي")
    await gone(server, "牙医")


async def test_a_plain_word_finds_its_accented_forms_and_not_the_reverse(server, chat):
    await tell(chat, "Zoë keeps a bilby. ZOE\u0308 has a dunnart. I resume on Monday.", "I see.")
    await chat.use("memory_save", fact="Zoë keeps a bilby")
    assert "Nothing holds" in await chat.use("memory_forget", text="résumé")
    assert "Forgotten" in await chat.use("memory_forget", text="zoe")
    await gone(server, "bilby")
    await gone(server, "dunnart")


async def test_a_job_keeps_its_words_until_it_is_deleted(server, chat):
    await chat.use("automation_create", schedule="every day at 9:00", instruction="Feed the numbat")
    assert "stay in brain/brainstem/heartbeat.md" in await chat.use("memory_forget", text="numbat")
    await eventually(lambda: not server.rows("SELECT 1 FROM memory_work WHERE task = 'forget'"))
    assert "Feed the numbat" in server.rows("SELECT spec FROM jobs")[0][0]
    await chat.use("automation_delete", job="1")
    await chat.use("memory_forget", text="numbat")
    await gone(server, "numbat")


async def test_a_wide_forgetting_asks_and_survives_a_crash(server, chat):
    for number in range(3):
        await chat.use("memory_save", fact=f"Zebulon has trait {number}", type="people")
    await chat.use("memory_forget", text="zebulon", answer="Deny")
    assert hippocampus(server, "knowledge/people.md").read_text().count("Zebulon") == 3
    chat.say("/memory forget ZEBULON")
    card = await chat.expect("facts: 3")
    assert "Zebulon has trait 2" in card.text
    await server.settled()
    await server.restart(signal.SIGKILL)
    chat.press(card, "Forget it")
    await chat.expect("Forgotten")
    await gone(server, "bulon")
    assert "pong-after" in await tell(chat, "ping-after pong-after")


async def test_delete_reaches_memory(server, chat):
    await tell(chat, "My locker code\nis xylograph.")
    (typed := server.home / "terminal" / "history").parent.mkdir(exist_ok=True)
    typed.write_text("\n# 1\n+first\n\n# 2\n+My locker code\n+is xylograph. \n\n# 3\n+last\n")
    await chat.use("memory_save", fact="The locker code is xylograph", type="technical")
    await new(chat)
    await chat.use("memory_save", fact="I row on Mondays")
    assert "xylograph" in await tell(chat, "What is my locker code?")
    assert "xylograph" in await chat.use("memory_search", query="locker")
    assert "xylograph" in await chat.use("conversation_read", id=1)
    assert "xylograph" in await chat.use("memory_get", ref="knowledge:technical")
    [episode] = hippocampus(server, "episodes").iterdir()
    assert "xylograph" in await chat.use("memory_get", ref=f"episodes:{episode.stem}")
    episode.write_text(episode.read_text().replace("-->\n", "-->\nA note on herons.\n", 1))
    chat.say("/memory")
    await chat.expect("xylograph")
    chat.say("/delete 1")
    chat.press(await chat.expect("Erase conversation"), "Erase it")
    await chat.expect("Erased")
    await gone(server, "lograph")
    assert typed.read_text() == "\n# 1\n+first\n\n# 3\n+last\n"
    assert "Mondays" in hippocampus(server, "knowledge/preferences.md").read_text()
    assert "herons" in await chat.use("memory_search", query="heron")


async def test_undo_reaches_memory(server, chat):
    await tell(chat, "Good morning.")
    await tell(chat, "Something about narwhals.")
    assert "narwhals" in await chat.use("memory_search", query="narwhal")
    for _ in range(2):
        chat.say("/undo")
        await chat.expect("forgotten")
    assert "Nothing found" in await chat.use("memory_search", query="narwhal")
    assert not any("narwhal" in episode.read_text() for episode in hippocampus(server, "episodes").iterdir())


async def test_a_turn_that_forgets_finishes_the_rest_of_the_request(server, chat):
    await chat.use("memory_save", fact="The safe word is quokka")

    def go_on(request):
        assert "remind me to water the ferns" in str(request)
        return calls("automation_create", schedule="In (1h)", instruction="Water the ferns", reminder=True)

    server.script(calls("memory_forget", text="quokka"), go_on, says("Both done."))
    chat.say("Forget quokka, and remind me to water the ferns")
    assert "Water the ferns" in (await chat.expect("Both done.")).text
    await gone(server, "okka")


async def test_deleting_keeps_a_fact_that_another_conversation_asked_for_and_names_the_rest(server, chat):
    for fact in ("I am allergic to nuts", "I keep a bilby"):
        await chat.use("memory_save", fact=fact)
    await new(chat)
    assert "Already known" in await chat.use("memory_save", fact="I am allergic to nuts.")
    chat.say("/delete 1")
    card = await chat.expect("Erase conversation #1")
    assert "bilby" in card.text and "nuts" not in card.text
    chat.press(card, "Erase it")
    await chat.expect("Erased")
    await gone(server, "bilby")
    (line,) = hippocampus(server, "knowledge/preferences.md").read_text().splitlines()[2:]
    assert line.startswith("- I am allergic to nuts") and "conversation 2)" in line


async def test_forgetting_reaches_a_features_table(tmp_path):
    async with (journal := Journal(tmp_path / "state.db")):

        def order_a_video(tx):
            number = conversations.create(tx, Chat("test", "1")).id
            tx.insert("videos", conversation=number, prompt="A quokka dances.", state="done", started_at=0)

        await journal.step(order_a_video)
    with contextlib.closing(sqlite3.connect(tmp_path / "state.db")) as reader:
        assert [
            cell[:2] for cell in redaction.find(Queries(reader), tables_of(FEATURES), "quokka", Phrase("quokka").redact)
        ] == [("videos", "prompt")]
