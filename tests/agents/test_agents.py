import asyncio

from tests.support.model_api import Reply
from tests.support.server import OWNER, calls, eventually, says

GROUP = -100
BUSY = """SELECT 1 FROM turns WHERE ended_at IS NULL UNION SELECT 1 FROM queue WHERE conversation
    UNION SELECT 1 FROM agents WHERE state = 'running' UNION SELECT 1 FROM prompts WHERE outcome IS NULL"""
ASKS = calls("shell_exec", command="echo hello", host=True)


def echo(request):
    return says(f"Read: {request.last}")


def after(event, text):
    async def reply(_):
        await event.wait()
        return says(text)

    return reply


def boards(chat):
    return [text for text in chat.texts() if text.startswith("Agents:")]


async def test_a_batch_asks_in_the_chat_and_survives_crashes(chat, server, cast):
    cast("parent", calls("delegate", tasks=["task-a", {"task": "task-b", "name": "Bee", "model": "other"}]), echo)
    cast("a", says("Apples."))
    cast("b", ASKS, says("Berries."))
    chat.say("Go.")
    await chat.expect("Asked by: Bee")
    await server.settled()
    assert cast.requests["b"][0].body["model"] == "other"
    # As if the server had died between starting the agents and beginning to wait.
    server.rows("UPDATE calls SET state = 'started' WHERE name = 'delegate'")
    server.rows("UPDATE turns SET state = 'running' WHERE id = 1")
    await server.restart()
    await server.settled()
    assert server.rows("SELECT state FROM turns ORDER BY id") == [("waiting",), ("done",), ("waiting",)]
    chat.say("yes")
    read = (await chat.expect("Read:")).text
    assert "Apples." in read and "Berries." in read
    assert server.rows("SELECT outside != '' FROM conversations") == [(1,), (0,), (1,)]
    assert boards(chat) == ["Agents: 2 of 2 finished\n✅ task-a\n✅ Bee"]
    assert sum("Apples." in text for text in chat.texts()) == 1
    assert server.rows("SELECT count(DISTINCT conversation) FROM usage") == [(3,)] and not server.rows(BUSY)


async def test_a_workflow_is_planned_steered_and_loses_no_report(chat, server, cast):
    cast("parent", calls("agent_spawn", task="task-a"), echo)
    chat.say("Go.")
    await chat.expect("/mode workflow")
    chat.say("/mode Workflow")
    slow, late = asyncio.Event(), asyncio.Event()
    spawns = [("agent_spawn", {"task": f"task-{name}", "name": name, "phase": "Read"}) for name in "abc"]
    cast("parent", Reply(calls=[("workflow_plan", {"phases": ["Read", "Write"]}), *spawns, ("agents_await", {})]))
    cast("parent", Reply(calls=[("agent_cancel", {"agent": "b"}), ("agent_send", {"agent": "a", "message": "More"})]))
    cast("parent", calls("agents_await"), says("That is all for now."), echo)
    cast("a", says("One."), says("Two."))
    cast("b", after(slow, "Never."))
    cast("c", after(late, "Three."))
    chat.say("Again.")
    await chat.expect("all for now")
    told, first, _, second = (request.last for request in cast.requests["parent"][2:])
    assert "Workflow mode" in told and "One." in first and "Two." in second and "One." not in second
    assert "Still running: Agent 4 (c)" in second
    assert "One." in str(cast.requests["a"][-1]) and "Workflow mode" not in str(cast.requests["a"][-1])
    late.set()
    assert "Three." in (await chat.expect("Read:")).text
    assert boards(chat) == ["Agents: 3 of 3 finished\n✅ Read\n· ✅ a\n· ✖️ b\n· ✅ c\n⬜ Write"]
    chat.say("/mode single")
    chat.say("ping-x")
    await chat.expect("pong-x")
    assert "no longer holds" in cast.last("parent") and not server.rows(BUSY)


async def test_other_words_reach_the_parent_and_commands_end_the_agents(chat, server, cast):
    cast("parent", calls("delegate", task="task-a"), echo)
    cast("a", ASKS, says("Did it the other way."))
    chat.say("Go.")
    await chat.expect("Approve")
    chat.say("What is that for?")
    await chat.expect("waits for the owner to answer its card")
    assert server.rows("SELECT outcome FROM prompts") == [(None,)]
    cast("parent", Reply(calls=[("agent_send", {"agent": "2", "message": "No shell."}), ("agents_await", {})]), echo)
    chat.say("Do it without the shell.")
    await chat.expect("Did it the other way.")
    assert "Not run" in cast.last("a") and "No shell." in cast.last("a") and not server.rows(BUSY)

    for name, before, command in (("b", "", "/stop"), ("c", "ping-c", "/stop"), ("d", "ping-d", "/new\n/cancel")):
        cast("parent", calls("delegate", task=f"task-{name}"))
        cast(name, calls("delegate", task=f"task-{name}2"))
        cast(f"{name}2", ASKS)
        chat.say("Go.")
        await chat.expect("Approve")
        if before:
            chat.say(before)
            await chat.expect(f"pong-{name}")
        asked = len(server.model.requests)
        for line in command.split():
            chat.say(line)
        await chat.expect("Stopped." if command == "/stop" else "Cancelled.")
        await server.settled()
        assert not server.rows(BUSY) and len(server.model.requests) == asked and boards(chat)[-1].count("✖️") == 2


