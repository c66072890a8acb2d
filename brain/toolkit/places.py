"""Where the owner is, and the time zone of a place as people name it."""

import importlib.resources
import re
from zoneinfo import ZoneInfo

from brain.core.base.errors import Problem
from brain.core.base.phrases import shorten
from brain.core.base.settings import Setting, time_zone
from brain.core.base.translatable import Translatable
from brain.core.base.words import fold

# What people say, and the zone's own name does not have. "EST" is said all year, so it is a region here.
_ALSO = """America/New_York: est, edt, et, eastern, nyc, new york city, boston, washington dc, miami, atlanta, orlando
America/New_York: philadelphia, east coast
America/Chicago: cst, cdt, ct, central, houston, dallas, austin, new orleans, minneapolis
America/Denver: mst, mdt, mountain, salt lake city, colorado
America/Los_Angeles: pst, pdt, pt, pacific, la, sf, san francisco, seattle, san diego, las vegas, california, west coast
America/Toronto: ottawa
America/Sao_Paulo: rio, rio de janeiro, brasilia
Europe/London: bst, uk, england, scotland, wales, britain, edinburgh, manchester, glasgow
Europe/Berlin: cet, cest, germany, munich, munchen, hamburg, frankfurt, cologne, koln
Europe/Madrid: spain, barcelona, valencia, seville
Europe/Lisbon: portugal, porto, lisboa
Europe/Rome: roma, milan, venice, florence, naples
Europe/Zurich: geneva, bern
Europe/Vienna: wien
Europe/Kyiv: ukraine
Europe/Istanbul: turkey, ankara
Africa/Johannesburg: cape town
Asia/Kolkata: delhi, new delhi, mumbai, bangalore, bengaluru, chennai, hyderabad
Asia/Shanghai: china, beijing, shenzhen, guangzhou
Asia/Tokyo: jst, osaka, kyoto
Asia/Bangkok: hanoi, phuket
Asia/Makassar: bali
Asia/Dubai: uae, abu dhabi
Asia/Qatar: doha
Asia/Riyadh: jeddah, mecca
Pacific/Auckland: new zealand, wellington
UTC: gmt, utc"""
_OFFSET = re.compile(r"(?:utc|gmt) ?([-+]) ?0?(\d|1[0-2])(?::?00)?")


def _units(text: str) -> str:
    word = text.lower().lstrip("°")
    if word not in ("metric", "celsius", "c", "imperial", "fahrenheit", "f"):
        raise ValueError(f'must be metric or imperial, not "{text}"')
    return "metric" if word[0] in "mc" else "imperial"


WEATHER_PLACE = Setting("WEATHER_PLACE", "Your usual place, such as `Porto, Portugal` or `41.15, -8.61`.", "", str)
WEATHER_UNITS = Setting("WEATHER_UNITS", "`metric` or `imperial`.", "metric", _units)


def zone_of(place: str) -> ZoneInfo:
    """From a zone's name, a large city, a country with one zone, or "UTC+2". It reads files, so use a thread."""
    town, *areas = (re.sub(r"^the | time$|\.", "", fold(part).strip()) for part in place[:100].split(","))
    countries = _countries()
    # In "Paris, Texas" the town's name alone would mislead.
    wider = _zones(areas[-1], countries) if areas else None
    own = _zones(town, countries)
    # An area that is not known here is most often a state of the US.
    fitting = [zone for zone in own if wider is None or (zone in wider if wider else zone.startswith("America/"))]
    found = fitting or wider or []
    if len(found) == 1:
        return ZoneInfo(found[0])
    raise Problem(
        Translatable(
            'I know no single time zone for "{place}". Name a large city nearby, or a zone such as America/Chicago.',
            place=shorten(place, 60),
        )
    )


def _zones(name: str, countries: dict[str, list[str]]) -> list[str]:
    if offset := _OFFSET.fullmatch(name):
        return [f"Etc/GMT{'-' if offset[1] == '+' else '+'}{offset[2]}"]  # These names have the opposite sign.
    for zone, _, names in (line.partition(": ") for line in _ALSO.splitlines()):
        if name in names.split(", "):
            return [zone]
    if name in countries:
        return countries[name]
    try:
        return [str(time_zone(name))]
    except ValueError:
        return []


def _countries() -> dict[str, list[str]]:
    """The zones of each country, by its English name."""

    def rows(file: str) -> list[list[str]]:
        text = importlib.resources.files("tzdata").joinpath("zoneinfo", file).read_text("utf-8")
        return [line.split("\t") for line in text.splitlines() if line and line[0] != "#"]

    zones: dict[str, list[str]] = {}
    for code, _, zone, *_ in rows("zone.tab"):
        zones.setdefault(code, []).append(zone)
    names = [*rows("iso3166.tab"), ["US", "usa"], ["US", "us"], ["GB", "united kingdom"], ["KR", "south korea"]]
    # Georgia is also a state of the US.
    return {fold(name): zones[code] for code, name in names if code in zones and code != "GE"}
