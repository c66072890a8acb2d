"""Fetching addresses that the model chose."""

from brain.toolkit.fetch.addresses import (
    FETCH_ALLOWED_HOSTS,
    checked_addresses,
    fetch_need,
    host_of,
    is_public,
    parse_url,
)
from brain.toolkit.fetch.client import Fetched, fetch

__all__ = [
    "FETCH_ALLOWED_HOSTS",
    "Fetched",
    "checked_addresses",
    "fetch",
    "fetch_need",
    "host_of",
    "is_public",
    "parse_url",
]
