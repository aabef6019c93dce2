"""Handlers for Claude Code's hook events that other agents have adopted, with the same names and fields."""

from __future__ import annotations

from todoboard.sources.hooks.report import Report, mappings, text
from todoboard.sources.hooks.waits import asks_a_person, report_wait

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Payload = dict[str, Any]

SHARED_LIST_TOOLS = ("TaskCreate", "TaskUpdate", "TaskList", "TaskGet")
"""With these, a subagent works on its parent's list."""
_MAX_BACKGROUND = 100


def session_start(payload: Payload, report: Report) -> None:
    """Report a session as idle when it starts, but not when it restarts after a compaction."""
    if payload.get("source") != "compact":
        report.state("idle", background=[])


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


def stop(payload: Payload, report: Report, error: str | None = None) -> None:
    """Report a turn's last reply, and the agent as idle or the subagent as ended. `error` cut the turn short."""
    report.message("assistant", payload.get("last_assistant_message"))
    if report.agent:
        report.state("ended", reason=error)
    else:
        report.state("idle", reason=error, failed=bool(error) or None, background=_still_running(payload))


def _still_running(payload: Payload) -> list[str] | None:
    """The ids of the tasks that outlive the turn, or None if the agent does not say."""
    if not isinstance(tasks := payload.get("background_tasks"), list):
        return None
    running = [task for task in mappings(tasks) if task.get("status") in (None, "running", "pending")]
    return [name for task in running if (name := text(task.get("id")))][:_MAX_BACKGROUND]


def _before_tool(payload: Payload, report: Report) -> None:
    call(payload, report)
    if asks_a_person(payload.get("tool_name")):
        _permission_request(payload, report)


def _permission_request(payload: Payload, report: Report) -> None:
    report_wait(report, payload.get("tool_name"), payload.get("tool_input"), text(payload.get("tool_use_id")))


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
