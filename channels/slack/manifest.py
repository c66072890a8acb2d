from channels.manifest import Platform
from channels.slack.settings import SLACK_ALLOWED_USERS, SLACK_APP_TOKEN, SLACK_BOT_TOKEN

MANIFEST = Platform(
    name="slack",
    title="Slack",
    adapter="channels.slack.channel:SlackChannel",
    is_set_up=lambda settings, _: bool(settings.raw(SLACK_BOT_TOKEN.name) or settings.raw(SLACK_APP_TOKEN.name)),
    allowed_users=SLACK_ALLOWED_USERS,
    token=SLACK_BOT_TOKEN,
    link="channels.slack.setup:link",
    link_help="Create the Slack app, check its tokens, and pair your account.",
    check="channels.slack.setup:check",
    synonyms={"SLACK_TOKEN": SLACK_BOT_TOKEN.name},
    generic_names=["SLACK_TOKEN"],
)
