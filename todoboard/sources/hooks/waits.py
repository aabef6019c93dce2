"""Describes what an agent is waiting for: a permission, an answer or a plan's approval."""

import json

from todoboard.sources.hooks.report import Report, mapping, mappings, text

NON_BLOCKING_QUESTION = "request_user_input_async"
"""Codex's tool that returns at once. The answer comes as a later prompt."""

_QUESTION_TOOLS = frozenset(
    {"AskUserQuestion", "request_user_input", NON_BLOCKING_QUESTION, "ask_user", "ask_user_question"}
)
_PLAN_TOOLS = frozenset({"ExitPlanMode", "exit_plan_mode"})
_TARGETS = ("file_path", "filePath", "notebook_path", "path", "url", "query")


def asks_a_person(tool: object) -> bool:
    """Whether this is a tool that does nothing but wait for a person's answer."""
    return isinstance(tool, str) and tool in _QUESTION_TOOLS | _PLAN_TOOLS


def report_wait(report: Report, tool: object, arguments: object, call_id: str | None = None) -> None:
    """Report that a call waits for a person. Without `call_id`, the server finds the call by its tool and text."""
    blocking = False if tool == NON_BLOCKING_QUESTION else None
    report.state("waiting", *wait_for(tool, arguments), call_id=call_id, tool=text(tool), blocking=blocking)


def wait_for(tool: object, arguments: object) -> tuple[str, str]:
    """The kind of wait that a tool call causes, and its description."""
    name, fields = text(tool) or "a tool", mapping(arguments)
    if name in _QUESTION_TOOLS:
        return "question", describe_questions(fields.get("questions"))
    if name in _PLAN_TOOLS:
        where = text(fields.get("planFilePath") or fields.get("plan_path") or fields.get("plan_filename"))
        return "plan", text(fields.get("plan")) or (f"Approve the plan in {where}?" if where else "Approve the plan?")
    return "permission", describe_request(name, arguments)


def describe_questions(questions: object) -> str:
    """A question tool's questions, one to a line, each with its options."""
    lines = []
    for question in mappings(questions):
        words, choices = question.get("question") or question.get("title") or "", question.get("options")
        labels = [mapping(choice).get("label", choice) for choice in choices] if isinstance(choices, list) else []
        lines.append(f"{words} ({' / '.join(map(str, labels))})" if labels else str(words))
    return "\n".join(lines) or "The agent has a question."


def describe_request(tool: str, arguments: object) -> str:
    """What a call asks permission for: its command, its target, or else its arguments."""
    fields = mapping(arguments)
    if command := text(fields.get("command") or fields.get("cmd")):
        return command
    if target := next((fields[name] for name in _TARGETS if text(fields.get(name))), None):
        return f"{tool} {target}"
    return f"{tool} {json.dumps(arguments, ensure_ascii=False)}" if arguments else tool
