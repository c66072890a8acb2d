from typing import Annotated, Literal

from pydantic import Field

from brain.core.base.http import new_client
from brain.core.base.translatable import Translatable
from brain.toolkit.places import WEATHER_PLACE, WEATHER_UNITS
from skills.weather.forecast import UNITS, VARIABLES, describe
from skills.weather.places import locate
from skills.weather.service import GEOCODING_API_URL, WEATHER_API_URL, ask
from wolfeel import Context, Effect, Need, Problem, tool

MOST_DAYS = 16
CREDIT = "Weather data by Open-Meteo.com (CC BY 4.0): https://open-meteo.com/"


@tool(
    Effect.QUERY,
    does="look up the weather",
    in_groups=True,
    outside="the weather service",
    remote=True,
    secrets="keep",
)
async def weather_forecast(
    context: Context,
    place: Annotated[str, Field(max_length=200, description='"Town", "Town, Country" or "latitude, longitude"')] = "",
    days: Annotated[int, Field(ge=1, le=MOST_DAYS, description="Counting today")] = 3,
    units: Literal["metric", "imperial"] | None = None,
) -> str:
    """The weather now, over the next 24 hours and for some days, in the place's own time."""
    settings = context.settings
    # A group is not told where the owner lives.
    place = place.strip() or ("" if context.conversation.is_group else settings[WEATHER_PLACE])
    if not place:
        raise Problem("Which place? Call again with one; ask if you do not know. setting_change sets a usual one.")
    usual = settings[WEATHER_UNITS]
    system = units or usual
    try:
        async with new_client() as client:
            found = await locate(client, settings[GEOCODING_API_URL], place)
            where = {"latitude": found.latitude, "longitude": found.longitude, "timezone": "auto"}
            # Always every day, so that a number of the model's choosing does not reach the service.
            query = {**where, **VARIABLES, **UNITS[system], "forecast_days": MOST_DAYS}
            lines = describe(await ask(client, f"{settings[WEATHER_API_URL]}/v1/forecast", query), system, days)
    except (LookupError, TypeError, ValueError):
        raise Problem("The weather service's answer is incomplete. Try again later.") from None
    others = [f"Other places of this name: {'; '.join(found.namesakes)}"] if found.namesakes else []
    return "\n".join([f"Weather for {found.name}", *others, *lines, CREDIT])


@weather_forecast.assess
def _which_place(context: Context, place: str, units: str | None) -> Need:
    conveys = int(units not in (None, context.settings[WEATHER_UNITS]))
    if not (place := place.strip()) or (place == context.settings[WEATHER_PLACE] and not context.conversation.is_group):
        return Need(Effect.READ, "look up the weather in other units", conveys=conveys, repeatable=False)
    why = Translatable('ask the weather service about "{place}"', place=place)
    label = "looking up the weather"
    return Need(
        Effect.QUERY, why, scope="weather", scope_label=label, explains=("place",), words=place, conveys=conveys
    )
