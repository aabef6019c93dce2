"""Translates Qwen Code's hook payloads into events."""

from __future__ import annotations

from todoboard.sources.hooks import common
from todoboard.sources.hooks.report import Report, mapping, output_text, text
from todoboard.sources.qwen_code.results import result_fields

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any

    Payload = dict[str, Any]


def translate(payload: Payload, report: Report, environment: Mapping[str, str]) -> None:
    """Add the events of one hook payload to `report`."""
    report.read_envelope(payload, environment.get("QWEN_PROJECT_DIR"))
    report.stated_time = text(payload.get("timestamp"))
    report.turn = report.stated_time or report.clock
    if handle := EVENTS.get(str(payload.get("hook_event_name"))):
        handle(payload, report)


def _session_start(payload: Payload, report: Report) -> None:
    report.describe(model=text(payload.get("model")))
    if payload.get("source") == "resume":
        report.marker("resume", payload)
    common.session_start(payload, report)


def _prompt(payload: Payload, report: Report) -> None:
    """This also fires after each round of tool results, with no prompt."""
    if prompt := text(payload.get("submitted_prompt") or payload.get("prompt")):
        report.describe()
        common.prompt({"prompt": prompt}, report)


def _call(payload: Payload, report: Report) -> str:
    """The transcript knows a call by `tool_call_id`. Its `tool_use_id` is made up for hooks."""
    return common.call(payload | {"tool_use_id": payload.get("tool_call_id") or payload.get("tool_use_id")}, report)


def _before_tool(payload: Payload, report: Report) -> None:
    """This fires only once the person has answered, so a long command does not go on showing as a wait."""
    call_id = _call(payload, report)
    if payload.get("permission_mode") != "yolo":
        report.state("working", call_id=call_id)


def _after_tool(payload: Payload, report: Report) -> None:
    response, error = mapping(payload.get("tool_response")), payload.get("error")
    told = output_text(error or response.get("llmContent"))
    fields = result_fields(payload.get("tool_name"), told, response.get("returnDisplay"))
    report.result(_call(payload, report), is_error=payload["hook_event_name"] == "PostToolUseFailure", **fields)


def _notification(payload: Payload, report: Report) -> None:
    kind = payload.get("notification_type")
    if kind == "permission_prompt":
        report.state("waiting", "permission", text(payload.get("message")), reminder=True)
    elif kind == "idle_prompt":
        report.state("idle", reminder=True)


def _stop_failure(payload: Payload, report: Report) -> None:
    common.stop(payload, report, error=text(payload.get("error_details") or payload.get("error")) or "API error")


EVENTS: dict[str, Callable[[Payload, Report], None]] = common.EVENTS | {
    "SessionStart": _session_start,
    "UserPromptSubmit": _prompt,
    "PreToolUse": _before_tool,
    "Notification": _notification,
    "PostToolUse": _after_tool,
    "PostToolUseFailure": _after_tool,
    "StopFailure": _stop_failure,
}
