"""Changing the owner's time zone, which the jobs follow."""

import os

from brain.core.base.settings import TIMEZONE, Settings
from brain.features.schedule.scheduler import Scheduler


def saved(settings: Settings) -> str:
    """What `restore` takes."""
    return settings.saved().get(_name(), "")


async def change(settings: Settings, scheduler: Scheduler, zone: str) -> str:
    """Returns what became of the jobs."""
    fixed = os.environ.get(TIMEZONE.name, "").strip()
    return await restore(settings, scheduler, f"{zone} instead of {fixed}" if fixed else zone)


async def restore(settings: Settings, scheduler: Scheduler, value: str) -> str:
    return await scheduler.change_zone(lambda: settings.save(_name(), value))


def _name() -> str:
    return "TIMEZONE_CHOSEN" if os.environ.get(TIMEZONE.name, "").strip() else TIMEZONE.name
