import asyncio

from tests.support.server import STRANGER, eventually
from tests.support.telegram_api import ApiError
from tests.support.whatsapp import BOT, OWNER, PHONE_CODE, whatsapp

QUICK = {"channels.whatsapp.linking.SETTLE_SECONDS": 0.05, "channels.whatsapp.connection.LOOK_SECONDS": 0.05}


async def test_linking_and_relinking_from_a_chat(stopped):
    async with whatsapp(stopped, number=OWNER, owners="", linked=False, constants=QUICK) as service:
        await stopped.start()
        other, chat = stopped.chat(), service.chat()
        other.say("/link whatsapp 07700 900123")
        await other.expect("country code")
        other.say("/link WhatsApp")
        await other.expect("scan the newest")
        service.show_qr("2@second")
        await other.expect("scan the newest")
        assert len(stopped.telegram.called("sendPhoto")) == 2
        service.scan()
        chat.say("ping-early")
        await other.expect(f"linked to +{OWNER}")
        await chat.expect("pong-early.")

        service.log_out()
        assert "/link whatsapp" in (await other.expect("logged this device out")).text
        other.say("/link whatsapp +44 7700 900123")
        await other.expect(PHONE_CODE)
        assert service.asked_for == OWNER
        service.scan()
        await other.expect("works again")
        chat.say("ping-again")
        await chat.expect("pong-again.")
        other.say(f"/link whatsapp +{BOT}")
        await other.expect("is still linked")
        assert "Traceback" not in stopped.log()


async def test_linking_in_a_terminal_beside_a_running_server(stopped):
    async with whatsapp(stopped, owners="", linked=False, constants=QUICK) as service:
        await stopped.start()
        answers = "07700 900123\n+44 7700 900123\n"
        linking = asyncio.create_task(stopped.run("link", "whatsapp", stdin=answers))
        await eventually(lambda: service.connections or linking.done())
        service.scan()
        result = await linking
        assert result.returncode == 0, result.stderr
        for words in ("█", "unofficial", "country code", f"wa.me/{BOT}", "now uses this link"):
            assert words in result.stdout
        service.chat().say("ping-linked")
        await service.chat().expect("pong-linked.")


async def test_what_neonize_only_prints_is_told_with_its_cure(stopped):
    async with whatsapp(stopped, owners="", linked=False, constants=QUICK) as service:
        await stopped.start()
        other = stopped.chat()
        for status, words in [
            ("passkey-request", "passkey"),
            ("err-client-outdated", "too old"),
            ("timeout", "ran out"),
        ]:
            other.say("/link whatsapp")
            await other.expect("scan the newest")
            service.login_event(status)
            await other.expect(words)


async def test_linking_stays_until_the_phone_has_finished(stopped):
    waits = {"channels.whatsapp.linking.SETTLE_SECONDS": 1, "channels.whatsapp.linking.QUIET_SECONDS": 3}
    async with whatsapp(stopped, number=OWNER, owners="", linked=False, constants=QUICK | waits) as service:
        service.sync_seconds = 2
        await stopped.start()
        other = stopped.chat()
        other.say("/link whatsapp")
        await other.expect("scan the newest")
        service.scan()
        service.log_out()
        await other.expect("undid the link")

        other.say("/link whatsapp")
        await other.expect("scan the newest")
        service.scan()
        for _ in range(10):
            service.sync_history()
            await asyncio.sleep(0.2)
        await other.expect("Keep WhatsApp open")
        await other.expect("linked to")
        service.chat().say("ping-kept")
        await service.chat().expect("pong-kept.")
        assert service.tagged is False


async def test_a_channel_that_was_linked_while_serving_outlives_the_first(stopped):
    def revoked(*_):
        raise ApiError(401, "Unauthorized")

    async with whatsapp(stopped, number=OWNER, owners="", linked=False, constants=QUICK) as service:
        await stopped.start()
        other, chat = stopped.chat(), service.chat()
        other.say("/link whatsapp")
        await other.expect("scan the newest")
        service.scan()
        await other.expect("linked to")
        stopped.telegram.fault = revoked
        stopped.telegram.say(STRANGER, "ends the poll")
        await chat.expect("Telegram is not working. Telegram does not accept TELEGRAM_BOT_TOKEN")
        chat.say("ping-alive")
        await chat.expect("pong-alive.")
