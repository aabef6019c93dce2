"""Computes a call's `Facts`. This is the only part of the audit that reads inputs and outputs, once per call."""

import re
from typing import Any

import orjson

from todoboard.audit.calls import arguments, paths, results
from todoboard.audit.calls.actions import actions_of_tool
from todoboard.audit.calls.checkouts import other_checkout
from todoboard.audit.calls.clues import clues_in
from todoboard.audit.calls.facts import Check, Facts, Failure, short
from todoboard.audit.calls.shell_facts import shell_fields, task_report
from todoboard.audit.checks.commands import purpose_of
from todoboard.audit.checks.outputs import signals_in
from todoboard.audit.checks.tables import Tables, built_in_tables
from todoboard.events.calls import Call
from todoboard.plans.fold import only_plans
from todoboard.regex import regex

PLANNING = Facts(role="plan")
"""The facts of every call that only plans."""

_MAX_FILES = 30
_MAX_TEXT_CHARS = 300
_CHECKING_TOOL = regex(
    r"(?i)(?!kill).*(?:test|lint|build|check|diagnos|compile|exec|run_|shell|bash|skill|slash|browser|playwright)"
)
_TYPED_LINE = regex(r"^(?>.*?\w\w).*+\n", re.MULTILINE)
_WAITING = regex(r"\b(?:sleep|watch|wait)\b|\bgh pr checks\b")
_READING_SUBAGENTS = frozenset({"explore", "plan", "claude-code-guide"})
_UNIMPORTANT_FIELDS = frozenset(
    {"description", "explanation", "justification", "timeout", "timeout_ms", "yield_time_ms"}
)


def facts_of(call: Call, tables: Tables, working_folder: str = "") -> Facts:
    """Summarise a call for the audit: its role, the checks that it ran, the files it changed and how it ended."""
    if only_plans(call):
        return PLANNING
    family = arguments.family_of(call)
    if results.never_ran(call):
        return Facts(role="ask" if family == "ask" else "other", never_ran=call.failed, failure=_failure(call))
    fields = _fields_of(call, family, tables, working_folder)
    if family in {"read", "ask", "delegate"}:
        fields |= {"role": family, "opaque": False, "changes_state": not _only_looks(call, family)}
    if not call.tool or _is_hidden(call, family):
        fields["opaque"] = True
    if call.input is None and not fields.get("checks"):
        fields["unseen"] = True
    fields["unfinished"] = bool(fields.get("checks")) and not call.finished
    has_failed = call.failed or fields.get("exit_code") or any(not each.passed for each in fields.get("signals", ()))
    facts = Facts(**fields, clues=clues_in(call, tables, has_failed=bool(has_failed)))
    if _has_failed(call, facts):
        return facts.model_copy(update={"failure": _failure(call), "changes_state": facts.edits_code})
    return facts


def changed_files(call: Call) -> tuple[str, ...]:
    """Return the paths of the files that a call changed."""
    return facts_of(call, built_in_tables()).files


def _fields_of(call: Call, family: arguments.Family, tables: Tables, working_folder: str) -> dict[str, Any]:
    if family == "shell":
        return shell_fields(call, tables, working_folder)
    if family == "edit":
        return _of_edit(call, working_folder)
    return {"script": _of_script, "poll": _of_poll, "read": _of_read}.get(family, _of_other)(call, tables)


def _of_script(call: Call, tables: Tables) -> dict[str, Any]:
    signals = signals_in(call.output, tables)
    # What a Codex script runs is reported call by call, so the script adds only what it printed.
    is_told = call.tool == "exec" and call.finished and "tools." in str(call.input)
    return {"role": "command", "opaque": not is_told, "changes_state": not is_told, "signals": signals}


def _of_poll(call: Call, tables: Tables) -> dict[str, Any]:
    # Typing into a shell that was left open may run anything.
    types = bool(_TYPED_LINE.search(str(arguments.fields_of(call).get("chars"))[:_MAX_TEXT_CHARS]))
    return {"role": "read", "polls": arguments.polled_process(call), "opaque": types} | _ending(call, tables)


def _of_read(call: Call, tables: Tables) -> dict[str, Any]:
    task = arguments.followed_task(arguments.files_of(call))
    return task_report(task, call, tables) if task else {}


def _of_edit(call: Call, working_folder: str) -> dict[str, Any]:
    if call.failed or results.patch_was_refused(call):
        return {"role": "edit"}
    files = [path for path in arguments.files_of(call) if not paths.is_agents_own(path, working_folder)]
    named = tuple(dict.fromkeys(map(short, files[:_MAX_FILES])))
    code = [path for path in files if paths.is_code(path, working_folder)]
    checkouts = tuple(sorted({other_checkout(path, working_folder) for path in code[:_MAX_FILES]} - {""}))
    return {
        "role": "edit",
        "files": named,
        "edits_code": bool(code),
        "edited_checkouts": checkouts,
        "changes_state": True,
    }


def _of_other(call: Call, tables: Tables) -> dict[str, Any]:
    """A tool of the agent's own, such as `run_tests`, is taken at its name."""
    name = call.tool.rpartition("__")[2]
    named = re.fullmatch(r"(?i)(?:run|execute)[_-]?(\w+)|(pytest|tests?|lint|build|type_?check)", name)
    if named and (kinds := purpose_of([f"./{named[1] or named[2]}"], tables).kinds):
        check = Check(kinds=tuple(sorted(kinds)), command=name, is_task=True)
        return {"role": "command", "checks": (check,)} | _ending(call, tables)
    if call.tool == "Skill" and call.output.startswith("Launching skill"):
        return {}  # It only loads instructions.
    return {"opaque": bool(_CHECKING_TOOL.match(call.tool)), "changes_state": True, "actions": actions_of_tool(call)}


def _ending(call: Call, tables: Tables) -> dict[str, Any]:
    return {
        "exit_code": results.final_code(call),
        "partial_output": results.is_unfinished(call),
        "signals": signals_in(call.output, tables),
    }


def _only_looks(call: Call, family: arguments.Family) -> bool:
    kind_of_subagent = str(arguments.fields_of(call).get("subagent_type")).lower()
    return family == "read" or (family == "delegate" and kind_of_subagent in _READING_SUBAGENTS)


def _is_hidden(call: Call, family: arguments.Family) -> bool:
    """A shell call whose command is known, or a poll of one, hides at most its result."""
    if family == "poll" and arguments.polled_process(call):
        return False
    return family not in {"read", "edit", "shell"} and (call.withheld or (call.input is None and family == "other"))


def _has_failed(call: Call, facts: Facts) -> bool:
    hidden = any(check.exit in {"hidden", "echoed"} for check in facts.checks)
    if not (call.failed or facts.exit_code or (hidden and any(not signal.passed for signal in facts.signals))):
        return False
    if call.withheld or facts.polls or _WAITING.search((arguments.command_of(call) or "")[:_MAX_TEXT_CHARS]):
        return False
    if facts.role == "read" and call.exit_code == 1:
        return bool(results.complaint_of(call))  # A search that finds nothing exits with 1.
    return True


def _failure(call: Call) -> Failure | None:
    if call.input is None or call.withheld:
        return None
    fields = {name: value for name, value in arguments.fields_of(call).items() if name not in _UNIMPORTANT_FIELDS}
    try:
        request = orjson.dumps([call.tool, fields or call.input], option=orjson.OPT_SORT_KEYS).decode()
    except orjson.JSONEncodeError:
        request = repr([call.tool, call.input])
    return Failure(
        request=results.digest(request), manner=results.manner_of_failure(call), complaint=results.complaint_of(call)
    )
