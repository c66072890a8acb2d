"""What a start and a plain answer load. Every package here would cost each home time and memory."""

import re

HEAVY = """aiohttp cryptography h2 httpx2 huggingface_hub jinja2 lxml markdown_it mcp numpy onnxruntime PIL playwright
    pydantic pygments pytz rich slack_sdk yaml"""


async def test_a_start_and_a_plain_answer_import_nothing_heavy(server):
    await server.stop()  # The first start of a home also lists the skills.
    server.forked = False
    server.env["PYTHONVERBOSE"] = "1"
    del server.env["SEARCH_BY_MEANING"]
    await server.start()
    chat = server.chat()
    chat.say("ping-light")
    await chat.expect("pong-light.")
    imported = set(re.findall(r"import '(\w+)' #", server.log()))
    assert "httpx" in imported
    assert not imported & set(HEAVY.split())
    assert len(server.tree()) == 1
