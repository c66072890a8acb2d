"""What real models accept about thinking, from their makers' SDKs and references. Other names accept anything."""

EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
GRADED = ("low", "medium", "high")
SWITCH = ("enabled", "disabled")
_CLAUDE_EFFORTS = {"output_config.effort": (*GRADED, "xhigh", "max")}
ACCEPTS = {
    "claude-sonnet-5-5": {"thinking.type": ("adaptive", "between_tools")} | _CLAUDE_EFFORTS,
    "claude-opus-5-5": {"thinking.type": ("adaptive",)} | _CLAUDE_EFFORTS,
    "claude-opus-4-8": {"thinking.type": ("adaptive", "disabled")} | _CLAUDE_EFFORTS,
    "claude-haiku-4-5": {"thinking.type": SWITCH},
    "MiniMax-M3": {"thinking.type": ("adaptive", "disabled")},
    "gpt-5.6-terra": {"reasoning.effort": ("none", *GRADED, "xhigh", "max")},
    "gpt-5.2": {"reasoning.effort": ("none", *GRADED, "xhigh")},
    "gpt-5": {"reasoning.effort": ("minimal", *GRADED)},
    "o3": {"reasoning.effort": GRADED},
    "gpt-4.1": {},
    "gemini-2.5-flash": {"reasoning_effort": ("none", "minimal", *GRADED)},
    "gemini-flash-latest": {"reasoning_effort": ("minimal", *GRADED)},
    "deepseek-flash": {"thinking.type": SWITCH, "reasoning_effort": (*GRADED, "max")},
    "anthropic/claude-sonnet-5.5": {"reasoning.effort": EFFORTS[1:]},
    "grok-4.6": {"reasoning_effort": GRADED},
    "kimi-k2.6": {"thinking.type": SWITCH},
    "qwen3.7-plus": {"enable_thinking": (True, False)},
    "glm-5.3": {"thinking.type": ("enabled",), "reasoning_effort": ("low", "high", "max")},
    "openai/gpt-oss-120b": {"reasoning_effort": GRADED},
    "llama-3.3-70b-versatile": {},
    "mistral-medium-latest": {"reasoning_effort": ("none", "high")},
    "qwen3:8b": {"think": (True, False, *GRADED, "max")},
    "llama3.2": {"think": (False,)},
    "vllm-model": {"reasoning_effort": EFFORTS, "chat_template_kwargs.enable_thinking": (True, False)},
    "gateway-model": {"reasoning_effort": ("none", *GRADED)},
}
_FIELDS = {field for accepted in ACCEPTS.values() for field in accepted}


def asked(body):
    """What a request says of thinking, by dotted names."""
    nested = {f"{name}.{key}": inner[key] for name, inner in body.items() if isinstance(inner, dict) for key in inner}
    return {field: value for field, value in (body | nested).items() if field in _FIELDS}


def complaint(body):
    """Why the model would refuse the request, or None."""
    for field, value in asked(body).items():
        if body["model"] in ACCEPTS and value not in ACCEPTS[body["model"]].get(field, ()):
            return f"Unsupported value: '{field}' does not support {value!r} with this model."
    if "max_tokens" in body and (thinking := body.get("thinking")):
        if "block_binding" in thinking and thinking["type"] not in ("adaptive", "enabled"):
            return f"thinking.{thinking['type']}.block_binding: Extra inputs are not permitted"
        if thinking["type"] == "enabled":
            return _budget_complaint(body, thinking.get("budget_tokens", 0))
    return None


def _budget_complaint(body, budget):
    if not 1024 <= budget < body["max_tokens"]:
        return "`max_tokens` must be greater than `thinking.budget_tokens`."
    kinds = [message["content"][0]["type"] for message in body["messages"]]
    start = max(place for place in range(0, len(kinds), 2) if kinds[place] != "tool_result")
    if kinds[start + 1 : start + 2] not in ([], ["thinking"]):
        return (
            f"messages.{start + 1}.content.0.type: Expected `thinking` or `redacted_thinking`, but found "
            f"`{kinds[start + 1]}`. When `thinking` is enabled, a final `assistant` message must start with one."
        )
    return None
