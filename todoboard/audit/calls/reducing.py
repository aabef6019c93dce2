"""Computes a call's `Facts`. This is the only part of the audit that reads inputs and outputs, once per call."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, Literal

import orjson

from todoboard.audit.calls import arguments, results
from todoboard.audit.calls.facts import Check, Facts, Failure
from todoboard.audit.checks import shell
from todoboard.audit.checks.commands import Purpose, feeds_a_check, purpose_of
from todoboard.audit.checks.outputs import signals_in
from todoboard.audit.checks.tables import Tables, built_in_tables, program_name
from todoboard.events.calls import Call
from todoboard.events.cleaning import is_cut, valid_text
from todoboard.events.shortening import shorten
from todoboard.plans.fold import only_plans

_MAX_SCRIPT_CHARS = 100_000
_MAX_COMMANDS = 200
_MAX_CHECKS = 12
_MAX_FILES = 30
_MAX_TEXT_CHARS = 300
_MAX_SHELLS = 3
_SHELLS = frozenset({"bash", "sh", "zsh", "dash", "fish", "pwsh", "powershell", "nix-shell"})
_SCRIPT_OPTION = re.compile(r"-[a-z]*c|-Command|--run")
_PROSE = re.compile(r"(?i)\.(?:mdx?|markdown|rst|adoc|txt|log)$|(?:^|/)(?:LICENSE|CHANGELOG|NOTICE|\.gitignore)$")
_BUILD_TEXT = re.compile(r"(?:CMakeLists|(?<![\w-])(?>[\w-]*?requirements)[\w-]*+)\.txt$")
_SCRATCH = re.compile(r"^(?:/private)?/(?:tmp|var/folders)/[^/]+$|^\$")
_CHECKING_TOOL = re.compile(
    r"(?i)(?!kill).*(?:test|lint|build|check|diagnos|compile|exec|run_|shell|bash|skill|slash|browser|playwright)"
)
_TYPED_LINE = re.compile(r"^(?>.*?\w\w).*+\n", re.MULTILINE)
_WAITING = re.compile(r"\b(?:sleep|watch|wait)\b|\bgh pr checks\b")
_READING_SUBAGENTS = frozenset({"explore", "plan", "claude-code-guide"})
_UNIMPORTANT_FIELDS = frozenset(
    {"description", "explanation", "justification", "timeout", "timeout_ms", "yield_time_ms"}
)


def facts_of(call: Call, tables: Tables) -> Facts:
    """Summarise a call for the audit: its role, the checks that it ran, the files it changed and how it ended."""
    if only_plans(call):
        return Facts(role="plan")
    family = arguments.family_of(call)
    if results.never_ran(call):
        return Facts(role="ask" if family == "ask" else "other", failure=_failure(call))
    fields = _FIELDS_OF.get(family, _of_other)(call, tables)
    if family in {"read", "ask", "delegate"}:
        fields |= {"role": family, "opaque": False, "changes_state": not _only_looks(call, family)}
    if not call.tool or _is_hidden(call, family):
        fields["opaque"] = True
    if call.input is None and not fields.get("checks"):
        fields["unseen"] = True
    facts = Facts(**fields)
    if _has_failed(call, facts):
        return facts.model_copy(update={"failure": _failure(call), "changes_state": facts.edits_code})
    return facts


def changed_files(call: Call) -> tuple[str, ...]:
    """Return the paths of the files that a call changed."""
    return facts_of(call, built_in_tables()).files


def _of_shell(call: Call, tables: Tables) -> dict[str, Any]:
    script = arguments.command_of(call) or ""
    commands = list(_commands(script[:_MAX_SCRIPT_CHARS]))
    judged = [(command, purpose_of(command.words, tables)) for command in commands[:_MAX_COMMANDS]]
    unstashed = list(_checks(judged))
    checks = _with_one_echo(unstashed[-_MAX_CHECKS:])
    edited = [*arguments.patched_in(script), *(command.words[-1] for command in commands if _edits_in_place(command))]
    files = [*edited, *(path for command in commands for path in _written_by(command))]
    reads_only = not files and all(purpose.reads_only for _, purpose in judged)
    too_long = len(script) > _MAX_SCRIPT_CHARS or len(commands) > _MAX_COMMANDS or is_cut(script)
    fields = _changing(files) | {
        "role": "read" if reads_only else "command",
        "opaque": too_long or any(purpose.opaque or _is_fed_a_check(command) for command, purpose in judged),
        "implies": tuple(sorted({kind for _, purpose in judged for kind in purpose.implies})),
        "stash": next(filter(None, map(_stash_move, reversed(commands))), None),
        "edits_code": any(map(_is_code, edited)),
        "changes_state": bool(files) or any(not (purpose.reads_only or purpose.kinds) for _, purpose in judged),
        "checks": checks,
        "process": results.process_left_running(call),
    }
    if reads_only:
        return fields
    fields |= _ending(call, tables)
    if len(unstashed) < sum(bool(purpose.kinds) for _, purpose in judged):
        # A failure in the output may be that of the run under the stash.
        fields["signals"] = tuple(signal for signal in fields["signals"] if signal.passed)
    if checks and checks[-1].exit == "echoed":
        fields["exit_code"] = results.echoed_code(call)
    if results.is_in_background(call) and not call.failed:
        fields["exit_code"] = None
    return fields | {"could_not_start": bool(checks) and not fields["signals"] and results.could_not_start(call)}


def _of_script(call: Call, tables: Tables) -> dict[str, Any]:
    signals = signals_in(call.output, tables)
    # What a Codex script runs is reported call by call, so the script adds only what it printed.
    is_told = call.tool == "exec" and call.finished and "tools." in str(call.input)
    return {"role": "command", "opaque": not is_told, "changes_state": not is_told, "signals": signals}


def _of_poll(call: Call, tables: Tables) -> dict[str, Any]:
    # Typing into a shell that was left open may run anything.
    types = bool(_TYPED_LINE.search(str(arguments.fields_of(call).get("chars"))[:_MAX_TEXT_CHARS]))
    return {"role": "read", "polls": arguments.polled_process(call), "opaque": types} | _ending(call, tables)


def _of_edit(call: Call, tables: Tables) -> dict[str, Any]:
    if call.failed:
        return {"role": "edit"}
    files = arguments.files_of(call)
    return _changing(files) | {"role": "edit", "edits_code": any(map(_is_code, files)), "changes_state": True}


def _of_other(call: Call, tables: Tables) -> dict[str, Any]:
    """A tool of the agent's own, such as `run_tests`, is taken at its name."""
    name = call.tool.rpartition("__")[2]
    named = re.fullmatch(r"(?i)(?:run|execute)[_-]?(\w+)|(pytest|tests?|lint|build|type_?check)", name)
    if named and (kinds := purpose_of([f"./{named[1] or named[2]}"], tables).kinds):
        check = Check(kinds=tuple(sorted(kinds)), command=name, is_task=True)
        return {"role": "command", "checks": (check,)} | _ending(call, tables)
    return {"opaque": bool(_CHECKING_TOOL.match(call.tool)), "changes_state": True}


