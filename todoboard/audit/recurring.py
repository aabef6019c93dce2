"""Names a failure or a request for permission so that the same one has the same name in every session."""

from collections.abc import Sequence

from todoboard.audit.calls import arguments
from todoboard.audit.calls.commands import shell_call
from todoboard.audit.calls.facts import Facts
from todoboard.audit.checks.tables import Tables
from todoboard.audit.runs import Run
from todoboard.events.calls import Call
from todoboard.events.cleaning import valid_text
from todoboard.events.refusals import is_refused
from todoboard.regex import regex

_READ_CHARS = 500
_WORD_CHARS = 40
_REASON_CHARS = 120
_MOST_COMMANDS = 3
_PREAMBLE = frozenset({"cd", "pushd", "export", "set", "source", "."})
# Words after which the next one says what runs.
_LEADS_ON = frozenset({"run", "exec", "compose", "-m", "pr", "issue", "tool", "sudo", "npx", "uvx", "manage.py"})
_SEPARATOR = regex(r"&&|[;|\n]")
_ASSIGNMENT = regex(r"\w++=")
_SUBCOMMAND = regex(r"[A-Za-z][\w:.-]*+(?<!:)")
_VARYING = regex(r"\b(?:0x[0-9a-f]++|[0-9a-f]{8,}+\b|\d++(?:[.:]\d++)++|\d{4,}+|\d++(?= ?m?s\b))")
_FOLDERS = regex(r"(?<![\w./:])/(?:[^\s/:'\"]++/)++")
_ONLY_A_COUNT = regex(r"(?i)\b\d++ (?:tests? )?(?:failed|failing|failures?|errors?|problems?)\b")


def failure_name(call: Call, facts: Facts, run: Run | None, tables: Tables) -> str:
    """Such as "make check-dns: connection refused". Empty unless a shell command failed, and said how."""
    if facts.failure is None or facts.never_ran or is_refused(call) or arguments.family_of(call) != "shell":
        return ""
    if facts.clues.failed_tests:
        # A linter marks its complaints as a test runner marks names.
        is_a_test = run is not None and "test" in run.kinds
        reason = facts.clues.failed_tests[0][:_REASON_CHARS] + " failed" * is_a_test
    elif _ONLY_A_COUNT.search(facts.failure.complaint):
        return ""  # Two runs with "1 failed" need not have failed alike.
    else:
        reason = _VARYING.sub("…", _FOLDERS.sub("…/", facts.failure.complaint))
    command = command_name(run.check.command) if run and run.result == "failed" else _suspects(call, tables)
    return valid_text(f"{command}: {' '.join(reason.split())}") if command and reason.strip() else ""


def permission_name(tool: str | None, reason: str | None) -> str:
    """Such as "npm ci", or "Edit" for a tool that runs no command. Empty if the request is not known."""
    if tool and (reason or "").partition(" ")[0] == tool:
        return tool
    return command_name(reason or "")


def command_name(script: str) -> str:
    """The program and subcommand of the first command that does more than prepare for the others."""
    commands = (part.split() for part in _SEPARATOR.split(script[:_READ_CHARS]))
    return next(filter(None, map(_name_of, commands)), "")


def _suspects(call: Call, tables: Tables) -> str:
    """The commands of a script that may be the one that failed."""
    shell = shell_call(call, tables)
    suspects = [
        (name, purpose.reads_only)
        for command, purpose in zip(shell.commands, shell.purposes, strict=True)
        if command.ran is not False and not (command.succeeded or purpose.always_succeeds)
        if (name := _name_of(command.words))
    ]
    names = [name for name, reads_only in suspects if not reads_only] or [name for name, _ in suspects]
    return "; ".join(list(dict.fromkeys(names))[:_MOST_COMMANDS])


def _name_of(words: Sequence[str]) -> str:
    words = [word for word in words[:20] if not _ASSIGNMENT.match(word)]
    if not words or words[0] in _PREAMBLE or words[0].startswith("#"):
        return ""
    name = [words[0].strip("(:").rpartition("/")[2]]
    for word in words[1:5]:
        if not (word in _LEADS_ON or _SUBCOMMAND.fullmatch(word)):
            break
        name.append(word)
        if word not in _LEADS_ON and name[-2] not in {"sudo", "npx", "uvx"}:
            break
    return " ".join(word[:_WORD_CHARS] for word in name)
