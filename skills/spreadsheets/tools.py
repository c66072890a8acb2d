from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from brain.toolkit.formats.design.themes import ThemeName
from brain.toolkit.formats.files import copy
from brain.toolkit.formats.libreoffice import converted
from brain.toolkit.formats.paging import NOTE_ROOM
from brain.toolkit.pictures import pictures_for
from skills.spreadsheets.specs import Hints, Sheet
from wolfeel import Context, Effect, Need, Problem, ReadPath, Result, WritePath, tool

Count = Annotated[int, Field(ge=0)]
Decimal = Literal[".", ","] | None
Dates = Literal["dmy", "mdy"] | None
Sheets = Annotated[list[Sheet], Field(min_length=1, max_length=100)]
Sources = Annotated[
    list[ReadPath],
    Field(min_length=1, max_length=10),
    BeforeValidator(lambda value: [value] if isinstance(value, str) else value),
]


async def _work(context: Context, function: str, *args: object) -> Any:
    return await context.work(f"skills.spreadsheets.{function}", *args, timeout=180)


@tool(Effect.READ, in_groups=True, secrets="keep")
async def spreadsheet_read(
    context: Context,
    path: ReadPath,
    sheet: str = "",
    range: str = "",
    offset: Count = 0,
    limit: Count = 0,
    decimal: Decimal = None,
    dates: Dates = None,
    header_row: Count | None = None,
    encoding: str = "",
) -> Any:
    """Read a table in an xlsx, xls, ods, csv, tsv, JSON or HTML file, from the row numbered offset, with its formulas,
    comments and links. A range, such as B2:D9, gives those cells exactly as they are stored."""
    page = (offset, limit, context.output_limit - NOTE_ROOM)
    hints = Hints(decimal, dates, header_row, encoding=encoding)
    return await _work(context, "reading:read", path, sheet, range, hints, *page)


@tool(Effect.READ, in_groups=True, secrets="keep")
async def spreadsheet_analyze(
    context: Context,
    path: ReadPath,
    sheet: str = "",
    decimal: Decimal = None,
    dates: Dates = None,
    header_row: Count | None = None,
    keep_totals: bool = False,
    encoding: str = "",
) -> Any:
    """Summarise each column of a table: count, gaps, sum, mean, median, spread and commonest values."""
    hints = Hints(decimal, dates, header_row, keep_totals, encoding)
    return await _work(context, "analysis:analyze", path, sheet, hints)


@tool(Effect.READ, in_groups=True, secrets="keep")
async def sql_query(
    context: Context,
    path: Sources,
    query: str = "",
    timeout: Annotated[float, Field(gt=0, le=120)] = 20,
    decimal: Decimal = None,
    dates: Dates = None,
    header_row: Count | None = None,
    keep_totals: bool = False,
    encoding: str = "",
) -> Any:
    """Run one read-only SQLite query on a database, or on the tables in spreadsheets. Without a query, list the tables
    and columns. A sole table is also called data."""
    hints = Hints(decimal, dates, header_row, keep_totals, encoding)
    return await _work(context, "sql:run", path, query, hints, timeout, context.output_limit - NOTE_ROOM)


@tool(Effect.READ, in_groups=True, secrets="keep")
async def jsonl(
    context: Context,
    path: ReadPath,
    where: dict[str, Any] | None = None,
    contains: str = "",
    fields: list[str] | None = None,
    offset: Count = 0,
    limit: Count = 50,
    count: bool = False,
    count_by: str = "",
) -> Any:
    """List or count the records of a JSON Lines file of any size, from the line numbered offset. where maps fields,
    such as user.id, to the values that they must equal."""
    search = (path, where or {}, contains, offset)
    if count or count_by:
        return await _work(context, "records:count", *search, count_by, limit)
    return await _work(context, "records:show", *search, fields or [], limit, context.output_limit - NOTE_ROOM)


@tool(Effect.CONTAINED)
async def spreadsheet_create(context: Context, path: WritePath, sheets: Sheets, theme: ThemeName = "blue") -> Any:
    """Create an xlsx, csv or tsv file. columns is the header row. A formula is {"formula": "SUM(B2:B9)"}; text is never
    one."""
    return await _work(context, "writing:write", path, None, sheets, theme)


@tool(Effect.CONTAINED, outside="a spreadsheet")
async def spreadsheet_modify(context: Context, path: WritePath, sheets: Sheets, source: ReadPath | None = None) -> Any:
    """Change an xlsx, xlsm, csv or tsv file, keeping all else in it: add rows (after the data, or before the row
    insert_at), delete_rows (5 or "5:7"), set cells, add styles and charts. Formulas and charts follow the rows. A new
    name adds a sheet. With source, that file is left alone and its changed copy is saved as path."""
    return await _work(context, "writing:write", path, source or path, sheets)


@spreadsheet_modify.assess
def _modify_needs(context: Context, path: Path, source: Path | None) -> list[Need]:
    return [Need(Effect.CONTAINED), context.paths.to_read(source or path)]


@tool(Effect.CONTAINED, outside="a spreadsheet")
async def spreadsheet_convert(
    context: Context, source: ReadPath, path: WritePath, sheet: str = "", encoding: str = ""
) -> Any:
    """Save a copy of a spreadsheet as the pdf, csv, tsv or xlsx file that path names. sheet picks one sheet."""
    if (suffix := path.suffix.lower()) not in (".pdf", ".csv", ".tsv", ".xlsx") or path == source:
        raise Problem("path must be another file than source, and end in .pdf, .csv, .tsv or .xlsx.")
    if suffix in (".csv", ".tsv"):
        return await _work(context, "converting:to_text", source, path, sheet, encoding)
    with context.scratch() as folder:
        made, notes = await _as_xlsx(context, source, encoding, folder)
        if suffix == ".pdf":
            made, notes = await _printed(context, made, sheet, False, folder)
        await context.work(copy, made, path)
    return "\n".join([f"Saved {path}.", *notes])


@tool(Effect.READ, programs=["soffice"], in_groups=True, secrets="keep")
async def spreadsheet_render(
    context: Context, path: ReadPath, sheet: str = "", page: Annotated[int, Field(ge=1)] = 1
) -> Result:
    """Look at a workbook or one sheet as pictures, with its colours and charts, 4 pages at a time."""
    with context.scratch() as folder:
        made, notes = await _printed(context, (await _as_xlsx(context, path, "", folder))[0], sheet, True, folder)
        pictures, said = await _work(context, "converting:draw", made, page)
        return Result("\n".join([said, *notes]), await pictures_for(context, pictures))


async def _as_xlsx(context: Context, path: Path, encoding: str, folder: Path) -> tuple[Path, list[str]]:
    made = folder / "whole.xlsx"
    kind, notes = await _work(context, "converting:to_xlsx", path, made, encoding)
    try:
        return (await converted(context, path, kind, "xlsx", folder) if kind else made), notes
    except Problem as problem:
        if kind == "protected xls":
            cure = "If it asks for a password, ask for a copy saved without one"
            raise Problem(f"{path.name} is encrypted, and could not be opened. {cure}. ({problem})") from None
        raise


async def _printed(context: Context, path: Path, sheet: str, to_look: bool, folder: Path) -> tuple[Path, list[str]]:
    ready = folder / "ready.xlsx"
    notes = await _work(context, "converting:to_print", path, ready, sheet, to_look)
    return await converted(context, ready, "xlsx", "pdf", folder), notes
