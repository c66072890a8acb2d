"""An owner who reads cards and presses Undo."""

from tests.support.model_api import Reply
from tests.support.server import says


async def step(chat, *calls, press=None):
    """The model makes these calls in one step. Returns the card's text, and the reply with its receipt."""
    chat.server.script(Reply(calls=list(calls)), says("Settled."))
    chat.say("Do it.")
    text = ""
    if press:
        card = await chat.expect("Approve")
        text = card.text
        chat.press(card, press)
    return text, await chat.expect("Settled.")


async def undo(chat, reply):
    chat.press(reply, "Undo")
    return (await chat.expect("ndone: ")).text
