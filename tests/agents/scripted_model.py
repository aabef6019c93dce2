"""A model on loopback that gives scripted replies, in each provider's streaming format."""

import json
import threading
import uuid
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any


@dataclass
class Reply:
    text: str = ""
    tool: str | None = None
    arguments: Any = None
    id: str = field(default_factory=lambda: uuid.uuid4().hex[:20])
    beside: tuple["Reply", ...] = ()
    """Further calls in the same reply. Only Anthropic's format and the Responses format send them."""

    @property
    def calls(self):
        return [self, *self.beside] if self.tool else []


def call(tool, arguments, text=""):
    return Reply(text, tool, arguments)


def together(first, *others):
    return replace(first, beside=others)


def _anthropic(reply):
    usage = {"input_tokens": 100, "output_tokens": 10}
    message = {"id": f"msg_{reply.id}", "type": "message", "role": "assistant", "model": "scripted", "content": []}
    blocks = [({"type": "text", "text": ""}, {"type": "text_delta", "text": reply.text})] if reply.text else []
    for each in reply.calls:
        start = {"type": "tool_use", "id": f"toolu_{each.id}", "name": each.tool, "input": {}}
        blocks.append((start, {"type": "input_json_delta", "partial_json": json.dumps(each.arguments)}))
    yield {"type": "message_start", "message": {**message, "usage": usage}}
    for index, (start, delta) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": {"stop_reason": "tool_use" if reply.tool else "end_turn"}, "usage": usage}
    yield {"type": "message_stop"}


def _responses(reply):
    yield {"type": "response.created", "response": {"id": reply.id}}
    if reply.text:
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": reply.text}]}
        yield {"type": "response.output_item.done", "item": item}
    for each in reply.calls:
        item = {"type": "function_call", "arguments": json.dumps(each.arguments)}
        if isinstance(each.arguments, str):
            item = {"type": "custom_tool_call", "input": each.arguments}
        yield {"type": "response.output_item.done", "item": {**item, "call_id": f"call_{each.id}", "name": each.tool}}
    usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
    yield {"type": "response.completed", "response": {"id": reply.id, "usage": usage}}


def _chat_completions(reply):
    delta = {"role": "assistant", "content": reply.text}
    if reply.tool:
        function = {"name": reply.tool, "arguments": json.dumps(reply.arguments)}
        delta["tool_calls"] = [{"index": 0, "id": f"call_{reply.id}", "type": "function", "function": function}]
    yield {"id": reply.id, "choices": [{"index": 0, "delta": delta}]}
    last = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if reply.tool else "stop"}
    yield {"id": reply.id, "choices": [last], "usage": {"prompt_tokens": 100, "completion_tokens": 10}}


def _gemini(reply):
    parts = [{"text": reply.text}] if reply.text else []
    if reply.tool:
        parts.append({"functionCall": {"name": reply.tool, "args": reply.arguments}})
    usage = {"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110}
    yield {
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
        "usageMetadata": usage,
    }


_FORMATS = {
    "/v1/messages": _anthropic,
    "/v1/responses": _responses,
    "/v1/chat/completions": _chat_completions,
    ":streamGenerateContent": _gemini,
}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = self.rfile.read(int(self.headers["Content-Length"])).decode()
        stream = next((form for path, form in _FORMATS.items() if self.path.split("?")[0].endswith(path)), None)
        if stream is None:
            self.send_error(404)
            return
        reply = self.server.reply_to(request)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in stream(reply):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *arguments):
        pass


class ScriptedModel(ThreadingHTTPServer):
    """`script` holds replies, and functions of the request that run first: one that returns a reply gives it."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script = []
        self.failures = []
        self.requests = []

    def reply_to(self, request):
        has_tools = json.loads(request).get("tools") or "update_plan" in request
        is_aside = not has_tools or "Generate a concise, single-line task title" in request
        if not is_aside:
            self.requests.append(request)
        while self.script and not is_aside:
            step = self.script.pop(0)
            try:
                if isinstance(reply := step(request) if callable(step) else step, Reply):
                    return reply
            except AssertionError as failure:
                self.failures.append(failure)
        return Reply("Scripted")


@contextmanager
def scripted_model():
    with ScriptedModel() as model:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        try:
            yield model
        finally:
            model.shutdown()
