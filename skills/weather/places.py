"""From a place as people write it to its coordinates."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Any

import httpx

from brain.core.base.errors import Problem
from skills.weather.service import ask

Found = dict[str, Any]
# A namesake is worth a mention when it has this share of the chosen place's people.
RIVAL_SHARE = 0.05
_DEGREES = r"([-+]?\d{1,3}(?:[.,]\d+)?)\s*°?\s*"
_COORDINATES = re.compile(rf"\(?{_DEGREES}([NS])?\s*[,;\s]\s*{_DEGREES}([EW])?\)?", re.I)
_SHORT_NAMES = """UK GB,Britain GB,Great-Britain GB,USA US,United-States-of-America US,UAE AE,
AL Alabama,AK Alaska,AZ Arizona,AR Arkansas,CA California,CO Colorado,CT Connecticut,DE Delaware,FL Florida,
DC District-of-Columbia,GA Georgia,HI Hawaii,ID Idaho,IL Illinois,IN Indiana,IA Iowa,KS Kansas,KY Kentucky,
LA Louisiana,ME Maine,MD Maryland,MA Massachusetts,MI Michigan,MN Minnesota,MS Mississippi,MO Missouri,MT Montana,
NE Nebraska,NV Nevada,NH New-Hampshire,NJ New-Jersey,NM New-Mexico,NY New-York,NC North-Carolina,ND North-Dakota,
OH Ohio,OK Oklahoma,OR Oregon,PA Pennsylvania,RI Rhode-Island,SC South-Carolina,SD South-Dakota,TN Tennessee,TX Texas,
UT Utah,VT Vermont,VA Virginia,WA Washington,WV West-Virginia,WI Wisconsin,WY Wyoming,ON Ontario,QC Quebec,AB Alberta,
BC British-Columbia,NSW New-South-Wales,VIC Victoria,QLD Queensland"""


@dataclass(frozen=True)
class Place:
    name: str
    latitude: float
    longitude: float
    namesakes: tuple[str, ...] = ()


def coordinates(typed: str) -> Place | None:
    # Two bare whole numbers are a postal code, such as "114 55".
    if re.fullmatch(r"\d+ \d+", typed) or not (found := _COORDINATES.fullmatch(typed.replace("−", "-"))):
        return None
    latitude, longitude = _signed(found[1], found[2]), _signed(found[3], found[4])
    if abs(latitude) > 90 or abs(longitude) > 180:
        raise Problem("Give the latitude (-90 to 90) first, then the longitude (-180 to 180).")
    return Place(f"{latitude:g}, {longitude:g}", latitude, longitude)


def _signed(number: str, side: str | None) -> float:
    degrees = float(number.replace(",", "."))
    return -abs(degrees) if side in ("S", "s", "W", "w") else degrees


async def locate(client: httpx.AsyncClient, server: str, typed: str) -> Place:
    if place := coordinates(typed):
        return place

    async def search(name: str) -> list[Found]:
        answer = await ask(client, f"{server}/v1/search", {"name": name, "count": 100})
        return list(answer.get("results", ()))

    name, *areas = [part.strip() for part in typed.split(",") if part.strip()] or [""]
    found, words = await search(name), name.split()
    for cut in (1, 2):  # "Paris France", "Portland New York"
        if not found and len(words) > cut:
            shorter, area = " ".join(words[:-cut]), " ".join(words[-cut:])
            found = [place for place in await search(shorter) if _lies_in(place, area)]
            name = shorter if found else name
    if not found:
        raise Problem(f'No place called "{name}" was found. Try its English name, a town nearby, or coordinates.')
    fitting = [place for place in found if all(_lies_in(place, area) for area in areas)]
    if not fitting and len(areas) == 1:  # The service knows further names of regions.
        fitting = await search(f"{name}, {areas[0]}") if len(areas[0]) > 2 else []
    if not fitting:
        others = "; ".join(list(dict.fromkeys(map(_label, found)))[:5])
        raise Problem(f'No "{name}" was found in "{", ".join(areas)}". There are: {others}.')
    return _best(fitting)


def _best(places: list[Found]) -> Place:
    """The service ranks by likeness and size."""
    first = places[0]
    rivals = (
        _label(place)
        for place in places
        if _fold(place["name"]) == _fold(first["name"])
        and place.get("population", 0) >= RIVAL_SHARE * first.get("population", 0)
    )
    namesakes = tuple(dict.fromkeys(rivals))[1:5]
    # The service leaves out every field that is zero.
    return Place(_label(first), first.get("latitude", 0), first.get("longitude", 0), namesakes)


def _lies_in(place: Found, area: str) -> bool:
    pairs = (pair.split() for pair in _SHORT_NAMES.split(","))
    meant = {_fold(area), *(_fold(long) for short, long in pairs if _fold(short) == _fold(area))}
    fields = ("country", "country_code", "admin1", "admin2", "admin3", "admin4")
    return any(_fold(place[field]) in meant for field in fields if field in place)


def _label(place: Found) -> str:
    return ", ".join(dict.fromkeys(place[field] for field in ("name", "admin1", "country") if place.get(field)))


def _fold(name: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name.casefold()).removeprefix("the ")))
