"""The owner's mail accounts, as the settings describe them."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import urlsplit

from brain.core.base.errors import Problem
from brain.core.base.home import Home
from brain.core.base.proxies import is_this_machine
from brain.core.base.settings import Setting, Settings
from brain.toolkit.services.accounts import Accounts
from brain.toolkit.services.providers import GMAIL_SCOPE, GOOGLE

if TYPE_CHECKING:
    from wolfeel import Context


class Server(NamedTuple):
    host: str
    port: int
    tls: bool  # from the first byte; otherwise STARTTLS

    def allow_clear_text(self) -> None:
        if not is_this_machine(self.host):
            raise Problem(
                f"{self.host}:{self.port} offers no encryption, so the password was not sent. Use the provider's TLS "
                "port: 993 for IMAP, 465 or 587 for SMTP."
            )


def _server(text: str, tls_port: int) -> Server:
    try:
        parts = urlsplit(text if "://" in text else f"//{text}")
        port = parts.port or tls_port
    except ValueError:
        parts, port = urlsplit(""), 0
    if not parts.hostname or " " in text or "@" in text:
        raise ValueError("must be a host, or a host and a port, such as mail.example.org:993")
    return Server(parts.hostname, port, port == tls_port or parts.scheme in ("imaps", "smtps"))


def _address(text: str) -> tuple[str, str]:
    from email.utils import parseaddr

    name, address = parseaddr(text)
    if "@" not in address:
        raise ValueError("must be a mail address, such as you@example.org")
    return name, address


ADDRESS = Setting("MAIL_ADDRESS", "Your mail address, or `Your Name <address>`.", ("", ""), _address)
PASSWORD = Setting("MAIL_PASSWORD", "An app password for `MAIL_ADDRESS`.", "", str)
USER = Setting("MAIL_USER", "The mail login, if it is not the address.", "", str)
IMAP_SERVER: Setting[Server | None] = Setting(
    "MAIL_IMAP_SERVER", "`host` or `host:port`. Known for the big providers.", None, lambda text: _server(text, 993)
)
SMTP_SERVER: Setting[Server | None] = Setting(
    "MAIL_SMTP_SERVER", "`host` or `host:port`. Known for the big providers.", None, lambda text: _server(text, 465)
)
REQUIRED = (ADDRESS.name, PASSWORD.name)
CONNECTED = tuple(f"{name}|{GOOGLE.account}" for name in REQUIRED)


class Provider(NamedTuple):
    domains: str
    imap: str
    smtp: str
    cure: str = "Allow IMAP in the provider's settings, and make an app password there"


PROVIDERS = (
    Provider(
        "gmail.com googlemail.com",
        "imap.gmail.com",
        "smtp.gmail.com",
        "Turn on 2-Step Verification, and make an app password at https://myaccount.google.com/apppasswords",
    ),
    Provider(
        "icloud.com me.com mac.com",
        "imap.mail.me.com",
        "smtp.mail.me.com:587",
        "Make an app-specific password at https://account.apple.com",
    ),
    Provider("yahoo.com ymail.com yahoo.co.uk yahoo.de yahoo.fr", "imap.mail.yahoo.com", "smtp.mail.yahoo.com"),
    Provider("aol.com", "imap.aol.com", "smtp.aol.com"),
    Provider("fastmail.com fastmail.fm", "imap.fastmail.com", "smtp.fastmail.com"),
    Provider("gmx.net gmx.de gmx.at gmx.ch", "imap.gmx.net", "mail.gmx.net"),
    Provider("gmx.com", "imap.gmx.com", "mail.gmx.com"),
    Provider("web.de", "imap.web.de", "smtp.web.de:587"),
    Provider("mailbox.org", "imap.mailbox.org", "smtp.mailbox.org"),
    Provider("posteo.de posteo.net", "posteo.de", "posteo.de"),
    Provider("zoho.com zohomail.com", "imap.zoho.com", "smtp.zoho.com"),
    Provider("yandex.com yandex.ru ya.ru", "imap.yandex.com", "smtp.yandex.com"),
    Provider("mail.ru", "imap.mail.ru", "smtp.mail.ru"),
    Provider("qq.com foxmail.com", "imap.qq.com", "smtp.qq.com"),
    *(
        Provider(domain, f"imap.{domain}", f"smtp.{domain}", "Turn on IMAP in NetEase's settings, and use its code")
        for domain in ("163.com", "126.com", "yeah.net")
    ),
)
_UNKNOWN = Provider("", "", "")
_MICROSOFT = ("outlook", "hotmail", "live", "msn")


@dataclass(frozen=True)
class Account:
    key: str  # begins the ids of its messages
    backend: str  # the "module:class" of its `Mailbox`, which only a worker imports
    name: str
    address: str


@dataclass(frozen=True)
class PasswordAccount(Account):
    user: str
    password: str = field(repr=False)
    imap: Server
    smtp: Server | None
    cure: str

    def refused(self, server: Server, reason: object) -> Problem:
        return Problem(
            f"{server.host} refused the login of {self.user} ({reason}). {self.cure}. Then send /secret MAIL_PASSWORD "
            "and the password, or correct it in .env."
        )


@dataclass(frozen=True)
class GoogleAccount(Account):
    home: Home = field(compare=False)


def all_accounts(context: "Context") -> list[Account]:
    """The first sends new mail, unless another is named."""
    settings = context.settings
    found = accounts(settings) if settings.raw(ADDRESS.name) and settings[PASSWORD] else []
    for google in Accounts(context, GOOGLE).allowing(GMAIL_SCOPE):
        if all(account.address.lower() != google.name.lower() for account in found):
            found.append(GoogleAccount(google.key, "skills.mail.gmail:Gmail", "", google.name, context.home))
    if not found:
        raise Problem("Gmail was not allowed at the sign-in. Send /connect google again, and allow it.")
    return found


def sending_account(context: "Context", address: str) -> Account:
    for account in (found := all_accounts(context)):
        if address.strip().lower() in ("", account.address.lower()):
            return account
    raise Problem(f"The mail accounts are: {', '.join(account.address for account in found)}.")


def accounts(settings: Settings) -> list[Account]:
    """Those that log in with a password."""
    name, address = settings[ADDRESS]
    domain, imap = address.rpartition("@")[2].lower(), settings[IMAP_SERVER]
    known = (p for p in PROVIDERS if (p.imap == imap.host if imap else domain in p.domains.split()))
    provider = next(known, _UNKNOWN)
    if not imap and provider is _UNKNOWN:
        if domain.partition(".")[0] in _MICROSOFT:
            raise Problem("Microsoft no longer lets programs log in with a password. Forward to another mailbox.")
        raise Problem(
            f"The servers of {domain} are not known. Set MAIL_IMAP_SERVER and MAIL_SMTP_SERVER to those on the "
            "provider's help page, with /secret or in .env."
        )
    smtp = settings[SMTP_SERVER] or (SMTP_SERVER.parse(provider.smtp) if provider.smtp else None)
    login = (settings[USER] or address, settings[PASSWORD], imap or _server(provider.imap, 993), smtp, provider.cure)
    return [PasswordAccount("imap", "skills.mail.imap:Imap", name, address, *login)]


def locate(context: "Context", message_id: str) -> tuple[Account, str]:
    """A message's account, and the rest of its id, which only that account's backend understands."""
    key, _, reference = message_id.strip().strip("[]").partition(":")
    for account in all_accounts(context):
        if account.key == key:
            return account, reference
    raise Problem("That is not a message's id. Copy one from mail_search.")