_FIELDS_OF = {"shell": _of_shell, "script": _of_script, "poll": _of_poll, "edit": _of_edit}


def _commands(script: str, depth: int = 0) -> Iterator[shell.Command]:
    """A script's commands, with those of any `bash -c` in its place."""
    for command in shell.parse(script):
        inner = _inner_script(command) if depth < _MAX_SHELLS else None
        if inner is None:
            yield command
            continue
        for part in _commands(inner, depth + 1):
            passes_through = command.exit == "own" or part.exit in {"hidden", "echoed"}
            weaker: shell.Exit = "shared" if command.exit == "shared" else "hidden"
            yield replace(
                part, exit=part.exit if passes_through else weaker, filtered=part.filtered or command.filtered
            )


def _inner_script(command: shell.Command) -> str | None:
    words = command.words
    for position in range(1, len(words) - 1):
        if _SCRIPT_OPTION.fullmatch(words[position]) and not _SHELLS.isdisjoint(
            map(program_name, words[max(position - 3, 0) : position])
        ):
            return words[position + 1]
    program = next((word for word in reversed(words) if not word.startswith("-")), "")
    return command.fed if command.fed and program_name(program) in _SHELLS else None


def _is_fed_a_check(command: shell.Command) -> bool:
    return bool(command.fed) and feeds_a_check(command.words, command.fed)


