"""One loopback server for all four wire formats. It refuses what the real services refuse."""

import asyncio
import base64
import json
import math
import re
from dataclasses import dataclass, field

from aiohttp import web

from tests.models import thinking_rules

KEY = "sk-right-0123456789"
THOUGHT, SIGNATURE = "Let me see.", "c2lnbmVk"
NO_WORKSPACE = "is required when authenticating with an identity-linked API key; send the id of the workspace."


@dataclass
class Say:
    """A response that the server renders in the wire format it was asked in."""

    text: str = "ok"
    calls: list = field(default_factory=list)  # (id, name, arguments)
    thinks: bool = False
    too_long: bool = False
    streams: bool = True
    cut: bool = False  # the connection drops before the last events
    error: dict | None = None  # sent in place of the last events


@dataclass
class Raw:
    body: object  # None hangs up
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0


@dataclass
class Drip:
    """A response that sends these bytes every 50 ms: `times` times and then `end`, or else for ever."""

    piece: bytes
    kind: str = "text/event-stream"
    times: float = math.inf
    end: bytes = b""


class Refusal(Exception):
    pass


def require(condition, complaint):
    if not condition:
        raise Refusal(complaint)


def sse(*events):
    """Events as servers send them, with U+2028 unescaped."""
    lines = (event if isinstance(event, str) else json.dumps(event, ensure_ascii=False) for event in events)
    return "".join(f"data: {line}\r\n\r\n" for line in lines).encode(errors="backslashreplace")


def pieces(text):
    return [text[start : start + 3] for start in range(0, len(text), 3)]


class Server:
    def __init__(self):
        self.script = []  # then Say() for ever; a function gets the request's body
        self.bodies, self.headers, self.paths, self.refused = [], [], [], []
        self.connections = set()
        self.missing = set()
        self.workspace = None  # set when the key belongs to no workspace, so that each request must name this one
        self.app = web.Application(client_max_size=64 * 2**20)
        self.app.router.add_route("*", "/{path:.*}", self._handle)

    @property
    def last(self):
        return json.loads(self.bodies[-1])

    async def _handle(self, http):
        self.paths.append(http.path)
        self.headers.append(http.headers)
        self.connections.add(http.transport.get_extra_info("peername"))
        if http.path == "/api/tags":
            return web.json_response({"models": [{"name": "qwen3:8b"}, {"name": "nomic-embed-text:latest"}]})
        if http.path == "/api/show":
            blind = (await http.json())["model"] == "blind"
            return web.json_response({"capabilities": ["completion"] if blind else ["completion", "vision"]})
        if http.path == "/v1/models" and http.path not in self.missing:
            return web.json_response({"data": [{"id": "small"}, {"id": "large"}, {"id": "whisper-1"}]})
        if http.path not in WIRES or http.path in self.missing:
            return web.Response(status=404, text="<html>Not found</html>", content_type="text/html")
        wire = WIRES[http.path]
        self.bodies.append(await http.read())
        if wire.key(http.headers) != KEY:
            error = {"message": f"Incorrect API key provided: {wire.key(http.headers)}"}
            return web.json_response({"error": error}, status=401)
        if wire is Anthropic and (named := http.headers.get("anthropic-workspace-id")) != self.workspace:
            problem = "header must be a valid workspace ID." if named is not None else NO_WORKSPACE
            error = {"type": "invalid_request_error", "message": f"anthropic-workspace-id {problem}"}
            return web.json_response(Anthropic.error(error), status=400)
        try:
            require(http.content_type == "application/json", "not JSON")
            wire.check(self.last)
        except Refusal as refusal:
            self.refused.append(str(refusal))
            return web.json_response({"error": {"message": str(refusal)}}, status=400)
        if complaint := thinking_rules.complaint(self.last):  # no fault of the client's, which cannot know every model
            return web.json_response({"error": {"message": complaint}}, status=400)
        step = self.script.pop(0) if self.script else Say()
        step = step(self.bodies[-1].decode()) if callable(step) else step
        if isinstance(step, Say):
            return await _send(http, wire, step) if step.streams else web.json_response(wire.whole(step))
        if isinstance(step, Drip):
            return await _drip(http, step)
        await asyncio.sleep(step.delay)
        if step.body is None:
            http.transport.close()
        if isinstance(step.body, bytes):
            headers = {"Content-Type": "text/event-stream"} | step.headers
            return web.Response(body=step.body, status=step.status, headers=headers)
        return web.json_response(step.body, status=step.status, headers=step.headers)


async def _drip(http, drip):
    response, sent = web.StreamResponse(headers={"Content-Type": drip.kind}), 0
    await response.prepare(http)
    while (sent := sent + 1) <= drip.times:
        await response.write(drip.piece)
        await asyncio.sleep(0.05)
    await response.write(drip.end)
    return response


