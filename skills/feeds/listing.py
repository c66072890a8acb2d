"""The feeds that the owner keeps, and which of them a call means."""

import re
from dataclasses import dataclass
from pathlib import Path

from brain.core.base.home import Home, read_text
from brain.core.base.settings import Setting, Settings, comma_list

WELL_KNOWN = {
    "BBC World": "https://feeds.bbci.co.uk/news/world/rss.xml",
    "Guardian World": "https://www.theguardian.com/world/rss",
    "Al Jazeera": "https://www.aljazeera.com/xml/rss/all.xml",
}
NEWS_FEEDS = Setting(
    "NEWS_FEEDS",
    "The feeds that are read while `feeds.md` lists none. Default: BBC World, Guardian World, Al Jazeera.",
    tuple(WELL_KNOWN),
    comma_list,
)
_ADDRESS = re.compile(
    r"(?:https?|feed)://(?:[^\s<>()`|\"]|\([^\s()]*\))+|(?<![^\s(<])(?:[\w-]+\.)+[a-z]{2,24}(?:/[^\s<>()]*)?(?=[)>]?$)",
    re.I,
)


@dataclass(frozen=True)
class Source:
    address: str
    name: str = ""
    heading: str = ""
    listed: bool = False  # the model did not write the address


def list_file(home: Home) -> Path:
    # Under brain/, where outside content cannot add an address unasked.
    return home.brain / "brainstem" / "feeds.md"


def parse_list(markdown: str) -> list[Source]:
    """One feed a line: a link, a bare address, or a name and an address."""
    sources, heading = [], ""
    for line in re.sub(r"<!--.*?-->", "", markdown, flags=re.S).splitlines():
        line = re.sub(r"^(?:[-*+•]|\d+[.)])\s+", "", line.strip())
        if line.startswith("#"):
            heading = line.strip("# \t")
        elif found := _ADDRESS.search(line, line.find("](") + 1):
            name = line[: found.start()].strip(' \t[]()<*_`|:=,;"-–—')
            sources.append(Source(_as_web(found[0].rstrip(".,;")), name, heading, listed=True))
        else:
            sources += [Source(url, name, heading, True) for name, url in WELL_KNOWN.items() if _same(name, line)]
    return sources


def kept(home: Home, settings: Settings) -> list[Source]:
    return parse_list(read_text(list_file(home))) or parse_list("\n".join(settings[NEWS_FEEDS]))


def choose(asked: list[str], home: Home, settings: Settings) -> list[Source]:
    """Each entry is an address, or a name or heading from the list. No entry means the whole list."""
    own = kept(home, settings)
    known = own + parse_list("\n".join(settings[NEWS_FEEDS]))
    chosen = [] if asked else own
    for entry in asked:
        address = _as_web(entry.strip())
        named = [s for s in known if _same(entry, s.name) or _same(entry, s.heading) or address == s.address]
        chosen += named or [Source(address)]
    return list({source.address: source for source in chosen}.values())


def _same(one: str, other: str) -> bool:
    return bool(other) and one.strip().casefold() == other.casefold()


def _as_web(address: str) -> str:
    """From feed://host/path, or feed:https://host/path."""
    return re.sub(r"(?i)^feed:(?=http)", "", re.sub(r"(?i)^feed://", "https://", address))
