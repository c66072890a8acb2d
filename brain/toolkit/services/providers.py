"""The services that the owner signs in to with OAuth, each with a client of the owner's own."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from brain.core.base.settings import Setting, web_address


@dataclass(frozen=True, kw_only=True)
class OAuthProvider:
    name: str
    client: tuple[Setting[str], ...]  # its id, and perhaps its secret
    steps: str  # how the owner gets one
    login: Setting[str]
    authorize_path: str
    tokens: Setting[str]
    token_path: str
    revoke_path: str = ""
    api: Setting[str]
    profile: tuple[str, str]  # the path that says who signed in, and the field with their name
    scopes: Mapping[str, str]  # each with what it is for
    options: Mapping[str, str] = field(default_factory=dict)
    port: int = 0  # of the redirect address, where that has to be registered
    expiry: str  # why a grant ends without the owner's doing
    apps_page: str

    @property
    def key(self) -> str:
        return self.name.lower()

    @property
    def account(self) -> str:
        """Goes in a tool's `settings`. It names the tokens' file in secrets/, and can never be a secret's name."""
        return f"{self.key}-account"


def _address(name: str, what: str, default: str = "") -> Setting[str]:
    return Setting(name, f"Another address for {what}.", default, web_address)


GOOGLE_CLIENT_ID = Setting("GOOGLE_CLIENT_ID", "The id of your Google OAuth client, a Desktop app.", "", str)
GOOGLE_CLIENT_SECRET = Setting("GOOGLE_CLIENT_SECRET", "That client's secret.", "", str)
GOOGLE_URL = _address("GOOGLE_API_URL", "all of Google's APIs and its sign-in")
_SCOPE = "https://www.googleapis.com/auth/"
GMAIL_SCOPE, CALENDAR_SCOPE = f"{_SCOPE}gmail.modify", f"{_SCOPE}calendar.events"


def google_host(name: str) -> Setting[str]:
    return replace(GOOGLE_URL, default=f"https://{name}.googleapis.com")


GOOGLE = OAuthProvider(
    name="Google",
    client=(GOOGLE_CLIENT_ID, GOOGLE_CLIENT_SECRET),
    steps="""1. Create a project at https://console.cloud.google.com/projectcreate
2. Under APIs & Services, Library, enable the Gmail, Google Calendar, Google Drive, Google Sheets, Google Tasks and \
People APIs.
3. At https://console.cloud.google.com/auth set up the app. In a Google Workspace, choose Internal and go to step 6.
4. Choose External, and under Audience add your own address to the Test users. That is enough to sign in, but Google \
then ends each sign-in after 7 days.
5. To stay signed in, fill in a home page, a privacy policy link and their authorised domain under Branding (any page \
of yours will do, such as one on GitHub Pages). Then press Publish app under Audience. It needs no review; at sign-in, \
pass the warning with Advanced.
6. Under Clients, create one of the type Desktop app, and copy its id and secret.""",
    login=replace(GOOGLE_URL, default="https://accounts.google.com"),
    authorize_path="/o/oauth2/v2/auth",
    tokens=google_host("oauth2"),
    token_path="/token",
    revoke_path="/revoke",
    api=google_host("www"),
    profile=("/oauth2/v2/userinfo", "email"),
    scopes={
        f"{_SCOPE}userinfo.email": "your address",
        GMAIL_SCOPE: "Gmail",
        CALENDAR_SCOPE: "Calendar",
        f"{_SCOPE}calendar.calendarlist.readonly": "Calendar",
        f"{_SCOPE}drive": "Drive and Sheets",
        f"{_SCOPE}contacts": "Contacts",
        f"{_SCOPE}tasks": "Tasks",
    },
    # Without "consent", a second sign-in brings no refresh token.
    options={"access_type": "offline", "prompt": "select_account consent"},
    expiry="A new password ends it too, and so do 7 days while your Google app is in Testing.",
    apps_page="https://myaccount.google.com/connections",
)

SPOTIFY_CLIENT_ID = Setting("SPOTIFY_CLIENT_ID", "The client id of your Spotify app.", "", str)
SPOTIFY_URL = _address("SPOTIFY_API_URL", "Spotify's API", "https://api.spotify.com/v1")
SPOTIFY_LOGIN = _address("SPOTIFY_ACCOUNTS_URL", "Spotify's sign-in", "https://accounts.spotify.com")
SPOTIFY = OAuthProvider(
    name="Spotify",
    client=(SPOTIFY_CLIENT_ID,),
    steps="""1. Create an app for the Web API at https://developer.spotify.com/dashboard (it needs Spotify Premium).
2. Give it exactly this redirect URI: `http://127.0.0.1:8898/callback`
3. Copy its client id. Add any other person's account under User Management.""",
    login=SPOTIFY_LOGIN,
    authorize_path="/authorize",
    tokens=SPOTIFY_LOGIN,
    token_path="/api/token",
    api=SPOTIFY_URL,
    profile=("/me", "id"),
    scopes={
        "user-read-private": "your name",
        **dict.fromkeys(("user-read-playback-state", "user-modify-playback-state"), "playback"),
        **dict.fromkeys(("playlist-read-private", "playlist-read-collaborative"), "playlists"),
        **dict.fromkeys(("playlist-modify-private", "playlist-modify-public"), "playlists"),
    },
    options={"show_dialog": "true"},
    port=8898,
    expiry="Spotify ends every sign-in after six months.",
    apps_page="https://www.spotify.com/account/apps",
)

PROVIDERS = {provider.account: provider for provider in (GOOGLE, SPOTIFY)}
