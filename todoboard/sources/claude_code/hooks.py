"""Translates Claude Code's hook payloads into events."""

from __future__ import annotations

from todoboard.events import board_words
from todoboard.sources.hooks import common
from todoboard.sources.hooks.report import Report, mapping, mappings, output_text, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any

    Payload = dict[str, Any]

# These repeat the input, the output or a whole file.
_BULKY_FIELDS = frozenset(
    {"stdout", "stderr", "content", "file", "originalFile", "oldString", "newString", "structuredPatch", "prompt"}
)
# With any of these, a shell call that succeeded need not have exited with 0.
_EXIT_UNKNOWN = ("interrupted", "backgroundTaskId", "returnCodeInterpretation", "timedOutAfterMs")
# A call that never ran is closed only by PostToolBatch, which has no error flag.
_REFUSALS = (
    "<tool_use_error>",
    "The user doesn't want to ",
    "Claude requested permissions to ",
    "Permission to use ",
    "Permission for this ",
    "PreToolUse:",
    "[Request interrupted",
)


def translate(payload: Payload, report: Report, environment: Mapping[str, str]) -> None:
    """Add the events of one hook payload to `report`."""
    # `cwd` follows the agent's `cd`, and the project folder does not.
    report.read_envelope(payload, environment.get("CLAUDE_PROJECT_DIR"))
    report.turn = payload.get("prompt_id")
    name = str(payload.get("hook_event_name"))
    # Compaction runs as a nameless subagent.
    is_housekeeping = name == "SubagentStop" and not payload.get("agent_type")
    if name in EVENTS and not is_housekeeping:
        report.describe(model=text(payload.get("model")))
        EVENTS[name](payload, report)


def _session_start(payload: Payload, report: Report) -> None:
    if payload.get("source") == "resume":
        report.marker("resume", payload)
    common.session_start(payload, report)


def _prompt(payload: Payload, report: Report) -> None:
    by_client = (text(payload.get("prompt")) or "").lstrip().startswith("<task-notification>")
    common.prompt(payload, report, "system" if by_client else "user")


def _after_tool(payload: Payload, report: Report) -> None:
    call_id, response = common.call(payload, report), payload.get("tool_response")
    if not isinstance(response, dict):
        report.result(call_id, output_text(response))
        return
    data = {name: value for name, value in response.items() if name not in _BULKY_FIELDS}
    if hunks := mappings(response.get("structuredPatch")):
        data["diff"] = "\n".join(map(_hunk_text, hunks))  # One text is far quicker to redact than a list of lines.
    output = "\n".join(filter(None, (text(response.get("stdout")), text(response.get("stderr")))))
    exited = payload.get("tool_name") == "Bash" and not any(map(response.get, _EXIT_UNKNOWN))
    report.result(call_id, output, data=data, exit_code=0 if exited else None)
    if payload.get("tool_name") in ("Agent", "Task") and (child := text(response.get("agentId"))):
        report.agent = child
        report.describe(parent_call_id=call_id, title=text(mapping(payload.get("tool_input")).get("description")))


def _hunk_text(hunk: Payload) -> str:
    lines = hunk["lines"] if isinstance(hunk.get("lines"), list) else []
    return "\n".join([f"@@ -{hunk.get('oldStart', 0)} +{hunk.get('newStart', 0)} @@", *map(str, lines)])


def _tool_failure(payload: Payload, report: Report) -> None:
    error = output_text(payload.get("error"))
    code = error.partition("\n")[0].removeprefix("Exit code ") if error.startswith("Exit code ") else ""
    report.result(common.call(payload, report), error, is_error=True, exit_code=int(code) if code.isdecimal() else None)


def _batch(payload: Payload, report: Report) -> None:
    for call in mappings(payload.get("tool_calls")):
        output = output_text(call.get("tool_response"))
        is_error = output.startswith(_REFUSALS) or (output.startswith("The user") and board_words.is_a_refusal(output))
        report.result(common.call(call, report), output, account="batch", is_error=is_error)


def _notification(payload: Payload, report: Report) -> None:
    kind, message = payload.get("notification_type"), text(payload.get("message"))
    if kind == "permission_prompt":
        report.state("waiting", "permission", message, reminder=True)
    elif kind == "elicitation_dialog":
        report.state("waiting", "question", message)
    elif kind == "idle_prompt":  # The only sign that a turn was interrupted.
        report.state("idle", reminder=True)


def _stop_failure(payload: Payload, report: Report) -> None:
    told = (text(payload.get(name)) for name in ("last_assistant_message", "error_details", "error"))
    common.stop(payload, report, error=next(filter(None, told), "API error"))


EVENTS: dict[str, Callable[[Payload, Report], None]] = common.EVENTS | {
    "SessionStart": _session_start,
    "UserPromptSubmit": _prompt,
    "Notification": _notification,
    "PostToolUse": _after_tool,
    "PostToolUseFailure": _tool_failure,
    "PostToolBatch": _batch,
    "StopFailure": _stop_failure,
}
