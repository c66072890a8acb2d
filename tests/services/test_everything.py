from tests.services.everything import everything_connected


async def test_the_first_request_stays_small_with_every_service_connected(stopped):
    async with everything_connected(stopped):
        await stopped.start()
        chat = stopped.chat()
        chat.say("ping-one")
        await chat.expect("pong-one.")
        chat.say("/connect")
        states = (await chat.expect("github: connected")).text
    assert "Not connected" not in states and "in part" not in states
    first = str(stopped.model.requests[0])
    assert len(first.encode()) <= 12_000
    assert all(name in first for name in ("spotify", "home_assistant", "postgres", "cloud")) and "made-up" not in first
