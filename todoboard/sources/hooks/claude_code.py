"""Claude Code's hooks."""

from __future__ import annotations

from todoboard.sources.hooks.report import Report, mapping, mappings, output_text, text
from todoboard.sources.hooks.waits import asks_a_person, wait_for

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any

    Payload = dict[str, Any]

_SHARED_LIST_TOOLS = ("TaskCreate", "TaskUpdate", "TaskList", "TaskGet")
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
    if payload.get("source") != "compact":
        report.state("idle")


def _prompt(payload: Payload, report: Report) -> None:
    prompt = text(payload.get("prompt")) or ""
    report.message("system" if prompt.lstrip().startswith("<task-notification>") else "user", prompt)
    report.state("working")


def _before_tool(payload: Payload, report: Report) -> None:
    _call(payload, report)
    if asks_a_person(payload.get("tool_name")):
        _permission_request(payload, report)


def _after_tool(payload: Payload, report: Report) -> None:
    call_id, response = _call(payload, report), payload.get("tool_response")
    if not isinstance(response, dict):
        report.result(call_id, output_text(response))
        return
    data = {name: value for name, value in response.items() if name not in _BULKY_FIELDS}
    output = "\n".join(filter(None, (text(response.get("stdout")), text(response.get("stderr")))))
    exited = payload.get("tool_name") == "Bash" and not any(map(response.get, _EXIT_UNKNOWN))
    report.result(call_id, output, data=data, exit_code=0 if exited else None)
    if payload.get("tool_name") in ("Agent", "Task") and (child := text(response.get("agentId"))):
        report.agent = child
        report.describe(parent_call_id=call_id, title=text(mapping(payload.get("tool_input")).get("description")))


def _tool_failure(payload: Payload, report: Report) -> None:
    error = output_text(payload.get("error"))
    code = error.partition("\n")[0].removeprefix("Exit code ") if error.startswith("Exit code ") else ""
    report.result(_call(payload, report), error, is_error=True, exit_code=int(code) if code.isdecimal() else None)


def _batch(payload: Payload, report: Report) -> None:
    for call in mappings(payload.get("tool_calls")):
        output = output_text(call.get("tool_response"))
        report.result(_call(call, report), output, telling="batch", is_error=output.startswith(_REFUSALS))


def _call(payload: Payload, report: Report) -> str:
    if not (call_id := text(payload.get("tool_use_id"))):
        raise ValueError("the call has no tool_use_id")
    tool = payload.get("tool_name")
    shared = bool(report.agent) and tool in _SHARED_LIST_TOOLS
    report.call(call_id, tool, payload.get("tool_input"), parent_list=shared or None)
    return call_id


def _permission_request(payload: Payload, report: Report) -> None:
    report.state("waiting", *wait_for(payload.get("tool_name"), payload.get("tool_input")))


def _notification(payload: Payload, report: Report) -> None:
    kind, message = payload.get("notification_type"), text(payload.get("message"))
    if kind == "permission_prompt":
        report.state("waiting", "permission", message)
        report.reminds_of_wait = True
    elif kind == "elicitation_dialog":
        report.state("waiting", "question", message)
    elif kind == "idle_prompt":  # The only sign that a turn was interrupted.
        report.state("idle")


def _stop(payload: Payload, report: Report) -> None:
    report.message("assistant", payload.get("last_assistant_message"))
    report.state("ended" if report.agent else "idle")


EVENTS: dict[str, Callable[[Payload, Report], None]] = {
    "SessionStart": _session_start,
    "UserPromptSubmit": _prompt,
    "PreToolUse": _before_tool,
    "PermissionRequest": _permission_request,
    "Notification": _notification,
    "PostToolUse": _after_tool,
    "PostToolUseFailure": _tool_failure,
    "PostToolBatch": _batch,
    "SubagentStart": lambda _, report: report.state("working"),
    "SubagentStop": _stop,
    "Stop": _stop,
    "StopFailure": _stop,
    "SessionEnd": lambda _, report: report.state("ended"),
}
