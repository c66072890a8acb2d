import contextlib
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, FiniteFloat

from brain.toolkit.formats.design.themes import Layout, Look, ThemeName
from brain.toolkit.formats.files import copy
from brain.toolkit.formats.kinds import identify
from brain.toolkit.formats.libreoffice import converted
from brain.toolkit.formats.replacing import Replacement
from skills.documents.specs import Invoice, Item, Percent, TableEdit, Terms
from wolfeel import Context, Effect, Problem, ReadPath, WritePath, tool

WORK = "skills.documents.work:"
CONTENTS = "skills.documents.word_contents:"
OWN = {".docx": "docx", ".html": "html", ".htm": "html", ".md": "md", ".markdown": "md", ".txt": "txt"}
BY_LIBREOFFICE = ("doc", "odt", "rtf", "strict docx")
Paper = Literal["a4", "letter"]


@tool(Effect.READ, in_groups=True, secrets="keep")
async def document_read(
    context: Context,
    path: ReadPath,
    format: Literal["markdown", "text", "html"] = "markdown",
    offset: Annotated[int, Field(ge=0)] = 0,
) -> str:
    """Read a Word (docx, doc), odt, rtf, EPUB, HTML, Markdown or text document."""
    secrets = context.secrets.forms()
    with context.scratch() as folder:
        source = await _source(context, path, folder)
        return str(await context.work(WORK + "read", source, format, offset, context.output_limit, secrets))


@tool(Effect.CONTAINED)
async def document_create(
    context: Context,
    path: WritePath,
    content: str,
    header: str = "",
    footer: str = "",
    paper: Paper = "a4",
    theme: ThemeName = "blue",
    layout: Layout | None = None,
) -> str:
    """Make a document from Markdown, in the format that path's ending names. header and footer are for paged ones.
    A report has a cover and contents, and a letter a letterhead, made of the first heading and paragraph."""
    with context.scratch() as folder:
        target = _new_target(path, folder)
        if (header or footer) and target[1] not in ("docx", "pdf"):
            raise Problem(f"A {path.suffix} file has no pages. Put the header and footer in the content.")
        look = Look(theme, layout, paper, header=header, footer=footer)
        remarks: str = await context.work(WORK + "create", context.paths, target, content, look)
        if target[1] == "docx":
            remarks += await _number_contents(context, target[0], folder)
        return f"{await _finish(context, target[0], path, folder, target[1])}{remarks}"


@tool(Effect.CONTAINED)
async def invoice_create(
    context: Context,
    path: WritePath,
    seller: str,
    buyer: str,
    items: Annotated[list[Item], Field(min_length=1, max_length=2000)],
    currency: str,
    number: str = "",
    date: str = "",
    due: str = "",
    tax_percent: Percent = 0,
    tax_name: str = "",
    tax_included: bool = False,
    discount_percent: Percent = 0,
    paid: FiniteFloat = 0,
    notes: str = "",
    title: str = "",
    language: str = "",
    logo: str = "",
    theme: ThemeName = "blue",
    paper: Paper = "a4",
) -> str:
    """Make an invoice or quote (pdf, docx or html), and work out its totals. seller and buyer are a name, then address
    and tax number on further lines. currency is a code, such as EUR. date and due are ISO dates. notes say how to
    pay. language is like en-GB, and tax_name like VAT."""
    terms = Terms(currency, tax_percent, tax_included, discount_percent, paid)
    bill = Invoice(seller, buyer, items, terms, number, date, due, notes, title, language, logo, tax_name)
    with context.scratch() as folder:
        target = _new_target(path, folder)
        if target[1] in ("md", "txt"):
            raise Problem(f"{path.name} must end in .pdf, .docx or .html.")
        remarks: str = await context.work(WORK + "invoice", context.paths, target, bill, Look(theme, "invoice", paper))
        return f"{await _finish(context, target[0], path, folder, target[1])}{remarks}"


@tool(Effect.READ, in_groups=True, secrets="keep")
async def markdown_table(context: Context, text: str, operation: Literal["format", "lint"] = "format") -> str:
    """format lines up the columns of the Markdown tables in text; lint lists their faults by line."""
    return str(await context.work(f"brain.toolkit.formats.pipe_tables:{operation}_report", text))


