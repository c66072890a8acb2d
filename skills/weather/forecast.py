"""What is asked of the forecast, and how its answer is worded. Any value may be null."""

import itertools
from collections.abc import Callable
from datetime import datetime, timedelta, timezone, tzinfo
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

Row = dict[str, Any]
Clock = Callable[[str], datetime]
VARIABLES = {
    "current": "temperature_2m,apparent_temperature,weather_code,wind_speed_10m,relative_humidity_2m",
    "hourly": "temperature_2m,weather_code,precipitation_probability,precipitation",
    "daily": "weather_code,temperature_2m_min,temperature_2m_max,precipitation_probability_max,precipitation_sum,"
    "wind_gusts_10m_max,uv_index_max,sunrise,sunset",
}
UNITS = {
    "metric": {"temperature_unit": "celsius", "wind_speed_unit": "kmh", "precipitation_unit": "mm"},
    "imperial": {"temperature_unit": "fahrenheit", "wind_speed_unit": "mph", "precipitation_unit": "inch"},
}
_SYMBOLS = {"metric": ("°C", "km/h", "mm"), "imperial": ("°F", "mph", "in")}
LIKELY_PERCENT = 50
# The WMO's codes, as far as Open-Meteo uses them.
_SKIES = {
    0: "clear",
    1: "mostly clear",
    2: "partly cloudy",
    3: "overcast",
    45: "fog",
    48: "freezing fog",
    51: "light drizzle",
    53: "drizzle",
    55: "dense drizzle",
    56: "freezing drizzle",
    57: "dense freezing drizzle",
    61: "light rain",
    63: "rain",
    65: "heavy rain",
    66: "freezing rain",
    67: "heavy freezing rain",
    71: "light snow",
    73: "snow",
    75: "heavy snow",
    77: "snow grains",
    80: "light showers",
    81: "showers",
    82: "violent showers",
    85: "snow showers",
    86: "heavy snow showers",
    95: "thunderstorm",
    96: "thunderstorm with hail",
    99: "thunderstorm with heavy hail",
}
# The rest of the WMO's table 4677, by the first code of each run.
_KINDS_OF_SKY = {
    4: "haze",
    6: "dust or sand",
    10: "mist",
    13: "lightning",
    14: "precipitation nearby",
    17: "thunderstorm",
    18: "squalls",
    19: "funnel cloud",
    20: "after recent precipitation or fog",
    30: "dust or sandstorm",
    36: "blowing snow",
    40: "fog",
    50: "drizzle",
    58: "rain",
    68: "sleet",
    70: "snow",
    79: "ice pellets",
    83: "sleet showers",
    87: "hail showers",
    91: "thunderstorm",
}


def describe(answer: Row, units: str, days: int) -> list[str]:
    degrees, speed, depth = _SYMBOLS[units]
    clock, current = _clock(answer), answer["current"]
    now = clock(current["time"])
    ahead = [hour for hour in _rows(answer["hourly"]) if hour["time"] > current["time"]][:24]
    daily = _rows(answer["daily"])
    present = _join(
        _sky(current),
        _show("{}" + degrees, current["temperature_2m"]),
        _show("feels like {}" + degrees, current["apparent_temperature"]),
        _show("wind {} " + speed, current["wind_speed_10m"]),
        _show("humidity {}%", current["relative_humidity_2m"]),
    )
    lines = [f"Now, {now:%a %Y-%m-%d %H:%M} ({answer['timezone']}): {present}"]
    rise, fall = daily[0]["sunrise"], daily[0]["sunset"]
    # A polar day or night has neither.
    if rise and fall and rise != fall and rise[:10] == daily[0]["time"] and not rise.endswith("T00:00"):
        lines.append(f"Sunrise {clock(rise):%H:%M}, sunset {clock(fall):%H:%M}")
    lines.append(f"Next 24 hours: {_wet_spells(ahead, clock)}")
    for hour in ahead[::3]:
        chance = _show("{}% chance of precipitation", hour["precipitation_probability"] or None)
        facts = _join(_sky(hour), _show("{}" + degrees, hour["temperature_2m"]), chance)
        lines.append(f"- {clock(hour['time']):%a %H:%M} {facts}")
    return [*lines, "Days:", *(_day(day, degrees, speed, depth) for day in daily[:days])]


def _day(day: Row, degrees: str, speed: str, depth: str) -> str:
    facts = _join(
        _sky(day),
        _show("low {}" + degrees, day["temperature_2m_min"]),
        _show("high {}" + degrees, day["temperature_2m_max"]),
        _show("{}% chance of precipitation", day["precipitation_probability_max"]),
        f"{round(day['precipitation_sum'], 2):g} {depth}" if day["precipitation_sum"] else "",
        _show("gusts {} " + speed, day["wind_gusts_10m_max"]),
        _show("UV {}", day["uv_index_max"]),
    )
    return f"- {datetime.fromisoformat(day['time']):%a %Y-%m-%d} {facts}"


def _wet_spells(hours: list[Row], clock: Clock) -> str:
    def wet(hour: Row) -> bool:
        chance = hour["precipitation_probability"]
        return bool(hour["precipitation"] if chance is None else chance >= LIKELY_PERCENT)

    if all(hour["precipitation_probability"] is None and hour["precipitation"] is None for hour in hours):
        return "no data on precipitation"
    spells = [list(spell) for is_wet, spell in itertools.groupby(hours, wet) if is_wet]
    # An hour's figures are those of the hour that ends then.
    spans = [f"{clock(s[0]['time']) - timedelta(hours=1):%a %H:%M} to {clock(s[-1]['time']):%a %H:%M}" for s in spells]
    if not spans:
        return f"no hour has a {LIKELY_PERCENT}% chance of precipitation"
    return f"precipitation likely {', '.join(spans)}"


def _clock(answer: Row) -> Clock:
    """The service writes every time with one offset, even past a change of the clocks."""
    written = timezone(timedelta(seconds=answer["utc_offset_seconds"]))
    try:
        zone: tzinfo = ZoneInfo(answer["timezone"])
    except (ZoneInfoNotFoundError, ValueError):
        zone = written
    return lambda text: datetime.fromisoformat(text).replace(tzinfo=written).astimezone(zone)


def _rows(columns: dict[str, list[Any]]) -> list[Row]:
    return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]


def _sky(row: Row) -> str:
    if (code := row["weather_code"]) is None:
        return ""
    kinds = [kind for first, kind in _KINDS_OF_SKY.items() if first <= code < 100]
    return _SKIES.get(code) or (kinds[-1] if kinds else f"unknown conditions (code {code})")


def _show(template: str, value: float | None) -> str:
    return "" if value is None else template.format(round(value))


def _join(*facts: str) -> str:
    return ", ".join(filter(None, facts)) or "no data"
