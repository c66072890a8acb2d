from datetime import UTC, datetime

import pytest
from aiohttp import web

from brain.core.base.errors import Problem
from skills.weather.forecast import _sky
from skills.weather.places import coordinates
from tests.support.sources import refusal, sources


def test_coordinates_as_people_write_them():
    for typed in ("-33.9, -70.6", "-33.9,-70.6", "33.9° S, 70.6° W", "-33,9; -70,6", "(−33.9 −70.6)", "33.9s 70.6w"):
        place = coordinates(typed)
        assert (place.latitude, place.longitude) == (-33.9, -70.6), typed
    assert [coordinates(typed) for typed in ("10115", "114 55", "Paris")] == [None] * 3
    with pytest.raises(Problem, match="latitude"):
        coordinates("139.7, 35.7")


def test_every_weather_code_has_a_word():
    assert all(_sky({"weather_code": code}) for code in range(200))
    assert [_sky({"weather_code": code}) for code in (97, 68, 5, None)] == ["thunderstorm", "sleet", "haze", ""]


async def test_the_forecast(stopped):
    async with sources(stopped.env) as world:
        await stopped.start()
        weather = world.weather
        weather.now = datetime(2026, 3, 3, 6, 5, tzinfo=UTC)

        async def ask(**arguments):
            return await chat.use("weather_forecast", **arguments)

        chat = stopped.chat()
        usual = await ask()
        for words in (
            "Outside content",
            "Weather for Berlin, Germany",
            "Now, Tue 2026-03-03 07:00 (Europe/Berlin): overcast, 12°C, feels like 10°C, wind 16 km/h",
            "precipitation likely Tue 14:00 to Tue 16:00",
            "Thu 2026-03-05 rain, low 0°C, high 15°C, 80% chance of precipitation, 4.2 mm",
            "Open-Meteo.com (CC BY 4.0)",
        ):
            assert words in usual

        # The usual place never asks. Another does once, as the conversation now holds outside content.
        assert "Berlin" in await ask(days=1) and "France" in await ask(place="Paris", answer="Always")
        for place, words in {
            "portland": "Portland, Oregon, United States\nOther places of this name: Portland, Maine",
            "Portland, ME, USA": "Portland, Maine, United States\nNow",
            "Paris": "France\nNow",
            "paris texas": "00:00 (America/Chicago)",
            "Greenwich, U.K.": "Europe/London",
            "18.5, 73.9": "11:30 (Asia/Kolkata)",
            "Paris, Japan": "There are: Paris, Île-de-France, France; Paris, Texas",
            "Atlantis": 'No place called "Atlantis"',
        }.items():
            assert words in await ask(place=place)

        imperial = await ask(units="imperial", days=1)
        assert "54°F" in imperial and "10 mph" in imperial and "0.17 in" in imperial and "03-04" not in imperial

        weather.now = datetime(2026, 3, 28, 20, 0, tzinfo=UTC)  # the evening before the clocks go forward
        weather.nulls = {"precipitation_probability", "uv_index_max", "weather_code", "sunrise"}
        weather.next = [web.Response(status=503)]
        sparse = await ask(days=16)
        assert "likely Sun 15:00 to Sun 17:00" in sparse and "04-12" in sparse and "None" not in sparse

        weather.next = [refusal("Daily API request limit exceeded.", 429), web.json_response({})]
        assert "refused: Daily API request limit" in await ask()
        assert "incomplete" in await ask(place="1, 2")
        weather.down = True
        assert "no usable answer (status 502)" in await ask()
    assert "Traceback" not in stopped.log()
