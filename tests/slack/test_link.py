import asyncio
import json
import re
from pathlib import Path
from urllib.parse import unquote

import yaml

from channels.slack.app import MANIFEST
from tests.support.server import WOLFEEL
from tests.support.slack import STRANGER
from tests.support.slack_api import APP_TOKEN, BOT_TOKEN


def test_deploy_has_the_same_manifest():
    assert yaml.safe_load((Path(__file__).parents[2] / "deploy" / "slack-manifest.yaml").read_text()) == MANIFEST


async def test_linking_checks_the_tokens_and_pairs_the_owner(slack):
    server, chat, pipe = slack.server, slack.chat(), asyncio.subprocess.PIPE
    for name in ("SLACK_BOT_TOKEN", "SLACK_APP_TOKEN", "SLACK_ALLOWED_USERS"):
        del server.env[name]
    link = await asyncio.create_subprocess_exec(WOLFEEL, "link", "slack", env=server.env, stdin=pipe, stdout=pipe)
    try:
        link.stdin.write(f"{APP_TOKEN}\nxoxb-wrong\n {BOT_TOKEN}\r\nxapp-wrong\n'{APP_TOKEN}'\n".encode())
        shown = (await asyncio.wait_for(link.stdout.readuntil(b"It works once"), 30)).decode()
        slack.chat(STRANGER).say("!pair AAAAAAAAAAAA")
        chat.say(re.search(r"!pair \w+", shown)[0])
        await chat.expect("Paired.")
        assert await link.wait() == 0
    finally:
        if link.returncode is None:
            link.kill()
    assert json.loads(unquote(re.search(r"manifest_json=(\S+)", shown)[1])) == MANIFEST
    assert re.search("belongs in SLACK_APP_TOKEN.*accept SLACK_BOT_TOKEN.*accept SLACK_APP_TOKEN", shown, re.DOTALL)
    assert "loopback-only" not in shown

    chat.say("ping-meanwhile")
    slack.chat(STRANGER).say("ping-stranger")
    await slack.start()
    await chat.expect("pong-meanwhile.")
    assert len(slack.api.sent) == 2
