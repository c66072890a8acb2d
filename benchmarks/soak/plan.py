"""What the people will say. The seed fixes that and the order of the blows; where each blow lands is left to timing."""

from dataclasses import dataclass, field

# "write" appends a line to a file unasked; "allow" and "deny" do so outside the workspace, which needs an approval.
KINDS = {"plain": 52, "slow": 1, "write": 25, "allow": 8, "deny": 3, "question": 5, "reminder": 3, "job": 3}
ASKING = ("allow", "deny", "question")
PLATFORMS = ("Telegram", "Slack", "WhatsApp")


@dataclass(frozen=True)
class Size:
    messages: int = 10_000
    chats: int = 100
    kills: int = 200
    full_disks: int = 10
    clock_jumps: int = 30
    outages: int = 10  # of every platform and the model, for hours by the server's clock
    provider_outages: int = 10  # of the model alone, as long
    flickers: int = 10  # of the clock, by 30 days either way for two seconds
    damaged_pages: int = 10
    voice_notes: int = 15
    calm: float = 0.3  # the share of the messages that go to the last process, which is never killed
    faults: float = 0.03  # the share of calls to a platform or the model that fail


@dataclass
class Message:
    number: int
    chat: int
    kind: str
    written_at: float = 0
    overtaken: bool = False  # its person wrote on before the answer came, which withdraws a card
    choices: set = field(default_factory=set)  # what its person picked on its card

    @property
    def text(self):
        return f"msg-{self.number}-{self.kind}"


def platform_of(chat):
    return PLATFORMS[chat % len(PLATFORMS)]


def in_topic(chat):
    """Half of Telegram's people write in a topic, which is closed to the bot at some time."""
    return chat % (2 * len(PLATFORMS)) == 0


def plan(size, chance):
    """Every kind comes up, however small the size. People often write two or three messages in a row."""
    kinds = [*KINDS, *chance.choices(list(KINDS), list(KINDS.values()), k=size.messages - len(KINDS))]
    messages, chat = [], 0
    for number, kind in enumerate(kinds):
        chat = chat if chance.random() < 0.3 else chance.randrange(size.chats)
        messages.append(Message(number, chat, kind))
    # Speech carries no number, so a chat has one voice note at most.
    for chat in chance.sample(range(size.chats), min(size.voice_notes, size.chats)):
        if plain := [message for message in messages if (message.chat, message.kind) == (chat, "plain")]:
            chance.choice(plain).kind = "voice"
    return messages
