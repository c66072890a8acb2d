"""Files keep their media types on a machine with no /etc/mime.types."""

import sys

from tests.support.server import calls, says
from tests.support.whatsapp import e2e, whatsapp

SHEET = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
NO_TABLE = "import mimetypes; mimetypes.knownfiles.clear(); "


async def test_a_spreadsheet_goes_out_as_one_and_a_nameless_file_gets_its_suffix(stopped):
    (stopped.files / "Q3.XLSX").write_bytes(b"PK\3\4")
    async with whatsapp(stopped, child_setup=NO_TABLE) as service:
        stopped.command = [sys.executable, "-c", NO_TABLE + "from bot.cli import main; main()", "serve"]
        await stopped.start()
        for chat in (stopped.chat(), service.chat()):
            stopped.script(calls("send_file", file="Q3.XLSX"), says("Sent."))
            chat.say("The sheet, please.")
            await chat.expect("Sent.")
        assert stopped.telegram.called("sendDocument")[0]["uploaded_as"] == SHEET
        assert service.uploads[0].message.documentMessage.mimetype == SHEET

        chat.say(e2e.Message(documentMessage={"mimetype": SHEET, "caption": "ping-named", **service.store(b"PK")}))
        await chat.expect("pong-named.")
        assert "document.xlsx" in stopped.model.requests[-1].last
