import json
import os
import re
import signal
from itertools import pairwise

from tests.models.servers import KEY, Say
from tests.models.servers import Server as FourWires
from tests.support.model_api import pong
from tests.support.server import says, serve

TOO_LONG = says("This model's maximum context length is exceeded.", status=400)


def is_summary(request):
    return not request.tools


class Window:
    """A model that refuses what does not fit, and for which a letter beyond ASCII costs `dear` tokens."""

    def __init__(self, server, size, dear=1.0):
        self.size, self.dear = size, dear
        self.answer, self.summary = pong, None
        self.refusals, self.summaries, self.seen = 0, [], []
        server.model.script = self

    async def __call__(self, request):
        text = str(request)
        plain = len(text.encode("ascii", "ignore"))
        tokens = int(plain / 4 + (len(text) - plain) * self.dear)
        if tokens > self.size:
            self.refusals += 1
            return TOO_LONG
        request.body["padding"] = "x" * (4 * tokens - len(text))  # The server reports a quarter of the length.
        if not is_summary(request):
            self.seen.append(text)
            return await self.answer(request)
        self.summaries.append(text)
        return self.summary or says("Summary of " + " ".join(dict.fromkeys(re.findall(r"fact-\w+", text))))


async def talk(chat, tags, filler=""):
    for tag in tags:
        chat.say(f"ping-{tag} fact-{tag} {filler}")
        await chat.expect(f"pong-{tag}.")


async def recalled(server, chat):
    """The eighth thing that the owner said, long since summarised."""
    ((number,),) = server.rows("SELECT id FROM messages WHERE role = 'user' LIMIT 1 OFFSET 7")
    return await chat.use("memory_get", ref=f"message:{number}")


async def test_a_long_conversation_repeats_its_prefix_and_loses_nothing(stopped):
    stopped.env["MODEL_CONTEXT_TOKENS"] = "8000"
    model, chat = Window(stopped, 8000), stopped.chat()
    await stopped.start()
    await talk(chat, range(20), "and some more words to go with it " * 3)
    (stopped.workspace / "brain/identity/user.md").write_text("The owner keeps bees.")
    await talk(chat, range(20, 200), "and some more words to go with it " * 3)

    bodies = [str(request) for request in stopped.model.requests]
    repeated = sum(len(os.path.commonprefix(pair)) for pair in pairwise(bodies))  # noqa: RUF071
    assert repeated / sum(map(len, bodies)) >= 0.9
    assert len(model.summaries) >= 2 and not model.refusals
    system, *_ = json.loads(model.seen[-1])["messages"]
    assert "keeps bees" in system["content"] and model.seen[-1].count("keeps bees") == 1
    assert set(re.findall(r"fact-(\d+)", model.seen[-1])) == set(map(str, range(200)))
    assert stopped.rows("SELECT count(*), sum(parts LIKE '%Summary of%') FROM messages") == [(400, 0)]

    for number, sent in ((1, model.seen[0]), (90, model.seen[89]), (200, model.seen[-1])):
        traced = await stopped.run("trace", str(number), "--raw")
        assert traced.stdout == sent and "differs" not in traced.stderr


async def test_big_results_in_one_turn_are_clipped_and_kept(stopped):
    stopped.env["MODEL_CONTEXT_TOKENS"] = "32k"
    model, chat = Window(stopped, 32_000), stopped.chat()
    await stopped.start()
    await talk(chat, ["before"])
    steps = [("shell_exec", {"command": f"python3 -c 'print(\"{n}\" * 60000)'"}) for n in range(12)]
    replies = [says("", calls=steps[:4]), *(says("", calls=[step]) for step in steps[4:]), says("All read.")]

    async def work(request):
        return replies.pop(0)

    model.answer = work
    chat.say("Read them.")
    await chat.expect("All read.")
    assert not model.refusals and not model.summaries and "fact-before" in model.seen[-1]
    assert stopped.rows("SELECT count(*) FROM summaries WHERE shrunk AND NOT cut")[0][0] == 1
    kept = set(re.findall(r"/\S+/tool-output/conv-\d+/[\w.-]+\w", model.seen[-1]))
    assert len(kept) == 12 and all(os.path.getsize(path) > 60_000 for path in kept)  # noqa: PTH202


async def test_one_long_turn_in_chinese_fits_a_small_window(stopped):
    stopped.env["MODEL_CONTEXT_TOKENS"] = "8000"
    model, chat = Window(stopped, 8000, dear=1.3), stopped.chat()
    (stopped.files / "a.txt").write_text("春眠不觉晓，处处闻啼鸟。\n" * 500)
    await stopped.start()
    steps = iter(range(1, 31))

    async def work(request):
        reads = [("file_read", {"path": "a.txt", "offset": step + n}) for step in [next(steps, 0)] for n in range(3)]
        return says("我再读一些。" * 20, calls=reads) if reads[0][1]["offset"] else says("读完了")

    model.answer = work
    chat.say("请读这首诗 fact-poem")
    await chat.expect("读完了")
    assert model.summaries and model.refusals <= 1
    assert all("请读这首诗 fact-poem" in text for text in model.seen)
    assert "holds outside content from the file a.txt" in model.seen[-1]
    assert stopped.rows("SELECT outside FROM conversations") == [("the file a.txt",)]


