import os
import signal
import tomllib
from pathlib import Path

import psutil

from tests.support.server import eventually
from tests.support.whatsapp import events, whatsapp

QUICK = {
    "brain.core.chat.health.OUTAGE_SECONDS": 0.2,
    "channels.whatsapp.folder.PULSE_SECONDS": 0.2,
    "channels.whatsapp.process.STOP_SECONDS": 0.5,
    "channels.whatsapp.connection.LOOK_SECONDS": 0.05,
}


async def test_silent_death_is_noticed_told_and_mended(stopped):
    async with whatsapp(stopped, constants=QUICK) as service:
        service.refuse = "failed to dial whatsapp web websocket"
        await stopped.start()
        chat, other = service.chat(), stopped.chat()
        await other.expect("failed to dial")
        service.refuse = None
        await other.expect("works again")

        connections = service.connections
        service.emit(events.KeepAliveTimeoutEv(ErrorCount=2))
        await other.expect("stopped answering")
        await other.expect("works again")
        assert service.connections == connections + 1

        os.kill(service.pid, signal.SIGSTOP)
        await other.expect("stopped answering")
        await chat.expect("cut off")
        chat.say("ping-back")
        await chat.expect("pong-back.")


async def test_the_owner_hears_the_cure_elsewhere(stopped):
    async with whatsapp(stopped, constants=QUICK) as service:
        await stopped.start()
        other = stopped.chat()
        troubles = {
            "Another program": events.StreamReplacedEv(),
            "banned this number for 3 h": events.TemporaryBanEv(Expire=3 * 3600),
            "too old": events.ClientOutdatedEv(),
        }
        for number, (words, event) in enumerate(troubles.items(), 1):
            await service.connected(number)
            service.emit(event)
            await other.expect(words)
            await eventually(lambda: not psutil.pid_exists(service.pid))
            assert service.connections == number
            (stopped.home / "whatsapp/linked").touch()  # as linking does
            await other.expect("works again")

        service.refuse = "failed to upgrade database: file is not a database"
        service.emit(events.KeepAliveTimeoutEv(ErrorCount=2))
        await other.expect("link is damaged")
        await eventually(lambda: not (stopped.home / "whatsapp/session.db").exists())


async def test_a_wrong_number_leaves_the_other_channels_running(stopped):
    stopped.env["WHATSAPP_ALLOWED_USERS"] = "07700 900123"
    await stopped.start()
    await stopped.chat().expect("country code")


async def test_an_ageing_client_is_named_once_before_it_is_refused(stopped):
    async with whatsapp(stopped, constants={"channels.whatsapp.age.WARN_DAYS": 0}) as service:
        await stopped.start()
        chat = service.chat()
        assert "upgrade" in (await chat.expect("days old")).text
        await stopped.settled()
        await stopped.restart(signal.SIGTERM)
        chat.say("ping-again")
        await chat.expect("pong-again.")
        assert sum("days old" in text for text in chat.texts()) == 1


def test_no_newer_client_is_shut_out():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    [wanted] = [line for line in project["dependencies"] if line.startswith("neonize")]
    assert "<" not in wanted and "==" not in wanted