def _stash_move(command: shell.Command) -> Literal["push", "pop"] | None:
    if command.words[:2] != ["git", "stash"] or command.words[2:3] in (["list"], ["show"], ["drop"], ["clear"]):
        return None
    return "pop" if command.words[2:3] in (["pop"], ["apply"]) else "push"


def _with_one_echo(checks: Sequence[Check]) -> tuple[Check, ...]:
    """Only the last exit code that a script prints is read, and it is not that of an earlier check."""
    return tuple(
        check.model_copy(update={"exit": "hidden"}) if check.exit == "echoed" and check is not checks[-1] else check
        for check in checks
    )


def _checks(judged: Sequence[tuple[shell.Command, Purpose]]) -> Iterator[Check]:
    stashed = next(filter(None, (_stash_move(command) for command, _ in judged)), None) == "pop"
    for command, purpose in judged:
        # Agents stash their work to see whether a check failed before it. That run says nothing of the work.
        if move := _stash_move(command):
            stashed = move == "push"
        elif purpose.kinds and not stashed:
            yield Check(
                kinds=tuple(sorted(purpose.kinds)),
                command=_short(" ".join(command.words)),
                exit=command.exit,
                filtered=command.filtered,
                is_task=purpose.is_task,
            )


def _edits_in_place(command: shell.Command) -> bool:
    program, *words = command.words
    return program in {"sed", "perl"} and any(re.match(r"-[a-z0]*i|--in-place", word) for word in words)


def _written_by(command: shell.Command) -> list[str]:
    program, *words = command.words
    paths = [*command.writes, *(word for word in words if program == "tee" and not word.startswith("-"))]
    return [path for path in paths if not _SCRATCH.search(path) and not path.endswith((".log", ".out"))]


def _ending(call: Call, tables: Tables) -> dict[str, Any]:
    code = results.exit_code_of(call)
    return {
        "exit_code": None if results.was_cut_short(call, code) else code,
        "signals": signals_in(call.output, tables),
    }


def _changing(files: Sequence[str]) -> dict[str, Any]:
    return {"files": tuple(dict.fromkeys(map(_short, files[:_MAX_FILES])))}


def _is_code(path: str) -> bool:
    return not (_PROSE.search(path) or _SCRATCH.search(path)) or bool(_BUILD_TEXT.search(path))


def _only_looks(call: Call, family: arguments.Family) -> bool:
    kind_of_subagent = str(arguments.fields_of(call).get("subagent_type")).lower()
    return family == "read" or (family == "delegate" and kind_of_subagent in _READING_SUBAGENTS)


def _is_hidden(call: Call, family: arguments.Family) -> bool:
    """A shell call whose command is known, or a poll of one, hides at most its result."""
    if family == "poll" and arguments.polled_process(call):
        return False
    return family not in {"read", "edit", "shell"} and (call.withheld or (call.input is None and family == "other"))


def _has_failed(call: Call, facts: Facts) -> bool:
    hidden = any(check.exit == "hidden" for check in facts.checks)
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


def _short(text: str) -> str:
    return valid_text(shorten(text, _MAX_TEXT_CHARS))
