from pathlib import Path
from typing import Annotated

from pydantic import Field

from brain.toolkit.formats.design.themes import ThemeName
from brain.toolkit.formats.files import copy
from brain.toolkit.formats.kinds import identify
from brain.toolkit.formats.libreoffice import converted
from brain.toolkit.formats.replacing import Replacement
from brain.toolkit.pictures import pictures_for
from skills.presentations.slides import Changes, Move, Slide
from wolfeel import Context, Effect, Problem, ReadPath, Result, WritePath, tool

WORK = "skills.presentations.work:"
KINDS = ("pptx", "ppt", "odp", "strict pptx")
MOST_PICTURES = 8


@tool(Effect.READ, in_groups=True, secrets="keep")
async def presentation_read(
    context: Context, path: ReadPath, slides: list[int] | None = None, offset: Annotated[int, Field(ge=0)] = 0
) -> str:
    """Read a PowerPoint (pptx, ppt) or odp deck: text, tables, chart data and speaker notes."""
    secrets = context.secrets.forms()
    with context.scratch() as folder:
        source = await _as_pptx(context, path, folder)
        return str(await context.work(WORK + "read", source, slides or [], offset, context.output_limit, secrets))


@tool(Effect.CONTAINED)
async def presentation_create(
    context: Context,
    path: WritePath,
    slides: Annotated[list[Slide], Field(min_length=1, max_length=300)],
    theme: ThemeName = "blue",
) -> str:
    """Make a .pptx deck from a layout for each slide, and check it."""
    if path.suffix.lower() != ".pptx":
        raise Problem(f"{path.name} must end in .pptx. presentation_render makes a PDF of a deck.")
    remarks: str = await context.work(WORK + "create", context.paths, path, slides, theme)
    return f"Wrote {path}.{remarks} {await context.work(WORK + 'validate', path)}"


@tool(Effect.CONTAINED)
async def presentation_modify(
    context: Context,
    path: ReadPath,
    output: WritePath,
    replacements: list[Replacement] | None = None,
    slides: list[int] | None = None,
    delete: list[int] | None = None,
    move: list[Move] | None = None,
    add: Annotated[list[Slide], Field(max_length=300)] | None = None,
    after: int | None = None,
) -> str:
    """Replace exact text, keeping formatting, in all slides or those in slides. Delete or move slides, or add some
    after a slide or at the end. Numbers are the original's, and after 0 is first. output may be the same file."""
    if not (replacements or delete or move or add):
        raise Problem("Nothing to change. Give replacements, delete, move or add.")
    changes = Changes(delete or (), move or (), add or (), after) if delete or move or add else None
    with context.scratch() as folder:
        source = await _as_pptx(context, path, folder)
        suffix = source.suffix.lower() if source.suffix.lower() in (".potx", ".ppsx", ".pptm") else ".pptx"
        if output.suffix.lower() != suffix:
            raise Problem(f"output must end in {suffix}.")
        job = (replacements or [], slides or [], changes, context.paths)
        remarks: str = await context.work(WORK + "modify", source, output, *job)
    return f"Wrote {output}.{remarks} {await context.work(WORK + 'validate', output)}"


@tool(Effect.READ, in_groups=True, secrets="keep")
async def presentation_validate(context: Context, path: ReadPath) -> str:
    """Check a deck for overflowing text, empty placeholders, shapes off the slide and missing pictures."""
    with context.scratch() as folder:
        return str(await context.work(WORK + "validate", await _as_pptx(context, path, folder)))


@tool(Effect.CONTAINED, programs=["soffice"], secrets="keep")
async def presentation_render(
    context: Context, path: ReadPath, slides: list[int] | None = None, pdf: WritePath | None = None
) -> Result:
    """Look at up to 8 slides as pictures. pdf also saves the whole deck, hidden slides too, as a PDF."""
    if pdf and pdf.suffix.lower() != ".pdf":
        raise Problem(f"{pdf.name} must end in .pdf.")
    with context.scratch() as folder:
        made = await converted(context, path, await context.work(identify, path, *KINDS), "pdf", folder)
        found: tuple[dict[int, Path], list[int]] = await context.work(WORK + "draw", made, slides or [], MOST_PICTURES)
        drawn, left = found
        images = await pictures_for(context, drawn.values())
        if pdf:
            await context.work(copy, made, pdf)
    more = f" {len(left)} more follow: ask for slides={left[:MOST_PICTURES]}." if left else ""
    return Result(f"These are slides {list(drawn)}.{more}{f' Wrote {pdf}.' if pdf else ''}", images=images)


async def _as_pptx(context: Context, path: Path, folder: Path) -> Path:
    kind = await context.work(identify, path, *KINDS)
    return path if kind == "pptx" else await converted(context, path, kind, "pptx", folder)
