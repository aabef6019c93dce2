"""Handlers for Claude Code's hook events that other agents have adopted, with the same names and fields."""

from __future__ import annotations

from todoboard.sources.hooks.report import Report, text
from todoboard.sources.hooks.waits import asks_a_person, wait_for

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Payload = dict[str, Any]

SHARED_LIST_TOOLS = ("TaskCreate", "TaskUpdate", "TaskList", "TaskGet")
"""With these, a subagent works on its parent's list."""


def session_start(payload: Payload, report: Report) -> None:
    """Report a session as idle when it starts, but not when it restarts after a compaction."""
    if payload.get("source") != "compact":
        report.state("idle")


def prompt(payload: Payload, report: Report, role: str = "user") -> None:
    """Report a prompt, and the session as working."""
    report.message(role, payload.get("prompt"))
    report.state("working")


def call(payload: Payload, report: Report) -> str:
    """Reports the call that a payload is about, and returns its id."""
    if not (call_id := text(payload.get("tool_use_id"))):
        raise ValueError("the call has no tool_use_id")
    tool = payload.get("tool_name")
    shared = bool(report.agent) and tool in SHARED_LIST_TOOLS
    report.call(call_id, tool, payload.get("tool_input"), parent_list=shared or None)
    return call_id


def stop(payload: Payload, report: Report) -> None:
    """Report a turn's last reply, and the agent as idle or the subagent as ended."""
    report.message("assistant", payload.get("last_assistant_message"))
    report.state("ended" if report.agent else "idle")


def _before_tool(payload: Payload, report: Report) -> None:
    call(payload, report)
    if asks_a_person(payload.get("tool_name")):
        _permission_request(payload, report)


def _permission_request(payload: Payload, report: Report) -> None:
    report.state("waiting", *wait_for(payload.get("tool_name"), payload.get("tool_input")))


EVENTS: dict[str, Callable[[Payload, Report], None]] = {
    "SessionStart": session_start,
    "UserPromptSubmit": prompt,
    "PreToolUse": _before_tool,
    "PermissionRequest": _permission_request,
    "SubagentStart": lambda _, report: report.state("working"),
    "SubagentStop": stop,
    "Stop": stop,
    "SessionEnd": lambda _, report: report.state("ended"),
}
