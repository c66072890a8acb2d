from channels.manifest import Platform
from channels.telegram.settings import TELEGRAM_ALLOWED_USERS, TELEGRAM_BOT_TOKEN

MANIFEST = Platform(
    name="telegram",
    title="Telegram",
    adapter="channels.telegram.channel:TelegramChannel",
    is_set_up=lambda settings, _: bool(settings.raw(TELEGRAM_BOT_TOKEN.name)),
    allowed_users=TELEGRAM_ALLOWED_USERS,
    token=TELEGRAM_BOT_TOKEN,
    link="channels.telegram.setup:link",
    check="channels.telegram.setup:check",
    synonyms={"TELEGRAM_TOKEN": TELEGRAM_BOT_TOKEN.name, "BOT_TOKEN": TELEGRAM_BOT_TOKEN.name},
    generic_names=["BOT_TOKEN"],
    import_note="A Telegram bot serves one program. Quit Wolffish, then start or restart Wolfeel.",
)
