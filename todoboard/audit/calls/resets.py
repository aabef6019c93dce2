"""Reads how a shell call moved `HEAD`, so that a commit which `git reset` undid is no longer listed."""

from datetime import timedelta

from todoboard.audit.calls import arguments, paths, results
from todoboard.audit.calls.commands import commands_of
from todoboard.audit.calls.commits import as_committing, commits_shown_by, git_command, may_show_commits
from todoboard.audit.calls.shell_edits import restored_by
from todoboard.audit.changes.commits import Commit
from todoboard.audit.checks.programs import operands
from todoboard.audit.shell.script import Command
from todoboard.events.calls import Call
from todoboard.regex import regex

_MOVES_HEAD = regex(r"\b(?:reset|checkout|switch|branch|merge|rebase|pull|am)\b")
_ANCESTOR = regex(r"(?:HEAD|@)(?:~(\d{1,3})|([~^]{1,9}))")
_SHA = regex(r"[0-9a-f]{7,64}")
_UNKNOWN = ""
_AFTER_ITS_COMMITS = timedelta(microseconds=200)
_MAX_MOVES = 20


def may_report(call: Call) -> bool:
    """Whether `reports_by` is worth asking, for this report of a call or for an earlier one."""
    command = arguments.command_of(call) or ""
    return may_show_commits(call) or (call.finished and "git" in command and bool(_MOVES_HEAD.search(command)))


def reports_by(call: Call) -> list[Commit]:
    """Return the commits that a call's output shows, and its other moves of `HEAD`."""
    if not (call.finished_at and may_report(call)) or results.never_ran(call):
        return []
    shown, commands = commits_shown_by(call), commands_of(call)
    commits = [at for at, each in enumerate(commands) if as_committing(each) and each.succeeded is not False]
    targets = [(at, target) for at, each in enumerate(commands) if (target := _target(each, call.output)) is not None]
    first, last = (commits[0], commits[-1]) if commits else (len(commands), len(commands))
    before = [target for at, target in targets if at < first][-_MAX_MOVES:]
    after = [target for at, target in targets if at > last][-_MAX_MOVES:]
    if len(shown) < len(commits) or any(first < at < last for at, _ in targets):
        after.insert(0, _UNKNOWN)
    tick, end = timedelta(microseconds=1), call.finished_at
    return [
        *(Commit.move(target, end + (at - len(before)) * tick, call.call_id) for at, target in enumerate(before)),
        *shown,
        *(Commit.move(target, end + _AFTER_ITS_COMMITS + at * tick, call.call_id) for at, target in enumerate(after)),
    ]


def _target(command: Command, output: str) -> str | None:
    """Where a command took `HEAD`, as for `Commit.move`, or None if it left it alone."""
    folder, words = git_command(command)
    if not words or command.succeeded is False:
        return None
    verb, *rest = words
    names = operands(rest)
    if verb in {"pull", "merge", "rebase"}:
        return _UNKNOWN
    # After a new branch, a reset may leave the commits standing on that one.
    if (verb in {"checkout", "switch"} and not restored_by(verb, rest)) or (verb == "branch" and names):
        return _UNKNOWN
    if verb != "reset" or "--" in rest or len(names) != 1 or names[0] in {"HEAD", "."} or paths.is_source(names[0]):
        return None
    if command.ran is None or "fatal: " in output or "$" in folder or paths.is_scratch(f"{folder}/*"):
        return _UNKNOWN
    if ancestor := _ANCESTOR.fullmatch(names[0]):
        return f"~{ancestor[1] or len(ancestor[2])}"
    return names[0] if _SHA.fullmatch(names[0]) else _UNKNOWN
