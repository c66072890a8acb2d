"""Has each model call a tool, call a hidden one, and look at a picture. No tool runs but the search for tools."""

import random
import re
from dataclasses import replace
from pathlib import Path

from bot.operations.doctor.connections import is_downloaded
from bot.operations.doctor.live.rows import Row, Verdict, attempt, failure
from brain.core.base.errors import Problem
from brain.core.base.messages import Image, Message, Part, Request, Text, ToolResult, ToolSchema
from brain.core.models import helpers, metering, tokens
from brain.core.models.client import Attempt
from brain.core.models.metering import MeteredModels, ModelCall
from brain.core.models.providers import BUILT_IN, Model, Quirk, resolve
from brain.core.tools.context import Context
from brain.core.tools.proposal import Proposal, propose
from brain.core.tools.registry import Registry
from brain.core.turns.choice import chosen_model

PURPOSE = "doctor"
HOSTED_SECONDS, LOCAL_SECONDS = 120, 600
COLOURS = ("red", "green", "blue", "yellow")
_SYSTEM = "You are an assistant under test. Do exactly what is asked, with the tools that you are given."
# A model's name is shown only if it is made of these and of numbers, since it may be a path or a customer's name.
_PUBLIC = re.compile(
    r"(?:(?:claude|sonnet|opus|haiku|gpt|oss|terra|sol|luna|codex|gemini|gemma|flash|lite|pro|deepseek|grok|kimi|qwen"
    r"|minimax|glm|mistral|llama|phi|smollm|anthropic|openai|google|meta|mini|nano|small|medium|large|plus|max|turbo"
    r"|chat|coder|instruct|thinking|preview|latest|cloud|free|[akmorv]?\d{1,4}[bo]?|20\d{6})\d?(?:[-./:]|$))+",
    re.IGNORECASE,
)


def label(model: Model) -> str:
    server = model.provider.name or "OpenAI-compatible"
    elsewhere = ", own address" if model.provider.base_url and model.custom_address else ""
    role = "Model" if model.name_setting == "MODEL_NAME" else model.name_setting
    return (
        f"{role} {model.id} ({server}{elsewhere})" if _PUBLIC.fullmatch(model.id) else f"{role} ({server}{elsewhere})"
    )


async def try_all(context: Context, folder: Path) -> list[Row]:
    """The one in use, MODEL_NAME's if /model has chosen another, and those that work beside them."""
    try:
        models = dict.fromkeys([await context.journal.step(chosen_model, context.settings), resolve(context.settings)])
    except Problem as problem:
        return [failure("Model", "settings", problem)]
    rows = [row for model in models for row in await _Trial(context, model).run(folder)]
    for setting in helpers.SETTINGS:
        try:
            for name in context.settings[setting]:
                rows += await _Trial(context, helpers.named(context.settings, setting, name)).run(folder)
        except Problem as problem:
            rows.append(failure(setting.name, "settings", problem))
    return rows


