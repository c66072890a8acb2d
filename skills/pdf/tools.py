from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from brain.core.base.home import write_atomically
from brain.toolkit.formats.design.themes import Layout, Look, ThemeName
from brain.toolkit.pictures import pictures_for
from skills.pdf.pages import spell
from wolfeel import Context, Effect, Problem, ReadPath, Result, WritePath, tool

NOTE_ROOM = 500  # for the lines that say how to go on
SCANS_SHOWN = 3
UNSEEN_SCAN = "[A scanned page, which you cannot see. What could be recognised in it is above.]"


def _as_text(value: object) -> object:
    return ",".join(map(str, value)) if isinstance(value, list) else value


Pages = Annotated[str, Field(max_length=4000), BeforeValidator(_as_text)]
Offset = Annotated[int, Field(ge=0)]


async def _work(context: Context, function: str, *args: object) -> Any:
    return await context.work(f"skills.pdf.{function}", *args)


def _room(context: Context) -> int:
    return context.output_limit - NOTE_ROOM


def _stem(context: Context) -> Path:
    """In the conversation's own folder, which is erased with it."""
    return (stem := context.output_file("")).parent.resolve() / stem.name


@tool(Effect.READ, in_groups=True)
async def pdf_info(context: Context, path: ReadPath, password: str = "") -> Any:
    """A PDF's page count, size, metadata and outline, and whether it is scanned or has a form."""
    return await _work(context, "text:info", path, password, _room(context))


@tool(Effect.READ, in_groups=True)
async def pdf_search(
    context: Context,
    path: ReadPath,
    query: Annotated[str, Field(max_length=300)],
    pages: Pages = "",
    limit: Annotated[int, Field(ge=1, le=200)] = 20,
    password: str = "",
) -> Any:
    """Find the pages that hold a word or an exact phrase, with snippets. Case, accents and hyphens are ignored."""
    view = (_stem(context).parent, _room(context), list(context.secrets.masks().forms))
    return await _work(context, "text:search", path, password, query, pages, limit, *view)


@tool(Effect.READ, in_groups=True)
async def pdf_read(
    context: Context, path: ReadPath, pages: Pages = "", offset: Offset = 0, password: str = ""
) -> Result:
    """Read a PDF's text. pages is like "1-3,7"; the default is from the start. Scans and pictures are read by OCR."""
    view = (offset, _stem(context).parent, _room(context), list(context.secrets.masks().forms))
    text, scans = await _work(context, "text:read", path, password, pages, *view)
    if not scans:
        return Result(text)
    shown, rest = spell(scans[:SCANS_SHOWN]), spell(scans[SCANS_SHOWN:], 20)
    files, _ = await _work(context, "pictures:render", path, password, shown, 150, "jpeg", _stem(context))
    more = f' See the others with pdf_render_pages(pages="{rest}").' if rest else ""
    for image in (views := await pictures_for(context, files)):
        write_atomically(image.words_file, UNSEEN_SCAN)
    return Result(f"{text}\n[Scanned pages {shown} are attached as pictures.{more}]", views)


@tool(Effect.READ, in_groups=True)
async def pdf_render_pages(
    context: Context,
    path: ReadPath,
    pages: Pages = "1",
    dpi: Annotated[int, Field(ge=30, le=600)] = 150,
    format: Literal["png", "jpeg"] = "png",
    password: str = "",
) -> Result:
    """See pages as printed, 8 at a time: for figures, tables and scans. Each is saved as a file that can be sent."""
    files, rest = await _work(context, "pictures:render", path, password, pages, dpi, format, _stem(context))
    more = f'\n[More follows: call again with pages="{rest}"]' if rest else ""
    return Result("\n".join(map(str, files)) + more, await pictures_for(context, files))


@tool(Effect.READ, in_groups=True)
async def pdf_extract_images(
    context: Context, path: ReadPath, pages: Pages = "", min_size: Annotated[int, Field(ge=1)] = 80, password: str = ""
) -> Any:
    """Save the photos that pages store as image files. A drawn figure is not stored: use pdf_render_pages."""
    return await _work(context, "pictures:extract", path, password, pages, min_size, _stem(context), _room(context))


