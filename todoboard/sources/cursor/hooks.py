"""Translates Cursor's hook payloads into events.

Its transcript has no results, times or call ids, so here it is the transcript that yields to the hooks.
"""

from __future__ import annotations

import json
from contextlib import suppress

from todoboard.events import feeds
from todoboard.sources.cursor import TRANSCRIPT_TOOLS
from todoboard.sources.hooks.report import Report, mapping, output_text, text
from todoboard.sources.hooks.stamps import digest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any

    Payload = dict[str, Any]

_FAILED = "Command failed with exit code "
_LONGEST_CALL_MILLISECONDS = 24 * 3600 * 1000


def translate(payload: Payload, report: Report, environment: Mapping[str, str]) -> None:
    """Add the events of one hook payload to `report`."""
    report.session = text(payload.get("conversation_id"))
    report.transcript = text(payload.get("transcript_path"))
    report.folder = _workspace(payload.get("workspace_roots"))
    report.turn = payload.get("generation_id")
    if handle := EVENTS.get(str(payload.get("hook_event_name"))):
        report.describe(model=_model(payload))
        handle(payload, report)


def _workspace(roots: object) -> str | None:
    root = text(roots[0]) if isinstance(roots, list) and roots else None
    return root[1:] if root and root[0] == "/" and root[2:4] == ":/" else root  # As in "/d:/shop", on Windows.


def _model(payload: Payload) -> str | None:
    return None if payload.get("model") == "default" else text(payload.get("model"))


def _say(report: Report, role: str, words: str, **fields: Any) -> None:
    """Add a message that, unlike other agents', does not yield to the transcript."""
    report.message(role, words, **fields)
    del report.events[-1]["yields_to"]


def _prompt(payload: Payload, report: Report) -> None:
    if prompt := text(payload.get("prompt")):
        _say(report, "user", prompt)
    report.state("working")


def _response(payload: Payload, report: Report) -> None:
    if words := text(payload.get("text")):
        _say(report, "assistant", words)


def _after_tool(payload: Payload, report: Report) -> None:
    tool, arguments = payload.get("tool_name"), payload.get("tool_input")
    if not (own_id := text(payload.get("tool_use_id"))):
        raise ValueError("the call has no tool_use_id")
    call_id = digest(own_id)  # Cursor's own may be long, and hold a line break.
    result = _failure(payload) if payload["hook_event_name"] == "postToolUseFailure" else _success(payload)
    # An edit is a Read and then a Write under one id. A Read's content is never reported, so it is sent as withheld,
    # which ranks it below the Write when the two are merged. For a new file it fails, though nothing went wrong.
    is_read = tool == "Read"
    if is_read and (not result.get("is_error") or result["output"].startswith("File not found")):
        result = {"output": ""}
    common: dict[str, Any] = {
        "withheld": is_read or None,
        "yields_to": feeds.TRANSCRIPT if tool in TRANSCRIPT_TOOLS else None,
    }
    ended = report.clock
    if isinstance(duration := payload.get("duration"), int | float) and 0 < duration < _LONGEST_CALL_MILLISECONDS:
        report.clock -= int(duration * 1000)
    report.call(call_id, tool, arguments, **common)
    report.clock = max(report.clock, ended)
    report.result(call_id, account="read" if is_read else "result", **result, **common)


def _success(payload: Payload) -> dict[str, Any]:
    told = payload.get("tool_output")
    if payload.get("tool_name") == "Shell":
        with suppress(TypeError, ValueError):
            if fields := mapping(json.loads(told) if isinstance(told, str) else told):
                code = fields.get("exitCode")
                output = "\n".join(filter(None, (text(fields.get(name)) for name in ("output", "stdout", "stderr"))))
                return {"output": output, "exit_code": code if type(code) is int else None}
    return {"output": output_text(told)}


def _failure(payload: Payload) -> dict[str, Any]:
    """A command's exit code is stated only if it printed no error."""
    error = output_text(payload.get("error_message"))
    code = error.removeprefix(_FAILED) if error.startswith(_FAILED) else ""
    if payload.get("is_interrupt"):
        error = f"Interrupted by user\n{error}"
    elif payload.get("failure_type") == "timeout":
        error = f"Command timed out\n{error}"
    elif payload.get("failure_type") == "permission_denied":
        error = f"Tool call denied\n{error}"
    return {"output": error, "is_error": True, "exit_code": int(code) if code.isdecimal() and len(code) < 10 else None}


def _stop(payload: Payload, report: Report) -> None:
    """`afterAgentResponse` repeats the turn's tokens."""
    prompt, output, read, written = (
        count if type(count := payload.get(f"{kind}_tokens")) is int and count > 0 else 0
        for kind in ("input", "output", "cache_read", "cache_write")
    )
    if prompt or output:
        counts = {
            "input": max(prompt - read - written, 0),
            "output": output,
            "cache_read": read,
            "cache_write": written,
        }
        report.turn = report.turn, payload.get("loop_count"), prompt, output
        _say(report, "assistant", "", usage={"model": _model(payload), **counts})
    failed = payload.get("status") == "error"
    report.state("idle", reason="The turn ended with an error." if failed else None, failed=failed or None)


# The hooks before a call are left out: they are gates, and Cursor blocks the call if it dislikes their answer.
EVENTS: dict[str, Callable[[Payload, Report], None]] = {
    "sessionStart": lambda _, report: report.state("idle", background=[]),
    "beforeSubmitPrompt": _prompt,
    "postToolUse": _after_tool,
    "postToolUseFailure": _after_tool,
    "afterAgentResponse": _response,
    "preCompact": lambda _, report: report.marker("compaction", report.clock),
    "stop": _stop,
    "sessionEnd": lambda _, report: report.state("ended"),
}
