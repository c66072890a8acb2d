"""What a failed attempt means: change the request, wait, or give up with a sentence."""

import json
import re
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from brain.core.base.http import seconds_from
from brain.core.base.messages import Image, Request
from brain.core.base.phrases import duration, shorten
from brain.core.base.translatable import Translatable, translatable
from brain.core.models import thinking
from brain.core.models.errors import ContextOverflow, Filtered, ModelError, NeedsWorkspace, Outage
from brain.core.models.providers import ANTHROPIC_WORKSPACE_ID, BUILT_IN, Model, Quirk

LONGEST_WAIT = 120
UNREACHABLE, CUT, SILENT, UNREADABLE, UNTRUSTED = -1, -2, -3, -4, -5  # in place of an HTTP status
_TRANSIENT = (UNREACHABLE, CUT, SILENT, 408, 409, 429, 498)

_OVERFLOW = re.compile(
    r"context[ _](length|window|size|limit)|(prompt|input|messages) (is )?too long|maximum prompt length"
    r"|input token count|exceeded model token limit|range of input length|reduce the length|request.too.large"
    r"|exceeds? max length"
)
_NO_CREDIT = re.compile(
    r"insufficient( quota|.balance|.credit|.fund)|credit balance|exceeded_current_quota|billing_error|arrearage"
    r"|available credits|any credits|spending limit|api usage limits|bill.?overdue|free allocated quota|freetieronly"
    r'|"code": "?1113\b'  # Z.ai's, whose words may be Chinese
)
# Alibaba's limit on tokens a minute has OpenAI's code for an empty account. These words show it behind a gateway.
_THROTTLED = re.compile(r"allocated quota exceeded|error-code#token-limit|throttling\.")
_DAILY_QUOTA = re.compile(r'"quota_?(id|limit)": "[^"]*perday')
_NO_QUOTA = re.compile(r"quota exceeded for metric: \S+ limit: 0\b")
# Gemini puts its wait in the body. So do OpenAI and Groq, for an error in a stream, which has no header.
_WAIT = re.compile(r'(?:"retrydelay": "|(?:retry|try again) in )(?:(\d+)h)?(?:(\d+)m)?(\d+(?:\.\d+)?)s')
_FILTERED = re.compile(
    r"content.?(filter|policy|management policy|exists risk|moderation)|data.?inspection.?failed|inappropriate content"
    r"|considered high risk|(unsafe or|potentially) sensitive content|new_sensitive|prohibited.content"
    r"|(was|been) flagged|violat\w+ (our )?usage (polic|guideline)|limited access to this content|cyber_policy"
    r'|safety_check_type|censorship_blocked|"code": "?1301\b'
)
_BAD_KEY = re.compile(r"(invalid|incorrect|valid).(x-)?api.key|api.key.(not valid|invalid|expired)")
_UNSUPPORTED = re.compile(r"not support|n't support|unsupported|only supported|no endpoints|unknown variant|mmproj")
_IMAGE = re.compile(r"image|vision|multi-?modal")
_THINKING = re.compile(r"think|reasoning|effort|output_config|chat_template_kwargs")
_EARLIER_THINKING = re.compile(
    r"signature|encrypted|reasoning_content|bound to|block_binding|messages\.\d|input\[\d|reasoning input"
    r"|assistant\W+message|type \Wreasoning"
)
# What a refusal mentions, the change that answers it, and whether that holds for the model's other conversations.
_WORKAROUNDS = (
    (r"stream_options", Quirk.NO_STREAM_OPTIONS, True),
    (r"cache_control|prompt_cache_key", Quirk.NO_CACHE_HINTS, True),
    (r"max_tokens", Quirk.SHORT_OUTPUT, True),
    (r"unexpected role|roles must alternate", Quirk.STRICT_ROLES, True),
    (r"tool.call.id.*(length of 9|alphanumeric)", Quirk.SHORT_IDS, True),
    (r"reasoning_content.*(missing|must be passed)|missing.*reasoning_content", Quirk.ALWAYS_REASONING, True),
    (r"missing a thought_signature", Quirk.SIGNED_CALLS, True),
    (r"block_binding|bound to", Quirk.UNBIND_THINKING, True),
    (r"signature|thinking|reasoning|encrypted|bound to", Quirk.NO_REASONING, False),
    (r"(not|n't) support (tool|function)|(tools?|tool use|(tool|function).calling)\W* (is|are) not (supported|enabled)"
     r"|support tool use|enable-auto-tool-choice|requires --jinja", Quirk.NO_TOOLS, True),
)  # fmt: skip
_STATUS_OF_KIND = (
    (r"tool_use_failed|overloaded|server_error", 500),
    (r"rate.limit", 429),
    (r"authentication_error", 401),
    (r"invalid_request|invalid_prompt|invalid_image", 400),
)


