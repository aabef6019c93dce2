"""Translates Copilot CLI's hook payloads into events. They lack call ids, so the transcript's calls replace theirs."""

from __future__ import annotations

import os

from todoboard.events import feeds
from todoboard.sources.copilot_cli import AGENT, tools
from todoboard.sources.hooks import common
from todoboard.sources.hooks.report import Report, mapping, output_text, text
from todoboard.sources.hooks.stamps import digest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any

    Payload = dict[str, Any]

# Hooks give tools the names that Claude Code has for them.
_OWN_NAMES = {
    "Bash": "bash",
    "Read": "view",
    "Edit": "edit",
    "Write": "create",
    "Grep": "grep",
    "Glob": "glob",
    "Agent": "task",
    "AskUserQuestion": tools.QUESTION_TOOL,
}
_ASKS_TO_RUN = "Run command: "


def translate(payload: Payload, report: Report, environment: Mapping[str, str]) -> None:
    """Add the events of one hook payload to `report`."""
    report.read_envelope(payload)
    own_id = report.session or text(payload.get("sessionId"))
    # A subagent's own events name it as their session.
    report.session = text(payload.get("parent_agent_id")) if own_id == report.agent else own_id
    if not (report.session and (handle := EVENTS.get(str(payload.get("hook_event_name"))))):
        return
    sessions = os.path.join(AGENT.home_path(), *AGENT.transcripts)
    folder = os.path.join(sessions, os.path.basename(report.session))
    if report.agent and os.path.isdir(sessions) and not os.path.isdir(folder):
        report.session = None  # Its parent is a subagent too. Only the transcript knows their session.
        return
    report.transcript = report.transcript or os.path.join(folder, "events.jsonl")
    report.stated_time = text(payload.get("timestamp"))
    report.set_clock(payload.get("timestamp"))
    report.turn = report.stated_time or report.clock
    handle(payload, report)


def _session_start(payload: Payload, report: Report) -> None:
    report.describe()
    if not payload.get("initial_prompt"):  # With one, this may come after the prompt's own event.
        common.session_start(payload, report)


def _prompt(payload: Payload, report: Report) -> None:
    report.describe()
    common.prompt(payload, report)


def _tool_of(payload: Payload) -> str:
    name = text(payload.get("tool_name")) or "unknown"
    return _OWN_NAMES.get(name, name)


def _before_tool(payload: Payload, report: Report) -> None:
    """Nothing ties this payload to the result, so the call itself is reported once it is over."""
    if (tool := _tool_of(payload)) == tools.QUESTION_TOOL:
        report.state("waiting", "question", tools.question_in(payload.get("tool_input")), tool=tool)


def _after_tool(payload: Payload, report: Report) -> None:
    tool, arguments, result = _tool_of(payload), payload.get("tool_input"), mapping(payload.get("tool_result"))
    told = output_text(payload.get("error") or result.get("text_result_for_llm"))
    output, exit_code = tools.output_and_exit_code(tool, told)
    report.call(
        f"hook-{digest(report.turn, tool, arguments)}",
        tool,
        arguments,
        output=output,
        is_error=result.get("result_type") != "success",
        exit_code=exit_code,
        parent_list=(bool(report.agent) and tool == tools.SHARED_LIST_TOOL) or None,
        yields_to=feeds.TRANSCRIPT,
    )


def _notification(payload: Payload, report: Report) -> None:
    """Both are reminders, since the transcript says which call, and which subagent, is asking."""
    kind, message = payload.get("notification_type"), text(payload.get("message")) or ""
    if kind == "permission_prompt":
        report.state("waiting", "permission", message.removeprefix(_ASKS_TO_RUN) or None, reminder=True)
    elif kind == "elicitation_dialog":
        report.state("waiting", "question", message or None, reminder=True)


def _stop(payload: Payload, report: Report) -> None:
    if not report.agent:  # SubagentStop follows, with the reply.
        common.stop(payload, report)


# PermissionRequest is left out: it also fires for calls that need no approval.
EVENTS: dict[str, Callable[[Payload, Report], None]] = {
    "SessionStart": _session_start,
    "UserPromptSubmit": _prompt,
    "PreToolUse": _before_tool,
    "Notification": _notification,
    "PostToolUse": _after_tool,
    "PostToolUseFailure": _after_tool,
    "SubagentStop": common.stop,
    "Stop": _stop,
    "SessionEnd": common.EVENTS["SessionEnd"],
}
