"""Codex's hooks. They carry no exit codes and no error flags: the rollout file adds those."""

from __future__ import annotations

from todoboard.sources.hooks.report import Report, mapping, output_text, text
from todoboard.sources.hooks.waits import asks_a_person, wait_for

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any

    Payload = dict[str, Any]


def translate(payload: Payload, report: Report, environment: Mapping[str, str]) -> None:
    report.read_envelope(payload)
    report.turn = payload.get("turn_id")
    if handle := EVENTS.get(str(payload.get("hook_event_name"))):
        report.describe(model=text(payload.get("model")))
        handle(payload, report)


def _session_start(payload: Payload, report: Report) -> None:
    if payload.get("source") != "compact":
        report.state("idle")


def _prompt(payload: Payload, report: Report) -> None:
    report.message("user", payload.get("prompt"))
    report.state("working")


def _before_tool(payload: Payload, report: Report) -> None:
    _call(payload, report)
    if asks_a_person(payload.get("tool_name")):
        _permission_request(payload, report)


def _after_tool(payload: Payload, report: Report) -> None:
    response = payload.get("tool_response")
    report.result(_call(payload, report), output_text(response), is_error=mapping(response).get("isError") is True)


def _call(payload: Payload, report: Report) -> str:
    if not (call_id := text(payload.get("tool_use_id"))):
        raise ValueError("the call has no tool_use_id")
    report.call(call_id, payload.get("tool_name"), payload.get("tool_input"))
    return call_id


def _permission_request(payload: Payload, report: Report) -> None:
    report.state("waiting", *wait_for(payload.get("tool_name"), payload.get("tool_input")))


def _stop(payload: Payload, report: Report) -> None:
    report.message("assistant", payload.get("last_assistant_message"))
    report.state("ended" if report.agent else "idle")


EVENTS: dict[str, Callable[[Payload, Report], None]] = {
    "SessionStart": _session_start,
    "UserPromptSubmit": _prompt,
    "PreToolUse": _before_tool,
    "PermissionRequest": _permission_request,
    "PostToolUse": _after_tool,
    "SubagentStart": lambda _, report: report.state("working"),
    "SubagentStop": _stop,
    "Stop": _stop,
    "SessionEnd": lambda _, report: report.state("ended"),
}
