from typing import Annotated

from pydantic import Field

from brain.core.base.phrases import code_block
from brain.core.base.settings import Setting
from wolfeel import Context, Effect, Need, tool

SOURCE = "the database"


def _address(text: str) -> str:
    if not text.lower().startswith(("postgres://", "postgresql://", "postgresql+")):
        raise ValueError("must look like postgresql://user@host:5432/database")
    return text


URL = Setting("POSTGRES_URL", "Such as `postgresql://reader@host:5432/shop?sslmode=verify-full`.", "", _address)
PASSWORD = Setting("POSTGRES_PASSWORD", "The password of that user, if the address has none.", "", str)


def _login(context: Context) -> tuple[str, str]:
    return context.settings[URL], context.settings[PASSWORD]


@tool(Effect.READ, outside=SOURCE, secrets="keep", settings=[URL.name])
async def postgres_schema(context: Context, schema: str = "", table: str = "") -> str:
    """List the tables with their columns, or show one table with its keys, indexes and comments."""
    return await context.work("skills.postgres.session:schema", _login(context), schema, table)


@tool(Effect.READ, outside=SOURCE, secrets="keep", settings=[URL.name])
async def postgres_query(
    context: Context,
    sql: Annotated[str, Field(min_length=1, max_length=50_000, pattern=r"^[^\x00]*$")],
    parameters: Annotated[list[str | int | float | bool | None], Field(description="For $1, $2 ...")] = [],  # noqa: B006
    limit: Annotated[int, Field(ge=1, le=5000)] = 100,
    seconds: Annotated[float, Field(ge=0.1, le=100)] = 15,
) -> str:
    """Run one read-only statement. The rows come as CSV."""
    return await context.work("skills.postgres.session:query", _login(context), sql, parameters, limit, seconds)


@postgres_query.assess
async def _needs(context: Context, sql: str) -> Need:
    why: str = await context.work("skills.postgres.session:risk", _login(context), sql)
    return Need(Effect.OUTWARD, why, code_block(sql, "sql"), explains=("sql",)) if why else Need(Effect.READ)