async def _send(http, wire, say):
    start, end = wire.stream(say)
    events = start + ([wire.error(say.error)] if say.error else [] if say.cut else end)
    lines = wire is Ollama
    data = "".join(json.dumps(e, ensure_ascii=False) + "\n" for e in events).encode() if lines else sse(*events)
    response = web.StreamResponse(headers={"Content-Type": "application/x-ndjson" if lines else "text/event-stream"})
    await response.prepare(http)
    for at in range(0, len(data), 61):  # splits lines and characters
        await response.write(data[at : at + 61])
    if say.cut:
        http.transport.close()
    return response


class Pairing:
    """Every call is answered once, before anything else is said."""

    def __init__(self):
        self.seen, self.waiting = set(), set()

    def call(self, call_id, name, arguments):
        require(re.fullmatch(r"[\w-]{1,40}", call_id, re.ASCII) and call_id not in self.seen, f"bad id {call_id}")
        require(re.fullmatch(r"[\w-]{1,64}", name, re.ASCII), f"bad name {name}")
        require(isinstance(arguments, dict), "arguments must be an object")
        self.seen.add(call_id)
        self.waiting.add(call_id)

    def result(self, call_id, content):
        require(call_id in self.waiting and isinstance(content, str), "a result answers no call")
        self.waiting.remove(call_id)

    def settled(self):
        require(not self.waiting, "a call has no result")


def _loads(text):
    try:
        return json.loads(text, parse_constant=lambda name: require(False, name))
    except ValueError:
        return None


def _data_url(url):
    require(base64.b64decode(url.removeprefix("data:image/png;base64,"), validate=True), "empty picture")


class Chat:
    @staticmethod
    def key(headers):
        return headers.get("Authorization", "").removeprefix("Bearer ")

    @staticmethod
    def error(error):
        return {"error": error}

    @staticmethod
    def check(body, arguments=_loads):
        pairing, previous = Pairing(), "assistant"
        require(body.get("tools") != [], "tools may not be empty")
        for message in body["messages"]:
            role, content = message["role"], message["content"]
            if role == "tool":
                pairing.result(message["tool_call_id"], content)
            elif role != "system":
                pairing.settled()
                require(role != previous, "two messages in a row from one side")
                require(content or message.get("tool_calls") or message.get("images"), "empty message")
                for call in message.get("tool_calls", ()):
                    pairing.call(call["id"], call["function"]["name"], arguments(call["function"]["arguments"]))
                for part in content if isinstance(content, list) else ():
                    part.get("text") or part.get("thinking") or _data_url(part["image_url"]["url"])
            previous = previous if role == "system" else role
        require(previous != "assistant", "nothing to answer")

    @staticmethod
    def whole(say):
        calls = [{"id": i, "type": "function", "function": {"name": n, "arguments": a}} for i, n, a in say.calls]
        message = {"content": say.text, "tool_calls": calls, "reasoning_content": THOUGHT if say.thinks else None}
        usage = {"prompt_tokens": 100, "completion_tokens": 7, "prompt_tokens_details": {"cached_tokens": 60}}
        return {
            "choices": [{"message": message, "finish_reason": "length" if say.too_long else "stop"}],
            "usage": usage,
        }

    @staticmethod
    def stream(say):
        deltas = [{"reasoning_content": piece} for piece in pieces(THOUGHT if say.thinks else "")]
        deltas += [{"content": piece} for piece in pieces(say.text)]
        for index, (call_id, name, _) in enumerate(say.calls):
            deltas.append({"tool_calls": [{"index": index, "id": call_id, "function": {"name": name}}]})
        for index, (_, _, arguments) in enumerate(say.calls):
            deltas += [{"tool_calls": [{"index": index, "function": {"arguments": p}}]} for p in pieces(arguments)]
        last = {"choices": [{"delta": {}, "finish_reason": "length" if say.too_long else "stop"}]}
        end = [last, {"choices": [], "usage": Chat.whole(say)["usage"]}, "[DONE]"]
        return [{"choices": [{"delta": delta}]} for delta in deltas], end


class Ollama(Chat):
    @staticmethod
    def error(error):
        return {"error": error["message"]}

    @staticmethod
    def check(body):
        require(body["truncate"] is False and body["options"]["num_ctx"], "old messages would be dropped silently")
        for message in body["messages"]:
            require(isinstance(message["content"], str), "content must be a string")
            require(all(base64.b64decode(image, validate=True) for image in message.get("images", ())), "bad picture")
        Chat.check(body, arguments=lambda value: value)

    @staticmethod
    def whole(say):
        calls = [{"function": {"name": name, "arguments": json.loads(arguments)}} for _, name, arguments in say.calls]
        message = {"content": say.text, "tool_calls": calls, "thinking": THOUGHT if say.thinks else ""}
        counts = {"prompt_eval_count": 100, "prompt_eval_cached_count": 60, "eval_count": 7}
        return {"message": message, "done": True, "done_reason": "length" if say.too_long else "stop", **counts}

    @staticmethod
    def stream(say):
        whole = Ollama.whole(say)
        messages = [{name: piece} for name in ("thinking", "content") for piece in pieces(whole["message"][name])]
        messages += [{"tool_calls": [call]} for call in whole["message"]["tool_calls"]]
        return [{"message": message, "done": False} for message in messages], [whole | {"message": {"content": ""}}]


