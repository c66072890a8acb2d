from collections.abc import Callable
from typing import Annotated, Any

from pydantic import Field

from brain.toolkit.fetch.addresses import parse_url
from brain.toolkit.pictures import picture_for
from skills.browser import needs
from skills.browser.service import Browser
from skills.browser.shared import USUAL_SIZE
from wolfeel import Context, Effect, FunctionTool, Need, Result, tool

FOOTER = 100
Target = Annotated[str, Field(min_length=1, description="A ref from the snapshot, such as e12, or a CSS selector")]
Pixels = Annotated[int, Field(ge=200, le=3840)]
Tab = Annotated[int, Field(ge=0, description="A tab's number")]


def page_tool(effect: Effect = Effect.OUTWARD, *, remote: bool = True) -> Callable[[Callable[..., Any]], FunctionTool]:
    return tool(effect, alone=True, outside="a page in the browser", remote=remote)


async def _show(context: Context, action: str, *arguments: object, offset: int = 0) -> str:
    text = context.secrets.mask(await context.use(Browser).do(context, action, *arguments))
    end = offset + context.output_limit - FOOTER
    if len(text) <= end:
        return text[offset:]
    end = text.rfind("\n", (offset + end) // 2, end) + 1 or end
    return f"{text[offset:end]}[{len(text) - end:,} characters more: call browser_snapshot with offset={end}.]"


async def _act(context: Context, fields: dict[str, str], click: str = "", key: str = "") -> str:
    seen = context.use(Browser).seen.pop(context.conversation.id)
    values = [(target, value, context.secrets.mask(value) != value) for target, value in fields.items()]
    return await _show(context, "act", seen, values, click, key)


@tool(Effect.READ, alone=True)
async def browser_launch(context: Context, width: Pixels = USUAL_SIZE[0], height: Pixels = USUAL_SIZE[1]) -> str:
    """Start the browser, or change its size. browser_navigate starts it too."""
    return await _show(context, "launch", width, height)


@page_tool(Effect.FETCH)
async def browser_navigate(context: Context, url: str, new_tab: bool = False) -> str:
    """Open an address in the browser, and return the page's snapshot."""
    return await _show(context, "navigate", str(parse_url(url)), new_tab)


@page_tool(Effect.FETCH)
async def browser_back(context: Context) -> str:
    """Go back one page."""
    return await _show(context, "back")


@page_tool(Effect.READ)
async def browser_snapshot(context: Context, offset: Annotated[int, Field(ge=0)] = 0) -> str:
    """Read the open page: its text and controls, each with a ref."""
    return await _show(context, "snapshot", offset=offset)


@page_tool()
async def browser_click(context: Context, target: Target) -> str:
    """Follow a link, or click a button or another element."""
    return await _act(context, {}, target)


@page_tool()
async def browser_type(context: Context, target: Target, text: str, submit: bool = False) -> str:
    """Replace a field's text. `submit` then presses Enter."""
    return await _act(context, {target: text}, key="Enter" if submit else "")


@page_tool()
async def browser_select(context: Context, target: Target, option: str) -> str:
    """Choose an option of a drop-down list, by its label or value."""
    return await _act(context, {target: option})


@page_tool()
async def browser_fill(
    context: Context,
    fields: Annotated[dict[str, str | bool], Field(min_length=1, description="Each ref with its text, option or tick")],
    submit: Annotated[str, Field(description="The ref of a button to click afterwards")] = "",
) -> str:
    """Fill in a whole form, and perhaps submit it, with one approval."""
    return await _act(context, {target: str(value) for target, value in fields.items()}, submit)


# Not `remote`: an address in the result may be the script's own work.
@page_tool(remote=False)
async def browser_evaluate(context: Context, script: str) -> str:
    """Run a JavaScript expression or function in the page, and return its value as JSON."""
    browser = context.use(Browser)
    return str(await browser.do(context, "evaluate", browser.seen.pop(context.conversation.id), script))


@page_tool(Effect.CONTAINED, remote=False)
async def browser_screenshot(context: Context, full_page: bool = False, send: bool = False) -> Result:
    """Look at the page as a picture. `send` also sends it to the chat."""
    path = context.paths.start / "screenshots" / f"page-{context.call.id}.png"
    async with context.changes.creating(path):
        text = await _show(context, "screenshot", path, full_page)
    if send:
        await context.send_file(path)
    return Result(text + (", and sent it." if send else ""), images=((await picture_for(context, path)).image,))


@page_tool(Effect.FETCH)
async def browser_download(context: Context, url: str) -> str:
    """Save the file at an address, with the browser's logins."""
    return await _show(context, "download", str(parse_url(url)))


@page_tool(Effect.READ)
async def browser_tabs(context: Context, select: Tab = 0, close: Tab = 0) -> str:
    """List the tabs, switch to one, or close one."""
    return await _show(context, "switch", select, close)


@tool(Effect.CONTAINED)
async def browser_close(context: Context) -> str:
    """Close this conversation's tabs. Logins are kept."""
    return await _show(context, "close")


@browser_navigate.assess
@browser_download.assess
def _visiting(context: Context, url: str) -> list[Need]:
    return needs.to_visit(context, url)


@browser_click.assess
async def _clicking(context: Context, target: str) -> list[Need]:
    return await needs.to_act(context, {}, target)


@browser_type.assess
async def _typing(context: Context, target: str, text: str, submit: bool) -> list[Need]:
    return await needs.to_act(context, {target: text}, enter=submit)


@browser_select.assess
async def _selecting(context: Context, target: str, option: str) -> list[Need]:
    return await needs.to_act(context, {target: option})


@browser_fill.assess
async def _filling(context: Context, fields: dict[str, str | bool], submit: str) -> list[Need]:
    return await needs.to_act(context, fields, submit)


browser_evaluate.assess(needs.to_run_script)
browser_launch.assess(needs.to_resize)
browser_back.assess(needs.to_go_back)
browser_tabs.assess(needs.to_switch)
browser_snapshot.assess(needs.to_read)
browser_screenshot.assess(needs.to_picture)
browser_close.assess(needs.to_close)