@tool(Effect.CONTAINED)
async def document_modify(
    context: Context,
    path: ReadPath,
    output: WritePath,
    replacements: list[Replacement] | None = None,
    insert: str = "",
    after: str = "",
    tables: list[TableEdit] | None = None,
) -> str:
    """Replace exact text everywhere, keeping formatting, and insert Markdown after the paragraph that holds the text
    in after, or else at the end. tables fills cells, and adds or deletes rows. output may be the same file."""
    if not (replacements or insert or tables):
        raise Problem("Give replacements, tables, or Markdown to insert.")
    with context.scratch() as folder:
        source, (draft, form) = await _source(context, path, folder), _target(output, folder)
        if form != source[1]:
            raise Problem(f"output must end in .{source[1]}. Use document_convert for another format.")
        changes = (replacements or [], insert, after, tables or [])
        remarks: str = await context.work(WORK + "modify", context.paths, source, draft, *changes)
        return f"{await _finish(context, draft, output, folder)}{remarks}"


@tool(Effect.CONTAINED)
async def document_convert(context: Context, path: ReadPath, output: WritePath) -> str:
    """Convert a document to the format that output's ending names: docx, html, md, txt, pdf, odt, rtf or doc."""
    return await _combine(context, [path], output)


@tool(Effect.CONTAINED)
async def document_merge(
    context: Context, paths: Annotated[list[ReadPath], Field(min_length=2, max_length=100)], output: WritePath
) -> str:
    """Join documents of any of these formats, in order."""
    return await _combine(context, paths, output)


async def _number_contents(context: Context, path: Path, folder: Path) -> str:
    """Only a word processor knows where its pages break."""
    if not await context.work(CONTENTS + "has_contents", path):
        return ""
    with contextlib.suppress(Problem):
        if await context.work(CONTENTS + "number", path, await converted(context, path, "docx", "pdf", folder)):
            return ""
    return " Its contents are links without page numbers, which LibreOffice did not give. A PDF's have them."


async def _combine(context: Context, paths: list[Path], output: Path) -> str:
    with context.scratch() as folder:
        target = _target(output, folder)
        if len(paths) == 1 and target[0] != output and (kind := await _kind(context, paths[0])) not in ("text", "epub"):
            return await _finish(context, paths[0], output, folder, kind)
        sources = [await _source(context, path, folder) for path in paths]
        remarks: str = await context.work(WORK + "combine", context.paths, sources, target)
        return f"{await _finish(context, target[0], output, folder)}{remarks}"


async def _kind(context: Context, path: Path) -> str:
    return await context.work(identify, path, "docx", "text", "epub", *BY_LIBREOFFICE)


async def _source(context: Context, path: Path, folder: Path) -> tuple[Path, str]:
    """The file in a format of our own, and that format."""
    if (kind := await _kind(context, path)) in BY_LIBREOFFICE:
        return await converted(context, path, kind, "docx", folder), "docx"
    if kind == "epub":
        return await context.work("brain.toolkit.formats.epub:unpack", path, folder), "html"
    return path, await context.work(WORK + "text_format", path) if kind == "text" else kind


def _target(output: Path, folder: Path) -> tuple[Path, str]:
    """What to write: the output itself, or a draft for LibreOffice."""
    if (suffix := output.suffix.lower()) in OWN:
        return output, OWN[suffix]
    if suffix[1:] not in ("pdf", *BY_LIBREOFFICE):
        raise Problem(f"{output.name} must end in .docx, .html, .md, .txt, .pdf, .odt, .rtf or .doc.")
    return folder / "draft.docx", "docx"


def _new_target(output: Path, folder: Path) -> tuple[Path, str]:
    """A new PDF is typeset, and needs no LibreOffice."""
    return (output, "pdf") if output.suffix.lower() == ".pdf" else _target(output, folder)


async def _finish(context: Context, draft: Path, output: Path, folder: Path, kind: str = "docx") -> str:
    if output.suffix.lower() not in OWN and kind != "pdf":
        made = await converted(context, draft, kind, output.suffix[1:].lower(), folder)
        await context.work(copy, made, output)
    return f"Wrote {output} ({output.stat().st_size:,} bytes)."
