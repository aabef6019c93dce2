"""Translates Codex's hook payloads into events. They lack exit codes and error flags, which the rollout adds."""

from __future__ import annotations

from todoboard.events.proposed_plan import proposed_plan
from todoboard.sources.hooks import common
from todoboard.sources.hooks.report import Report, mapping, output_text, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any

    Payload = dict[str, Any]


def translate(payload: Payload, report: Report, environment: Mapping[str, str]) -> None:
    """Add the events of one hook payload to `report`."""
    report.read_envelope(payload)
    report.turn = payload.get("turn_id")
    if handle := EVENTS.get(str(payload.get("hook_event_name"))):
        report.describe(model=text(payload.get("model")))
        handle(payload, report)


def _after_tool(payload: Payload, report: Report) -> None:
    response = payload.get("tool_response")
    report.result(
        common.call(payload, report), output_text(response), is_error=mapping(response).get("isError") is True
    )


def _stop(payload: Payload, report: Report) -> None:
    common.stop(payload, report)
    # Some versions leave a proposed plan out of this payload, and then only the rollout has it.
    if not report.agent and (plan := proposed_plan(text(payload.get("last_assistant_message")) or "")):
        report.state("waiting", "plan", plan, blocking=False)


EVENTS: dict[str, Callable[[Payload, Report], None]] = common.EVENTS | {"PostToolUse": _after_tool, "Stop": _stop}
