from brain.core.base.settings import Setting, web_address
from brain.toolkit.services.api import Service, key_header


def _address(text: str) -> str:
    """People paste the address of a dashboard, and Home Assistant always lives at a host's root."""
    return "/".join(web_address(text).split("/")[:3]) + "/api"


HOME_ASSISTANT_URL = Setting("HOME_ASSISTANT_URL", "Such as `http://homeassistant.local:8123`.", "", _address)
HOME_ASSISTANT_TOKEN = Setting(
    "HOME_ASSISTANT_TOKEN", "A long-lived access token, from your profile's Security tab.", "", str
)
HOME = Service(
    "Home Assistant",
    HOME_ASSISTANT_URL,
    key_header(HOME_ASSISTANT_TOKEN),
    "The owner sends /connect home_assistant with a new token.",
)