async def test_reported_counts_correct_the_estimate_for_arabic(stopped):
    stopped.env["MODEL_CONTEXT_TOKENS"] = "8000"
    model = Window(stopped, 8000, dear=1.5)
    await stopped.start()
    await talk(stopped.chat(), range(30), "مرحبا كيف حالك اليوم يا صديقي " * 8)
    assert model.summaries and not model.refusals


async def test_an_overflow_a_smaller_model_and_a_huge_message(server, chat):
    model = Window(server, 128_000)
    await talk(chat, range(30), "word " * 600)
    model.size = 8000  # The settings still say 128,000.
    await talk(chat, ["after"])
    assert len(model.summaries) > 2 and "fact-0 " in model.seen[-1]
    refusals = model.refusals
    await talk(chat, ["next"])
    assert model.refusals == refusals

    await server.stop(signal.SIGKILL)
    server.env["MODEL_CONTEXT_TOKENS"] = "8000"
    await server.start()
    text = "ping-huge " + " ".join(f"w{n}" for n in range(20_000)) + " the end"
    chat.say(text)
    await chat.expect("pong-huge.")
    (path,) = (server.workspace / "tool-output").glob("*/message-*.txt")
    assert text in path.read_text() and str(path) in model.seen[-1] and "the end" in model.seen[-1]
    assert model.refusals == refusals and server.rows("SELECT 1 FROM messages WHERE instr(parts, ?)", text)

    assert "fact-7 " in await recalled(server, chat)
    Window(server, 100)
    chat.say("ping-never")
    await chat.expect("MODEL_CONTEXT_TOKENS")


async def test_a_failed_summary_undo_and_erasing(stopped):
    stopped.env["MODEL_CONTEXT_TOKENS"] = "8000"
    model, chat = Window(stopped, 8000), stopped.chat()
    await stopped.start()
    chat.say("/compact")
    await chat.expect("Nothing has been said")
    model.summary = says("No.", status=403)
    await talk(chat, range(12), "word " * 400)
    assert "Excerpts only" in model.seen[-1] and "fact-11" in model.seen[-1]
    chat.say("/compact")
    await chat.expect("Nothing was compacted")

    model.summary = None
    chat.say("/compact")
    await chat.expect("Compacted from")
    await talk(chat, ["a"])
    assert "Excerpts only" not in model.seen[-1] and "Summary of fact-0 fact-1 " in model.seen[-1]
    for _ in range(3):  # Two turns after the cut, then one before it.
        chat.say("/undo")
        await chat.expect("forgotten")
    await talk(chat, ["b"])
    assert "fact-9" in model.seen[-1] and not re.search("fact-(10|11|a)", model.seen[-1])
    assert "differs" in (await stopped.run("trace", "12")).stderr

    chat.say("/delete")
    chat.press(await chat.expect("Erase conversation"), "Erase it")
    await chat.expect("Erased")
    assert stopped.rows("SELECT 1 FROM summaries UNION ALL SELECT 1 FROM requests") == []
    assert "Traceback" not in stopped.log()


async def test_what_was_summarised_stays_out_when_all_after_it_is_taken_back(stopped):
    model, chat = Window(stopped, 100_000), stopped.chat()
    await stopped.start()
    await talk(chat, range(4), "word " * 400)
    chat.say("/compact")
    await chat.expect("Compacted from")
    chat.say("/undo")
    await chat.expect("forgotten")
    await talk(chat, "ab")
    for seen in model.seen[-2:]:
        assert "Summary of fact-0 " in seen and not re.search(r"pong-\d", seen)
    assert (await stopped.run("trace", "5", "--raw")).stdout == model.seen[-2]


async def test_signed_thinking_is_dropped_once_its_prefix_has_changed(stopped):
    api, chat = FourWires(), stopped.chat()
    async with serve(api.app) as address:
        stopped.env |= {"MODEL_NAME": "anthropic/claude-sonnet-5-5", "MODEL_BASE_URL": address, "MODEL_API_KEY": KEY}
        await stopped.start()
        api.script += [Say(text, thinks=True) for text in ("one", "two", "A summary.", "three", "four")]
        signed = []
        for said, answer in (("1", "one"), ("2", "two"), ("/compact", "Compacted"), ("3", "three"), ("4", "four")):
            chat.say(said)
            await chat.expect(answer)
            signed.append(api.bodies[-1].count(b'"signature"'))
        assert signed == [0, 1, 0, 0, 1] and not api.refused
        assert (await stopped.run("trace", "--raw")).stdout == api.bodies[-1].decode()


async def test_a_decision_is_found_with_its_source_after_two_compactions(server, chat):
    Window(server, 128_000)
    chat.say("We decided to host the wiki in Helsinki. ping-a")
    await chat.expect("pong-a.")
    for tags in ("bc", "de"):
        await talk(chat, tags, "word " * 100)
        chat.say("/compact")
        await chat.expect("Compacted from")
    chat.say("/new")
    assert re.search(r"message:1\b.*Helsinki", await chat.use("memory_search", query="where do we host the wiki"))
