"""Logs go to standard error and to a rotated file, with secrets masked."""

import logging
from collections.abc import Callable
from logging.handlers import RotatingFileHandler

from brain.core.base.home import Home
from brain.core.base.settings import Setting, Settings


def _level(text: str) -> str:
    if text.upper() not in ("DEBUG", "INFO", "WARNING", "ERROR"):
        raise ValueError(f'must be debug, info, warning or error, not "{text}"')
    return text.upper()


LOG_LEVEL = Setting("LOG_LEVEL", "`debug`, `info`, `warning` or `error`.", "INFO", _level)


class MaskingFormatter(logging.Formatter):
    def __init__(self, mask: Callable[[str], str]) -> None:
        super().__init__("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%d %H:%M:%S")
        self._mask = mask

    def format(self, record: logging.LogRecord) -> str:
        return self._mask(super().format(record))


def start_logging(home: Home, settings: Settings, mask: Callable[[str], str], *, to_terminal: bool) -> None:
    file = RotatingFileHandler(home.logs / "wolfeel.log", maxBytes=2**21, backupCount=4, encoding="utf-8")
    handlers: list[logging.Handler] = [file, logging.StreamHandler()] if to_terminal else [file]
    for handler in handlers:
        handler.setFormatter(MaskingFormatter(mask))
    # Libraries stay at warnings: below that, they log whole requests.
    logging.basicConfig(level=logging.WARNING, handlers=handlers, force=True)
    for package in ("bot", "brain", "channels", "skills"):
        logging.getLogger(package).setLevel(settings[LOG_LEVEL])
