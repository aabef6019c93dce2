"""Translates Gemini CLI's hook payloads into events. They lack call ids, so the transcript's calls replace theirs."""

from __future__ import annotations

from todoboard.events import feeds
from todoboard.sources.hooks.report import Report, mapping, output_text, text
from todoboard.sources.hooks.stamps import digest
from todoboard.sources.hooks.waits import asks_a_person, report_wait

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any

    Payload = dict[str, Any]

_BULKY_FIELDS = ("originalContent", "newContent")
_WAITS_ANNOUNCED_BEFORE = {"ask_user": "question", "exit_plan_mode": "plan"}


def translate(payload: Payload, report: Report, environment: Mapping[str, str]) -> None:
    """Add the events of one hook payload to `report`."""
    report.read_envelope(payload)
    report.stated_time = text(payload.get("timestamp"))
    report.turn = report.stated_time or report.clock
    if handle := EVENTS.get(str(payload.get("hook_event_name"))):
        handle(payload, report)


def _session_start(payload: Payload, report: Report) -> None:
    report.transcript = None  # On a resume, this names a file that does not last.
    report.describe()
    report.state("idle", background=[])


def _prompt(payload: Payload, report: Report) -> None:
    report.describe()
    report.message("user", payload.get("prompt"))
    report.state("working")


def _before_tool(payload: Payload, report: Report) -> None:
    """Nothing ties this payload to the result, so the call itself is reported once it is over."""
    if asks_a_person(payload.get("tool_name")):
        report_wait(report, payload.get("tool_name"), payload.get("tool_input"))


def _after_tool(payload: Payload, report: Report) -> None:
    tool, arguments, response = (
        payload.get("tool_name"),
        payload.get("tool_input"),
        mapping(payload.get("tool_response")),
    )
    output = output_text(response.get("llmContent"))
    shown = mapping(response.get("returnDisplay"))
    report.call(
        f"hook-{digest(report.turn, tool, arguments)}",
        tool,
        arguments,
        output=output,
        is_error=bool(response.get("error")),
        exit_code=_exit_code(output) if tool == "run_shell_command" else None,
        data={name: value for name, value in shown.items() if name not in _BULKY_FIELDS} or None,
        yields_to=feeds.TRANSCRIPT,
    )


def _exit_code(output: str) -> int | None:
    """Stated only when it is not 0, and after the command's own output, which may hold the same words."""
    _, found, rest = output.rpartition("\nExit Code: ")
    code = rest.partition("\n")[0].strip()
    return int(code) if found and code.isdecimal() and len(code) < 10 else None


def _notification(payload: Payload, report: Report) -> None:
    if payload.get("notification_type") != "ToolPermission":
        return
    details = mapping(payload.get("details"))
    if kind := _WAITS_ANNOUNCED_BEFORE.get(str(details.get("type"))):
        report.state("waiting", kind, text(details.get("title")), reminder=True)
    else:
        report.state("waiting", "permission", _request(details) or text(payload.get("message")), tool=_tool(details))


def _tool(details: Payload) -> str | None:
    """The tool that asks, where the kind of confirmation tells."""
    if details.get("type") == "edit":
        return "replace" if details.get("originalContent") else "write_file"
    if details.get("type") == "mcp":
        return f"mcp_{details.get('serverName')}_{details.get('toolName')}"
    return "run_shell_command" if details.get("type") == "exec" else None


def _request(details: Payload) -> str | None:
    if path := text(details.get("filePath")):
        return f"Edit {path}"
    if tool := text(details.get("toolName")):
        return f"{tool} on the MCP server {details.get('serverName')}"
    return text(details.get("command") or details.get("prompt") or details.get("title"))


def _after_agent(payload: Payload, report: Report) -> None:
    report.message("assistant", payload.get("prompt_response"))
    report.state("idle")


EVENTS: dict[str, Callable[[Payload, Report], None]] = {
    "SessionStart": _session_start,
    "BeforeAgent": _prompt,
    "BeforeTool": _before_tool,
    "Notification": _notification,
    "AfterTool": _after_tool,
    "AfterAgent": _after_agent,
    "SessionEnd": lambda _, report: report.state("ended"),
}
