"""Translates the payloads of our Pi extension (`client/connect/pi.js`) into events.

A payload is `{"session_id", "transcript_path", "cwd", "event"}`, where `event` is Pi's own. The extension adds what
only it can know: the `args` of a call that ends, and the `call` that is running when a dialog opens.
"""

from __future__ import annotations

from todoboard.sources.hooks.report import Report, mapping, text
from todoboard.sources.hooks.waits import describe_request
from todoboard.sources.pi import messages

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any

    Event = dict[str, Any]


def translate(payload: dict[str, Any], report: Report, environment: Mapping[str, str]) -> None:
    """Add the events of one payload to `report`."""
    report.read_envelope(payload)
    event = mapping(payload.get("event"))
    if handle := EVENTS.get(str(event.get("type"))):
        handle(event, report)


def _session_start(event: Event, report: Report) -> None:
    report.describe()
    if event.get("reason") != "reload":
        report.state("idle", background=[])


def _shutdown(event: Event, report: Report) -> None:
    if event.get("reason") != "reload":
        report.state("ended")


def _message(event: Event, report: Report) -> None:
    message = mapping(event.get("message"))
    report.turn = message.get("timestamp")
    if message.get("role") == "user":
        report.describe()
        report.message("user", messages.words_of(message))
    elif message.get("role") == "assistant":
        report.message("assistant", messages.words_of(message), usage=messages.usage_of(message))


def _call(event: Event, report: Report) -> None:
    report.call(_call_id(event), event.get("toolName"), event.get("args"))


def _result(event: Event, report: Report) -> None:
    if "args" in event:  # Without its call, a result could not be known for the plan's under --no-content.
        _call(event, report)
    fields = messages.result_fields(event.get("toolName"), mapping(event.get("result")), event.get("isError") is True)
    report.result(_call_id(event), **fields)


def _call_id(event: Event) -> str:
    if not (call_id := text(event.get("toolCallId"))):
        raise ValueError("the call has no toolCallId")
    return call_id


def _dialog(event: Event, report: Report) -> None:
    call = mapping(event.get("call"))
    tool, title = text(call.get("toolName")), text(event.get("title"))
    if question := messages.question_in(tool, call.get("args")):
        report.state("waiting", "question", question, call_id=call.get("toolCallId"))
    elif tool and event.get("kind") in ("confirm", "select"):
        reason = "\n".join(filter(None, (title, describe_request(tool, call.get("args")))))
        kind = "permission" if event["kind"] == "confirm" else "question"
        report.state("waiting", kind, reason, call_id=call.get("toolCallId"))
    else:
        report.state("waiting", "question", title or "An extension has opened a dialog.")


def _turn_over(event: Event, report: Report) -> None:
    error = messages.error_of(mapping(event.get("last_message")))
    report.state("idle", reason=error, failed=bool(error) or None)


EVENTS: dict[str, Callable[[Event, Report], None]] = {
    "session_start": _session_start,
    "agent_start": lambda _, report: report.state("working"),
    "message_end": _message,
    "tool_execution_start": _call,
    "tool_execution_end": _result,
    "ui_prompt_start": _dialog,
    "ui_prompt_end": lambda _, report: report.state("working"),
    "agent_end": _turn_over,
    "session_shutdown": _shutdown,
}