class _Trial:
    def __init__(self, context: Context, model: Model) -> None:
        self._context = context
        self._model = replace(model, retries=min(model.retries, 1))
        self._history: list[Message] = []
        self._pieces: list[str] = []
        self._quirks = Quirk.NONE  # as the latest call found them

    async def run(self, folder: Path) -> list[Row]:
        model, part = self._model, label(self._model)
        if model.provider is BUILT_IN and not is_downloaded(model, self._context.home):
            return [Row(part, "tool call", "skipped", "it is not downloaded")]
        seconds = LOCAL_SECONDS if model.local else HOSTED_SECONDS
        if model.name_setting == helpers.MODEL_SMALL.name:
            return [await attempt(part, "summary", self._summary(), seconds)]
        if model.name_setting == helpers.MODEL_VISION.name:
            return [await attempt(part, "picture", self._picture(folder, needed=True), seconds)]
        rows = [await attempt(part, "streamed tool call", self._tool_call(), seconds)]
        if len(self._history) > 1:  # It has answered, so the other calls are not wasted.
            rows.append(await attempt(part, "hidden skill's call", self._hidden_call(), seconds))
            rows.append(await attempt(part, "picture", self._picture(folder), seconds))
        return rows

    async def _tool_call(self) -> None:
        word = f"heron{random.randrange(100, 1000)}"
        asked = await self._begin(Text("Read note.txt with file_read, then quote it in a whole sentence."))
        if (await self._checked(asked)).name != "file_read":
            raise Verdict("failed", "it called the wrong tool")
        if word not in (await self._go_on(asked, f"The word is {word}.")).text.lower():
            raise Verdict("failed", "it did not use the tool's result")
        if len(self._pieces) < 2:
            raise Verdict("warning", "the answer came in one piece, so no preview shows")

    async def _hidden_call(self) -> None:
        if Quirk.GUIDED in self._model.quirks:
            raise Verdict("skipped", "a guided model does not search for tools")
        if not any(skill.name == "weather" for skill in self._context.use(Registry).skills):
            raise Verdict("skipped", "the weather skill is off")
        request = 'Find the weather tool with tool_search, then call it through tool_call for the place "Lisbon".'
        asked = await self._begin(Text(request))
        if (await self._checked(asked)).name != "tool_search":
            raise Verdict("failed", "it did not search for the tool")
        # Not the model's own query, which might show it the owner's skills.
        found = await (await propose(self._context, "tool_search", {"query": "weather"})).run(self._context)
        call = await self._checked(await self._go_on(asked, found.text.partition("\n\nAlso: ")[0]))
        if call.name != "weather_forecast":
            raise Verdict("failed", "it did not call the tool that it found")
        if "lisbo" not in str(call.written.get("place")).lower():
            raise Verdict("failed", "the call's arguments were lost")

    async def _summary(self) -> None:
        number = str(random.randrange(100, 1000))
        answer = await self._begin(
            Text(f"Shorten this, and keep its number: I have booked us room {number} for Friday.")
        )
        if number not in answer.text:
            raise Verdict("failed", "it lost what it was to keep")

    async def _picture(self, folder: Path, *, needed: bool = False) -> None:
        path, colours = folder / "halves.png", random.sample(COLOURS, 2)
        await self._context.work(f"{__package__}.samples:halves", path, *colours)
        question = Text("Name the two colours of this picture in English, the left one first. Use no tool.")
        answer = await self._begin(Image(str(path), "image/png"), question)
        if Quirk.NO_IMAGES in self._quirks:
            raise Verdict("failed" if needed else "warning", "it takes no pictures")
        if list(dict.fromkeys(re.findall("|".join(COLOURS), answer.text.lower()))) != colours:
            raise Verdict("failed", "it did not see what the picture shows")

    async def _checked(self, answer: Message) -> Proposal:
        """Its first call, read as the loop would read it."""
        if not answer.calls:
            raise Verdict("failed", "it takes no tools" if Quirk.NO_TOOLS in self._quirks else "it called no tool")
        try:
            return await propose(self._context, answer.calls[0].name, answer.calls[0].arguments)
        except Problem:
            raise Verdict("failed", "the call's name or arguments do not fit") from None

    async def _begin(self, *parts: Part) -> Message:
        self._history = []
        return await self._ask(Message("user", parts))

    async def _go_on(self, answer: Message, result: str) -> Message:
        return await self._ask(Message("tool", tuple(ToolResult(call.id, call.name, result) for call in answer.calls)))

    async def _ask(self, message: Message) -> Message:
        models, attempts = self._context.use(MeteredModels), list[Attempt]()
        self._history.append(message)
        # The real list, since a provider may refuse any one schema in it.
        core = self._context.use(Registry).core_tools(group=False)
        acts = self._model.name_setting not in (helpers.MODEL_SMALL.name, helpers.MODEL_VISION.name)
        tools = [ToolSchema(tool.name, tool.description, tool.parameters) for tool in core if acts]
        request = Request(system=_SYSTEM, messages=list(self._history), tools=tools, cache_key=PURPOSE)
        await models.check(self._model)
        self._pieces.clear()
        try:
            response = await models.unmetered.complete(
                self._model, request, self._pieces.append, self._pieces.clear, attempts.append
            )
        finally:
            call = ModelCall(None, attempts, tokens.in_request(request), PURPOSE)
            await self._context.journal.step(metering.record, call)
        self._quirks = attempts[-1].model.quirks
        self._history.append(response.message)
        return response.message