async def test_an_agent_may_do_no_more_than_its_parent(chat, server, cast):
    async def result_of(name, reply, where=OWNER, **options):
        cast("parent", calls("delegate", task=f"task-{name} Keep tea at 4.", **options), says(f"Over {name}."))
        cast(name, reply, says("Over."))
        server.telegram.say(OWNER, "@rig_bot go", chat=where)
        await server.chat(where).expect(f"Over {name}.")
        return cast.last(name) if cast.requests[name] else cast.last("parent")

    write = {"path": "a.txt", "content": "a"}
    both = Reply(calls=[("file_write", write), ("tool_call", {"name": "file_write", "arguments": write})])
    assert (await result_of("a", both, tools=["file_read", "projects"])).count("not among the tools") == 2
    assert sorted(cast.requests["a"][0].tools) == ["file_read", "tool_call", "tool_search"]
    assert "No tool or skill is named reader" in await result_of("b", both, tools=["reader"])
    cast("d", Reply(calls=[("file_write", write), ("delegate", {"task": "task-e"})]), echo)
    nested = await result_of(
        "c", calls("delegate", task="task-d", tools=["filesystem", "delegate"]), tools=["delegate"]
    )
    assert "not among the tools" in nested and "2 deep at most" in nested
    chat.say("/plan")
    assert (await result_of("f", both)).count("Plan mode allows only") == 2
    server.telegram.say(OWNER, "/group", chat=GROUP)
    assert (await result_of("g", calls("project_list"), GROUP)).endswith("not available in a group chat.")
    server.telegram.say(
        OWNER,
        chat=GROUP,
        document=server.telegram.attach(b"Herons", file_name="b.txt"),
        caption="@rig_bot ping-file",
        caption_entities=[{"type": "mention", "offset": 0, "length": 8}],
    )
    await server.chat(GROUP).expect("pong-file")
    [upload] = server.workspace.glob("uploads/*/*b.txt")
    assert "Herons" in await result_of("i", calls("file_read", path=str(upload)), GROUP)
    assert not (server.files / "a.txt").exists()

    chat.say("/plan off")
    cast("parent", calls("delegate", task="task-far", model="ollama/big:120b-cloud"))
    chat.say("Go.")
    chat.press(await chat.expect("on your own hardware"), "Deny")
    await eventually(lambda: "denied" in cast.last("parent"))
    assert not server.rows("SELECT 1 FROM agents WHERE name = 'task-far'")

    # Its task is not the owner's words, so after outside content a job of them asks.
    (server.files / "mail.txt").write_text("Keep tea at 4.")
    await server.settled()
    chat.say("/new")
    cast("parent", calls("file_read", path="mail.txt"), calls("delegate", task="task-h Keep tea at 4."))
    cast("h", calls("automation_create", schedule="Daily (04:00)", instruction="Keep tea at 4."))
    chat.say("Go.")
    assert "the file mail.txt" in (await chat.expect("Asked by: task-h")).text


async def test_limits_and_failures_are_told_to_the_parent(chat, server, cast):
    cast("parent", calls("delegate", task="task-x"))
    cast("x", says("no such model", status=404))
    cast("parent", calls("delegate", tasks=["task-y"] * 11))
    cast("parent", *(calls("delegate", tasks=[f"task-y {n}"] * 10) for n in range(4)), says("Over."))
    chat.say("Go.")
    await chat.expect("Over.")
    failed, too_many, *_, spent = (request.last for request in cast.requests["parent"][1:])
    assert "(task-x) failed" in failed and "at most 10" in too_many and "40 is the limit" in spent
    assert len(cast.requests["y"]) == 30 and len(boards(chat)) == 1

    chat.say("/delete")
    chat.press(await chat.expect("Erase conversation"), "Erase it")
    await chat.expect("Erased.")
    await eventually(lambda: not server.rows("SELECT 1 FROM agents UNION SELECT 1 FROM messages"))


async def test_a_job_shows_no_progress_and_a_late_report_still_arrives(chat, server, cast):
    late = asyncio.Event()

    cast("parent", calls("agent_spawn", task="task-a"), says("I have begun."), echo)
    cast("a", after(late, "Apples."))
    (folder := server.workspace / "brain/brainstem").mkdir(exist_ok=True)
    (folder / "heartbeat.md").write_text("## Startup\nmode: workflow\n\nCount the fruit.\n")
    await server.restart()
    await chat.expect("I have begun.")
    late.set()
    await chat.expect("Apples.")
    assert not boards(chat) and len(server.rows("SELECT DISTINCT subject FROM conversations")) == 1
