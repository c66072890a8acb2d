"""Changing the owner's time zone, which the jobs follow."""

from brain.core.base.settings import TIMEZONE, Settings
from brain.features.schedule.scheduler import Scheduler


def saved(settings: Settings) -> str:
    """What `restore` takes."""
    return settings.saved().get(_name(settings), "")


async def change(settings: Settings, scheduler: Scheduler, zone: str) -> str:
    """Returns what became of the jobs."""
    fixed = settings.from_environment(TIMEZONE.name)
    return await restore(settings, scheduler, f"{zone} instead of {fixed}" if fixed else zone)


async def restore(settings: Settings, scheduler: Scheduler, value: str) -> str:
    return await scheduler.change_zone(lambda: settings.save(_name(settings), value))


def _name(settings: Settings) -> str:
    return "TIMEZONE_CHOSEN" if settings.from_environment(TIMEZONE.name) else TIMEZONE.name