class Anthropic:
    @staticmethod
    def key(headers):
        return headers.get("x-api-key") if headers.get("anthropic-version") else None

    @staticmethod
    def error(error):
        return {"type": "error", "error": error}

    @staticmethod
    def check(body):
        require(body["max_tokens"] > 0 and all(tool["input_schema"] for tool in body.get("tools", ())), "bad head")
        require(json.dumps(body).count('"cache_control"') <= 4, "too many breakpoints")
        messages, pairing = body["messages"], Pairing()
        require([m["role"] for m in messages] == ["user", "assistant"] * (len(messages) // 2) + ["user"], "bad order")
        for message in messages:
            require(message["content"] and message["content"][-1]["type"] != "thinking", "empty message")
            for block in message["content"]:
                match block["type"]:
                    case "tool_result":
                        pairing.result(block["tool_use_id"], block["content"])
                    case "tool_use":
                        pairing.call(block["id"], block["name"], block["input"])
                    case "thinking":
                        require(block == Anthropic.whole(Say(thinks=True))["content"][0], "an altered block")
                    case "text":
                        pairing.settled()
                        require(block["text"].strip(), "blank text")
                    case _:
                        pairing.settled()
                        require(base64.b64decode(block["source"]["data"]) and block["source"]["media_type"], "picture")
        pairing.settled()

    @staticmethod
    def whole(say):
        content = [{"type": "thinking", "thinking": THOUGHT, "signature": SIGNATURE}] if say.thinks else []
        content += [{"type": "text", "text": say.text}] if say.text else []
        content += [{"type": "tool_use", "id": i, "name": n, "input": _loads(a)} for i, n, a in say.calls]
        usage = {
            "input_tokens": 10,
            "cache_read_input_tokens": 60,
            "cache_creation_input_tokens": 30,
            "output_tokens": 7,
        }
        reason = "max_tokens" if say.too_long else "end_turn"
        return {"type": "message", "content": content, "usage": usage, "stop_reason": reason}

    @staticmethod
    def stream(say):
        whole, arguments = Anthropic.whole(say), iter(call[2] for call in say.calls)
        events = [
            {"type": "message_start", "message": {"usage": whole["usage"] | {"output_tokens": 1}}},
            {"type": "ping"},
        ]
        for index, block in enumerate(whole["content"]):
            names = [name for name in ("thinking", "signature", "text") if name in block]
            deltas = [{"type": f"{name}_delta", name: piece} for name in names for piece in pieces(block[name])]
            empty = block | dict.fromkeys(names, "")
            if block["type"] == "tool_use":
                deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in pieces(next(arguments))]
                empty["input"] = {}
            events.append({"type": "content_block_start", "index": index, "content_block": empty})
            events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
            events.append({"type": "content_block_stop", "index": index})
        last = {"type": "message_delta", "delta": {"stop_reason": whole["stop_reason"]}, "usage": {"output_tokens": 7}}
        return events, [last, {"type": "message_stop"}]


class Responses(Chat):
    @staticmethod
    def error(error):
        return {"type": "response.failed", "response": {"status": "failed", "error": error}}

    @staticmethod
    def check(body):
        require(body["store"] is False and all(t["strict"] is False for t in body.get("tools", ())), "bad head")
        pairing = Pairing()
        for item, following in zip(body["input"], [*body["input"][1:], {}], strict=True):
            match item.get("type"):
                case "function_call":
                    pairing.call(item["call_id"], item["name"], _loads(item["arguments"]))
                case "function_call_output":
                    pairing.result(item["call_id"], item["output"])
                case "reasoning":
                    require(item["encrypted_content"] == SIGNATURE and "summary" in item, "an altered item")
                    require(following.get("role") == "assistant" or "arguments" in following, "no following item")
                case _:
                    pairing.settled()
                    for part in item["content"] if item["role"] == "user" else ():
                        part["text"] if part["type"] == "input_text" else _data_url(part["image_url"])
        pairing.settled()

    @staticmethod
    def whole(say):
        output = [{"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": SIGNATURE}] * say.thinks
        output += [{"type": "message", "content": [{"type": "output_text", "text": say.text}]}] * bool(say.text)
        output += [{"type": "function_call", "call_id": i, "name": n, "arguments": a} for i, n, a in say.calls]
        usage = {"input_tokens": 100, "output_tokens": 7, "input_tokens_details": {"cached_tokens": 60}}
        details = {"reason": "max_output_tokens"} if say.too_long else None
        return {"output": output, "usage": usage, "error": None, "incomplete_details": details}

    @staticmethod
    def stream(say):
        whole = Responses.whole(say)
        events = [{"type": "response.output_text.delta", "output_index": 1, "delta": p} for p in pieces(say.text)]
        events += [{"type": "response.output_item.done", "item": item} for item in whole["output"]]
        return events, [{"type": "response.incomplete" if say.too_long else "response.completed", "response": whole}]


WIRES = {"/v1/chat/completions": Chat, "/v1/responses": Responses, "/v1/messages": Anthropic, "/api/chat": Ollama}