class Failure(Exception):
    """One attempt that brought no response."""

    def __init__(self, status: int, error: Any = "", retry_after: str = "") -> None:
        self.status = status
        self.quota_throttles = False  # whether this server's "insufficient_quota" is a limit for each minute
        self.detail = _detail(error)
        # A gateway quotes its provider's error as a string, so the quotes inside are escaped.
        self._text = (error if isinstance(error, str) else json.dumps(error))[:8000].lower().replace('\\"', '"')
        self.wait = seconds_from(retry_after) or _wait_in(self._text)

    @classmethod
    def in_stream(cls, error: Any) -> "Failure":
        """An error that followed HTTP 200."""
        fields = error if isinstance(error, dict) else {}
        kind = f"{fields.get('type')} {fields.get('code')}"
        named = [status for pattern, status in _STATUS_OF_KIND if re.search(pattern, kind)]
        codes = (str(fields.get(name)) for name in ("code", "status_code"))
        given = [int(code) for code in codes if re.fullmatch(r"[45]\d\d", code)]
        return cls([*named, *given, 500][0], error)

    @property
    def _overflow(self) -> bool:
        return self.status == 413 or (self.status != 429 and bool(_OVERFLOW.search(self._text)))

    @property
    def _no_credit(self) -> bool:
        if self.status == 402 or _NO_CREDIT.search(self._text):
            return True
        return "insufficient_quota" in self._text and not (self.quota_throttles or _THROTTLED.search(self._text))

    @property
    def _filtered(self) -> bool:
        return self.status not in (401, 402, 429) and self.status > 0 and bool(_FILTERED.search(self._text))

    @property
    def _no_workspace(self) -> bool:
        return self.status in (400, 403, 404) and bool(re.search(r"workspace.id|workspace \S+ not found", self._text))

    @property
    def _quota_spent(self) -> bool:
        """Gemini names a wait of seconds even when the quota is the day's, or the plan has none."""
        return self.status == 429 and bool(_DAILY_QUOTA.search(self._text) or _NO_QUOTA.search(self._text))

    @property
    def _bad_key(self) -> bool:
        return self.status == 401 or bool(_BAD_KEY.search(self._text))

    @property
    def transient(self) -> bool:
        """Whether the same request may succeed later."""
        if self._overflow or self._no_credit or self._bad_key or self._filtered or self._quota_spent:
            return False
        return self.status in _TRANSIENT or self.status >= 500 or self._malformed_call

    @property
    def _malformed_call(self) -> bool:
        """The model wrote a tool call that its server could not read. Another try may help, but waiting will not."""
        return "tool_use_failed" in self._text

    def workaround(self, model: Model, request: Request) -> tuple[Quirk, bool] | None:
        """A change to the request that may be accepted, and whether to keep it for this model."""
        if self.status in (404, 405) and model.wire == "responses" and model.custom_address:
            return Quirk.NO_RESPONSES, True
        if self.status not in (400, 404, 413, 415, 422, 500) or self._no_credit or self._bad_key:
            return None
        if (self._overflow and self.status != 413) or self._filtered or self._no_workspace:
            return None
        another_way, said = thinking.next_way(model), re.sub(r"[\w.]-thinking", "", self._text)  # not a model's name
        if another_way and self.status == 500:  # llama.cpp's status for a template that refuses a value
            if re.search(r"reasoning.effort", self._text):
                return another_way, True
        elif another_way and _THINKING.search(said) and not _EARLIER_THINKING.search(self._text):
            return another_way, True
        if found := self._quirk_named(model, request):
            return found
        # Some servers do not say what they dislike, and no turn should fail for /think.
        return (another_way, False) if another_way and self.status in (400, 422) else None

    def _quirk_named(self, model: Model, request: Request) -> tuple[Quirk, bool] | None:
        for pattern, quirk, lasting in _WORKAROUNDS:
            # An outage that merely names a "thinking" model is no reason to drop its reasoning.
            if quirk not in model.quirks and (lasting or self.status != 500) and re.search(pattern, self._text):
                return quirk, lasting
        about_images = _IMAGE.search(self._text)
        if Quirk.NO_IMAGES in model.quirks or not (about_images or self.status in (400, 413, 415, 422)):
            return None
        messages = request.messages
        with_images = [i for i, message in enumerate(messages) if any(isinstance(p, Image) for p in message.parts)]
        if not with_images:
            return None
        if about_images and _UNSUPPORTED.search(self._text) and not re.search(r"format|media.type", self._text):
            return Quirk.NO_IMAGES, True
        # The cause may be one bad picture or too many, so the old ones are dropped before the newest.
        old = any(message.role == "assistant" for message in messages[with_images[0] :])
        drops_old = old and Quirk.NO_OLD_IMAGES not in model.quirks
        return (Quirk.NO_OLD_IMAGES if drops_old else Quirk.NO_IMAGES), False

    def explain(self, model: Model) -> ModelError:
        if self._overflow:
            return ContextOverflow(f"This conversation is too long for {model.name}. Start a new one with /new.")
        sentence = self._sentence(model)
        # Providers quote part of a key that they refuse.
        if self.detail and not self._bad_key:
            detail = self.detail.replace(model.key, "[key]") if len(model.key) > 5 else self.detail
            said = shorten(detail, 300)
            if not said.endswith(tuple(".!?…。")):
                said += "."
            sentence = Translatable("{problem} It said: {detail}", problem=sentence, detail=said)
        if self._filtered:
            return Filtered(sentence)
        if self._no_workspace:
            return NeedsWorkspace(sentence)
        if self.transient and not self._malformed_call and model.provider is not BUILT_IN:
            return Outage(sentence, self.wait)
        return ModelError(sentence)

    def _sentence(self, model: Model) -> str:
        who = translatable(model.provider.label)
        host = urlsplit(model.base_url).netloc.rpartition("@")[2]
        say = partial(Translatable, who=who, host=host, model=model.id, setting=model.key_setting, status=self.status)
        if self._bad_key:
            if not model.key:
                return say("{who} wants an API key. Set {setting}.")
            return say("{who} refused the API key. Correct {setting}.")
        if self._no_credit:
            return say("{who} has no credit left for this account. Add credit, or choose another model.")
        if self._filtered:
            return say("{who} refused the request under its content filter. Use other words, or another model.")
        if self._no_workspace:
            name = ANTHROPIC_WORKSPACE_ID.name
            cure = f"Correct {name}" if model.workspace else f"Set {name} to the id (wrkspc_…) of a workspace"
            return (
                f"{who} needs to know which workspace this key acts in. {cure}, from Settings → Workspaces in its "
                "console, or use a key that belongs to one workspace."
            )
        if self._quota_spent:
            if _NO_QUOTA.search(self._text):
                return say("{who} gives this account no quota for {model}. Turn on billing, or choose another model.")
            return say(
                "{who}'s daily quota for {model} is used up, until midnight Pacific time. "
                "Raise it in your account, or choose another model."
            )
        if self._malformed_call:
            return say("{who} wrote a tool call that cannot be read. Try other words, or another model.")
        if self.transient and self.wait > LONGEST_WAIT:
            return say("{who} asks to wait {time}.", time=duration(self.wait))
        if model.provider is BUILT_IN and self.status in (UNREACHABLE, CUT):
            return say("{who} keeps crashing, probably for lack of memory. Free some, or choose a smaller one.")
        if model.provider is BUILT_IN and self.status >= 500:
            return say("{who} gave no usable answer. Try other words, or another model.")
        if self.status >= 500:
            return say("{who} is failing or overloaded (error {status}).")
        check = translatable("MODEL_BASE_URL" if model.custom_address else "the network")
        if model.wire == "ollama":
            check = translatable("that Ollama is running there")
            if self.status == 404:
                return f'Ollama does not have {model.id}. Run "ollama pull {model.id}", or check {model.name_setting}.'
        settings = model.name_setting + (" and MODEL_BASE_URL" if model.custom_address else "")
        return {
            UNREACHABLE: say("{who} cannot be reached at {host}. If that lasts, check {check}.", check=check),
            UNTRUSTED: f"The certificate of {host} is not trusted. Check the address and this machine's clock, "
            "or name your own authority's file in SSL_CERT_FILE.",
            CUT: say("{who} broke off its answer."),
            SILENT: say("{who} stayed silent for too long. If it is only slow, raise MODEL_TIMEOUT."),
            UNREADABLE: say("What {host} sent is not a model's answer. Check {check}.", check=check),
            403: say("{who} denies access to {model}. Check {setting} and what its account may use."),
            404: say("{who} does not know the model {model}. Check {settings}.", settings=settings),
            429: say("{who} is limiting the rate of requests."),
            **dict.fromkeys((408, 409, 498), say("{who} is busy (error {status}).")),
        }.get(self.status, say("{who} refused the request (error {status}). Try /new, or another model."))


def _wait_in(text: str) -> float:
    waits = [0.0]
    for hours, minutes, seconds in _WAIT.findall(text):
        waits.append(int(hours or 0) * 3600 + int(minutes or 0) * 60 + float(seconds))
    return max(waits)


def _detail(error: Any) -> str:
    """The sentence inside an error body, however the provider has wrapped it."""
    if isinstance(error, list):
        return _detail(error[0]) if error else ""
    if isinstance(error, dict):
        return next((_detail(error[name]) for name in ("error", "message", "detail", "msg") if error.get(name)), "")
    return "" if str(error).lstrip().startswith("<") else str(error)
