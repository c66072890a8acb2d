"""The owner's time zone."""

from datetime import datetime

from brain.core.base.errors import Problem
from brain.core.base.settings import TIMEZONE, owner_zone, time_zone
from channels.setup.guide import Guide, ask, done, heading, warn


def missing(guide: Guide) -> str:
    try:
        guide.settings[TIMEZONE]
    except Problem:
        return "TIMEZONE is no time zone, such as Europe/Berlin."
    return ""  # Unset, it is the machine's.


def run(guide: Guide) -> None:
    wrong = missing(guide)
    if guide.settings.raw(TIMEZONE.name) and not (wrong or guide.again):
        guide.keep_as_set(TIMEZONE.name)
        return
    heading("Time zone")
    offered = "UTC" if wrong else str(owner_zone(guide.settings))
    while True:
        try:
            zone = time_zone(ask("Your time zone, or its city", offered))
            break
        except ValueError as error:
            warn(f"It {error}.")
    guide.keep(TIMEZONE.name, str(zone))
    done(f"It is {datetime.now(zone):%H:%M} in {zone}.")
