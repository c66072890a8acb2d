from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from brain.formats.files import copy
from brain.formats.kinds import identify
from brain.formats.libreoffice import converted, scratch
from brain.formats.replacing import Replacement
from skills.documents.table_edit import TableEdit
from wolfeel import Context, Effect, Problem, ReadPath, WritePath, tool

WORK = "skills.documents.work:"
OWN = {".docx": "docx", ".html": "html", ".htm": "html", ".md": "md", ".markdown": "md", ".txt": "txt"}
BY_LIBREOFFICE = ("doc", "odt", "rtf", "strict docx")


@tool(Effect.READ, in_groups=True, secrets="keep")
async def document_read(
    context: Context,
    path: ReadPath,
    format: Literal["markdown", "text", "html"] = "markdown",
    offset: Annotated[int, Field(ge=0)] = 0,
) -> str:
    """Read a Word (docx, doc), odt, rtf, HTML, Markdown or text document."""
    secrets = [form for form, _ in context.secrets.forms()]
    with scratch(context) as folder:
        source = await _source(context, path, folder)
        return str(await context.work(WORK + "read", source, format, offset, context.output_limit, secrets))


@tool(Effect.CONTAINED)
async def document_create(
    context: Context,
    path: WritePath,
    content: str,
    header: str = "",
    footer: str = "",
    paper: Literal["a4", "letter"] = "a4",
) -> str:
    """Make a document from Markdown, in the format that path's ending names. header and footer are for paged ones."""
    with scratch(context) as folder:
        target = _target(path, folder)
        if (header or footer) and target[1] != "docx":
            raise Problem(f"A {path.suffix} file has no pages. Put the header and footer in the content.")
        await context.work(WORK + "create", context.paths, target, content, header, footer, paper)
        return await _finish(context, target[0], path, folder)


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
    with scratch(context) as folder:
        source, (draft, form) = await _source(context, path, folder), _target(output, folder)
        if form != source[1]:
            raise Problem(f"output must end in .{source[1]}. Use document_convert for another format.")
        changes = (replacements or [], insert, after, tables or [])
        told: str = await context.work(WORK + "modify", context.paths, source, draft, *changes)
        return f"{await _finish(context, draft, output, folder)}{told}"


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


async def _combine(context: Context, paths: list[Path], output: Path) -> str:
    with scratch(context) as folder:
        target = _target(output, folder)
        if len(paths) == 1 and target[0] != output and (kind := await _kind(context, paths[0])) != "text":
            return await _finish(context, paths[0], output, folder, kind)
        sources = [await _source(context, path, folder) for path in paths]
        told: str = await context.work(WORK + "combine", context.paths, sources, target)
        return f"{await _finish(context, target[0], output, folder)}{told}"


async def _kind(context: Context, path: Path) -> str:
    return await context.work(identify, path, "docx", "text", *BY_LIBREOFFICE)


async def _source(context: Context, path: Path, folder: Path) -> tuple[Path, str]:
    """The file in a format of our own, and that format."""
    if (kind := await _kind(context, path)) in BY_LIBREOFFICE:
        return await converted(context, path, kind, "docx", folder), "docx"
    return path, await context.work(WORK + "text_format", path) if kind == "text" else kind


def _target(output: Path, folder: Path) -> tuple[Path, str]:
    """What to write: the output itself, or a draft for LibreOffice."""
    if (suffix := output.suffix.lower()) in OWN:
        return output, OWN[suffix]
    if suffix[1:] not in ("pdf", *BY_LIBREOFFICE):
        raise Problem(f"{output.name} must end in .docx, .html, .md, .txt, .pdf, .odt, .rtf or .doc.")
    return folder / "draft.docx", "docx"


async def _finish(context: Context, draft: Path, output: Path, folder: Path, kind: str = "docx") -> str:
    if output.suffix.lower() not in OWN:
        made = await converted(context, draft, kind, output.suffix[1:].lower(), folder)
        await context.work(copy, made, output)
    return f"Wrote {output} ({output.stat().st_size:,} bytes)."
