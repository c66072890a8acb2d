"""Proxies and certificate authorities, which libraries and children read from the environment."""

import os

from brain.core.base import authorities, proxies
from brain.core.base.settings import Settings

VARIABLES = (*proxies.VARIABLES, *authorities.VARIABLES, "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS", "GIT_SSL_CAINFO")


def adopt(settings: Settings) -> None:
    """Before the first client is made. These may stand in .env like any other setting."""
    saved = settings.saved()
    for name in authorities.VARIABLES:
        if value := os.environ.get(name) or saved.get(name):
            os.environ[name] = os.path.abspath(os.path.expanduser(value))  # noqa: PTH100, PTH111
    proxies.settle(saved)


def check() -> None:
    """Raises `Problem` for a setting with which nothing could connect."""
    proxies.check()
    if os.environ.get("SSL_CERT_FILE"):
        authorities.tls_context()


def inherited() -> dict[str, str]:
    """For a child that gets a clean environment."""
    return {name: value for name, value in os.environ.items() if name.upper() in VARIABLES}