@tool(Effect.CONTAINED)
async def pdf_merge(
    context: Context,
    paths: Annotated[list[ReadPath], Field(min_length=1, max_length=200)],
    output: WritePath,
    password: str = "",
) -> Any:
    """Join PDFs and photos into one PDF, in this order, with a bookmark for each."""
    return await _work(context, "editing:merge", paths, output, password)


@tool(Effect.CONTAINED)
async def pdf_split(
    context: Context,
    path: ReadPath,
    ranges: Annotated[list[Pages], Field(min_length=1, max_length=200)],
    outputs: list[WritePath],
    password: str = "",
) -> Any:
    """Write each range of pages, such as ["1-3", "4-"], to the output in the same position."""
    if not len(ranges) == len(outputs) == len(set(outputs)):
        raise Problem(f"Give {len(ranges)} different outputs, one for each range.")
    return await _work(context, "editing:split", path, password, ranges, outputs)


@tool(Effect.CONTAINED)
async def pdf_modify(
    context: Context,
    path: ReadPath,
    output: WritePath,
    keep: Pages = "",
    remove: Pages = "",
    rotate: Annotated[int, Field(multiple_of=90)] = 0,
    watermark: Annotated[str, Field(max_length=100)] = "",
    pages: Pages = "",
    title: str | None = None,
    author: str | None = None,
    password: str = "",
) -> Any:
    """keep picks and reorders pages, and remove drops them. rotate (clockwise) and watermark apply to pages, or to
    all. Every page number is the original's."""
    metadata = {key: value for key, value in (("/Title", title), ("/Author", author)) if value is not None}
    if not (keep or remove or rotate or watermark or metadata):
        raise Problem("Nothing to change. Give keep, remove, rotate, watermark, title or author.")
    changes = (keep, remove, pages, rotate, watermark, metadata)
    return await _work(context, "editing:modify", path, password, output, *changes)


@tool(Effect.READ)
async def pdf_form(
    context: Context,
    path: ReadPath,
    fields: dict[str, str | bool | list[str]] | None = None,
    output: WritePath | None = None,
    offset: Offset = 0,
    password: str = "",
) -> Any:
    """List a form's fields; or, with fields (name or label to value; a checkbox takes true) and output, fill it."""
    if not fields:
        return await _work(context, "forms:describe", path, password, offset, _room(context))
    if not output:
        raise Problem("Give output, the path for the filled copy.")
    return await _work(context, "forms:fill", path, password, fields, output)


@tool(Effect.CONTAINED)
async def pdf_secure(
    context: Context, path: ReadPath, output: WritePath, new_password: str = "", password: str = ""
) -> Any:
    """Encrypt with new_password; or, without one, remove the present password."""
    return await _work(context, "editing:secure", path, password, output, new_password)


@tool(Effect.CONTAINED)
async def pdf_compress(
    context: Context,
    path: ReadPath,
    output: WritePath,
    quality: Literal["lossless", "high", "medium", "low"] = "medium",
    password: str = "",
) -> Any:
    """Write a smaller copy. quality is that of its photos and scans."""
    return await _work(context, "editing:compress", path, password, output, quality)


@tool(Effect.CONTAINED)
async def pdf_create(
    context: Context,
    output: WritePath,
    markdown: str = "",
    source: ReadPath | None = None,
    title: str = "",
    paper: Annotated[Literal["a4", "letter", "legal", "a5", "a3"], BeforeValidator(lambda v: str(v).lower())] = "a4",
    landscape: bool = False,
    theme: ThemeName = "blue",
    layout: Layout | None = None,
) -> Any:
    """Make a PDF from markdown, or from a Markdown file (source), with tables, workspace images and page numbers.
    title is only metadata: begin with a heading. A report has a cover and contents, and a letter a letterhead, made of
    the first heading and paragraph. For a bill, use invoice_create."""
    if bool(markdown) == bool(source):
        raise Problem("Give either markdown or source.")
    look = Look(theme, layout, paper, landscape, title)
    return await _work(context, "typeset:create", source or markdown, output, look, context.paths)
