"""Describes what an agent is waiting for: a permission, an answer or a plan's approval."""

import json

from todoboard.sources.hooks.report import mapping, mappings, text

_QUESTION_TOOLS = frozenset({"AskUserQuestion", "request_user_input", "ask_user"})
_PLAN_TOOLS = frozenset({"ExitPlanMode", "exit_plan_mode"})
_TARGETS = ("file_path", "filePath", "notebook_path", "path", "url", "query")


def asks_a_person(tool: object) -> bool:
    """Whether this is a tool that does nothing but wait for a person's answer."""
    return isinstance(tool, str) and tool in _QUESTION_TOOLS | _PLAN_TOOLS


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
        options = " / ".join(str(option.get("label")) for option in mappings(question.get("options")))
        lines.append(f"{question.get('question', '')} ({options})" if options else str(question.get("question", "")))
    return "\n".join(lines) or "The agent has a question."


def describe_request(tool: str, arguments: object) -> str:
    """What a call asks permission for: its command, its target, or else its arguments."""
    fields = mapping(arguments)
    if command := text(fields.get("command") or fields.get("cmd")):
        return command
    if target := next((fields[name] for name in _TARGETS if text(fields.get(name))), None):
        return f"{tool} {target}"
    return f"{tool} {json.dumps(arguments, ensure_ascii=False)}" if arguments else tool
