"""Translates the payloads of our opencode plugin (`client/connect/opencode.js`) into events.

A payload is `{"cwd", "events"}`. Each event is opencode's own `{type, properties}`, with what only the plugin can
know: `time`, the `root` session, and for a part its message's `role` and `model` and its call's `occurrence`.
"""

from __future__ import annotations

from todoboard.sources.base.notes import REWOUND
from todoboard.sources.hooks.report import Report, mapping, mappings, output_text, text
from todoboard.sources.hooks.waits import describe_questions
from todoboard.sources.opencode.fields import ABORTED, BULKY_METADATA, UNNAMED_PARENT, as_typed, title_of, undone_from

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any

    Payload = dict[str, Any]


def translate(payload: Payload, report: Report, environment: Mapping[str, str]) -> None:
    """Add the events of one payload to `report`."""
    report.folder = text(payload.get("cwd"))
    for event in mappings(payload.get("events")):
        properties = mapping(event.get("properties"))
        own_id = text(properties.get("sessionID"))
        if own_id and (handle := _EVENTS.get(str(event.get("type")))):
            report.session = text(event.get("root")) or own_id
            report.agent = None if own_id == report.session else own_id
            report.turn = None
            report.set_clock(event.get("time"))
            handle(event | properties, report)


def _session(event: Payload, report: Report) -> None:
    info = mapping(event.get("info"))
    report.describe(title=title_of(info), model=text(mapping(info.get("model")).get("id")))
    if undone := undone_from(info):
        report.turn = undone
        report.message("system", REWOUND)


def _part(event: Payload, report: Report) -> None:
    part = mapping(event.get("part"))
    report.turn = part.get("id")
    if part.get("type") == "text":
        report.set_clock(mapping(part.get("time")).get("start"))
        role = "system" if part.get("synthetic") else text(event.get("role")) or "assistant"
        words = text(part.get("text")) or ""
        report.message(role, as_typed(words) if role == "user" else words)
    elif part.get("type") == "step-finish":
        report.message("assistant", "", usage=_usage(mapping(part.get("tokens")), text(event.get("model"))))
    elif part.get("type") == "tool" and (call_id := _call_id(part, event)):
        _call(call_id, part, report)


def _call_id(part: Payload, event: Payload) -> str | None:
    call_id, occurrence = text(part.get("callID")), event.get("occurrence", 1)
    return f"{call_id}:{occurrence}" if call_id and occurrence != 1 else call_id


def _call(call_id: str, part: Payload, report: Report) -> None:
    state = mapping(part.get("state"))
    if state.get("status") == "pending":  # Its input is still being written.
        return
    times, metadata = mapping(state.get("time")), mapping(state.get("metadata"))
    report.set_clock(times.get("start"))
    report.call(call_id, part.get("tool"), state.get("input"))
    if state.get("status") in ("completed", "error"):
        report.set_clock(times.get("end"))
        report.result(
            call_id,
            output_text(state.get("error") or state.get("output")),
            is_error=state["status"] == "error" or part.get("tool") == "invalid",
            exit_code=metadata["exit"] if type(metadata.get("exit")) is int else None,
            data={name: value for name, value in metadata.items() if name not in BULKY_METADATA} or None,
        )
    if part.get("tool") == "task" and (child := text(metadata.get("sessionId"))):
        report.agent = child
        report.describe(parent_call_id=call_id)


def _usage(tokens: Payload, model: str | None) -> Payload:
    cache = mapping(tokens.get("cache"))
    counts = {
        "input": _count(tokens.get("input")),
        "output": _count(tokens.get("output")),
        "cache_read": _count(cache.get("read")),
        "cache_write": _count(cache.get("write")),
    }
    if tokens.get("total") != sum(counts.values()):  # Versions differ on whether `output` includes the reasoning.
        counts["output"] += _count(tokens.get("reasoning"))
    return {"model": model, **counts}


def _count(value: object) -> int:
    return max(value, 0) if isinstance(value, int) else 0


def _permission(event: Payload, report: Report) -> None:
    permission, patterns = event.get("permission"), event.get("patterns")
    targets = "; ".join(map(str, patterns)) if isinstance(patterns, list) else ""
    command = text(mapping(event.get("metadata")).get("command"))
    _wait(event, report, "permission", command or (targets if permission == "bash" else f"{permission} {targets}"))


def _question(event: Payload, report: Report) -> None:
    kind = "plan" if event.get("asked_by") == "plan_exit" else "question"
    _wait(event, report, kind, text(event.get("plan")) or describe_questions(event.get("questions")))


def _wait(event: Payload, report: Report, kind: str, reason: str) -> None:
    call_id = _call_id(mapping(event.get("tool")), event)
    report.state("waiting", kind, reason, call_id=call_id, wait_id=text(event.get("id")))


def _error(event: Payload, report: Report) -> None:
    error = mapping(event.get("error"))
    report.turn = event.get("id")
    words = text(mapping(error.get("data")).get("message")) or text(error.get("name"))
    report.message("system", words)
    if not report.agent and error.get("name") != ABORTED:
        report.state("idle", reason=words, failed=True)


def _answered(event: Payload, report: Report) -> None:
    report.state("working", wait_id=text(event.get("requestID")))


_EVENTS: dict[str, Callable[[Payload, Report], None]] = {
    "session.created": _session,
    "session.updated": _session,
    "session.compacted": lambda event, report: report.marker("compaction", event.get("id") or report.clock),
    "session.error": _error,
    "session.idle": lambda _, report: report.state("ended" if report.agent else "idle"),
    "message.part.updated": _part,
    "permission.asked": _permission,
    "permission.replied": _answered,
    "question.asked": _question,
    "question.replied": _answered,
    "question.rejected": _answered,
    "todoboard.fork": lambda _, report: report.describe(forked_from=UNNAMED_PARENT),
    "todoboard.exit": lambda _, report: report.state("ended"),
}
