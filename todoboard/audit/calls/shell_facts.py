"""Computes the facts of a shell call: its checks, its edits and its actions."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import Any, Literal

from todoboard.audit.calls import arguments, checkouts, results, unseen_changes
from todoboard.audit.calls.actions import actions_by
from todoboard.audit.calls.commands import ShellCall, shell_call
from todoboard.audit.calls.commits import as_committing
from todoboard.audit.calls.facts import Check, CommitPoint, Exit, short
from todoboard.audit.calls.shell_edits import Change, lasting_changes
from todoboard.audit.checks.commands import Purpose, feeds_a_check, passes_in_silence
from todoboard.audit.checks.empty_runs import ran_no_tests
from todoboard.audit.checks.outputs import plain_lines, signals_in
from todoboard.audit.checks.programs import git_arguments, unwrapped
from todoboard.audit.checks.selections import failing_parts, selection_of
from todoboard.audit.checks.tables import Tables
from todoboard.audit.shell.printing import printed_by
from todoboard.audit.shell.script import Command
from todoboard.events.calls import Call
from todoboard.regex import regex

_MAX_CHECKS = 12
_MAX_COMMITS = 20
_MAX_FILES = 30
_QUIET_CHARS = 1_000
_LINE_NUMBER = regex(r"^ *+\d++[→\t]", re.MULTILINE)
# They run hooks, or wait for a job whose log is then read.
_MAY_SHOW_CHECKS = frozenset({"commit", "push", "merge", "rebase", "sleep", "gh", "jj", "source", "."})


def shell_fields(call: Call, tables: Tables, working_folder: str) -> dict[str, Any]:
    """Return the fields of `Facts` for a call that runs a shell script."""
    script = shell_call(call, tables)
    judged = list(zip(script.commands, script.purposes, strict=True))
    start = _start_folder(call, working_folder)
    changes = lasting_changes(judged, call.output, working_folder, start)
    has_changed = any(changes)
    fields: dict[str, Any] = {
        "stash": next(filter(None, map(_stash_move, reversed(script.commands))), None),
        "process": results.process_left_running(call),
        "actions": actions_by(script.commands, call.output),
        "shows_changed_code": unseen_changes.shows_changed_code(script.commands, call.output),
    }
    if task := _followed_task(script.commands):
        return task_report(task, call, tables)
    if script.endings and not has_changed and all(purpose.reads_only for purpose in script.purposes):
        return fields | {"role": "read"}
    places = list(_checks_of_the_work(judged))[-_MAX_CHECKS:] if script.endings else []
    files = dict.fromkeys(short(change.path) for of_command in changes for change in of_command if change.path)
    to_code = [change for of_command in changes for change in of_command if change.is_code]
    hiding = [purpose for command, purpose in judged if purpose.opaque or feeds_a_check(command.words, command.fed)]
    is_seen = bool(script.endings) and not call.withheld and results.final_code(call) is not None
    return (
        fields
        | _checks(script, places, changes, _passed_in_silence(call, script, tables, places), start, working_folder)
        | _whereabouts(call, script, places, changes, working_folder)
        | _ending(call, script, tables, places)
        | {
            "role": "command",
            "opaque": bool(hiding) or not script.endings,
            "unknown_task": is_seen and bool(hiding) and all(purpose.is_unnamed for purpose in hiding),
            "implies": tuple(sorted({kind for purpose in script.purposes for kind in purpose.implies})),
            "files": tuple(files)[:_MAX_FILES],
            "edits_code": bool(to_code),
            "may_write_code": any(map(unseen_changes.may_write_code, script.commands, script.purposes)),
            "commits": tuple(_commit_points(script, places, changes))[-_MAX_COMMITS:],
            "only_merges": bool(to_code) and all(change.merges for change in to_code),
            "changes_state": has_changed or any(not (each.reads_only or each.kinds) for each in script.purposes),
        }
    )


def task_report(task: str, call: Call, tables: Tables) -> dict[str, Any]:
    """Return the fields of `Facts` for a call that reads the file to which a background command writes."""
    signals = signals_in(_LINE_NUMBER.sub("", call.output), tables)
    return {"role": "read", "polls": task, "signals": signals, "partial_output": True}


def _start_folder(call: Call, working_folder: str) -> str:
    """The folder that the call's own argument sends its script to, or "" for the working folder."""
    folder = posixpath.normpath(arguments.folder_of(call))
    return "" if folder in {".", working_folder} else folder


def _followed_task(commands: Sequence[Command]) -> str | None:
    if any(command.writes or command.words[0] not in {"cat", "tail", "sleep"} for command in commands):
        return None
    return arguments.followed_task(word for command in commands for word in command.words)


def _checks_of_the_work(judged: Sequence[tuple[Command, Purpose]]) -> Iterator[int]:
    """Agents stash their work to see whether a check failed before it. That run says nothing of the work."""
    stashed = next(filter(None, (_stash_move(command) for command, _ in judged)), None) == "pop"
    for place, (command, purpose) in enumerate(judged):
        if move := _stash_move(command):
            stashed = move == "push"
        elif purpose.kinds and not stashed:
            yield place


def _stash_move(command: Command) -> Literal["push", "pop"] | None:
    verb, what, *_ = *git_arguments(unwrapped(command.words)), "", ""
    if verb != "stash" or what in {"list", "show", "drop", "clear"} or command.ran is False:
        return None
    return "pop" if what in {"pop", "apply"} else "push"


def _checks(
    script: ShellCall,
    places: Sequence[int],
    changes: Sequence[list[Change]],
    passed: Sequence[Command],
    start: str,
    own: str,
) -> dict[str, Any]:
    def letter(place: int, said: str) -> str:
        return "?" if said == "p" and script.purposes[place].always_succeeds else said

    endings = {
        str(int(not ending.ok)) + "".join(letter(place, script.commands[place].letter_in(ending)) for place in places)
        for ending in script.endings
        if not any(command.letter_in(ending) == "f" for command in passed)
    }
    last_edit = max((at for at, each in enumerate(changes) if any(change.is_code for change in each)), default=-1)
    checks = tuple(
        Check(
            kinds=tuple(sorted(script.purposes[place].kinds)),
            command=short(" ".join(script.commands[place].words)),
            exit=_exit(endings, column),
            filtered=script.commands[place].filtered,
            is_task=script.purposes[place].is_task,
            edited_after=place < last_edit,
            folder=short(_folder_of(script.commands[place], start)),
            checkout=checkouts.checkout_at(_folder_of(script.commands[place], start), script.commands, own),
            selection=tuple(map(short, selection_of(script.commands[place].words))),
        )
        for column, place in enumerate(places, 1)
    )
    is_plain = not checks or endings == {"0p", "1f"}
    return {"checks": checks, "endings": () if is_plain else tuple(sorted(endings))}


def _folder_of(command: Command, start: str) -> str:
    return posixpath.join(start, command.folder).rstrip("/")


def _whereabouts(
    call: Call, script: ShellCall, places: Sequence[int], changes: Sequence[list[Change]], working_folder: str
) -> dict[str, Any]:
    start = _start_folder(call, working_folder)
    edited = {
        checkouts.other_checkout(posixpath.join(start, change.path or command.folder), working_folder)
        for command, of_command in zip(script.commands, changes, strict=True)
        for change in of_command
        if change.is_code
    }
    is_away = checkouts.checkout_at(start, script.commands, working_folder)
    return {
        "edited_checkouts": tuple(sorted(edited - {""}))[:_MAX_FILES],
        "moves": () if is_away else checkouts.moves_by(script.commands, changes, places, call.output, working_folder),
    }


def _commit_points(script: ShellCall, places: Sequence[int], changes: Sequence[list[Change]]) -> Iterator[CommitPoint]:
    hiding = [at for at, each in enumerate(script.purposes) if each.opaque and script.commands[at].words[0] != "git"]
    last_edit = -1
    for place, command in enumerate(script.commands):
        last_edit = place if any(change.is_code for change in changes[place]) else last_edit
        if committing := as_committing(command):
            yield CommitPoint(
                subject=short(committing.subject),
                checks=sum(at < place for at in places),
                stale_checks=sum(at < last_edit for at in places),
                edits_code=last_edit >= 0,
                opaque=not script.endings or any(at < place for at in hiding),
                opaque_after=any(at > place for at in hiding),
            )


def _passed_in_silence(call: Call, script: ShellCall, tables: Tables, places: Sequence[int]) -> list[Command]:
    """`tsc | tail` hides the exit code, but it would have printed any error."""
    if call.withheld or len(call.output) > _QUIET_CHARS or results.final_code(call) != 0 or call.amended_at:
        return []
    if not _echoed(script).issuperset(results.printed_lines(call)):
        return []
    commands = (script.commands[place] for place in places)
    return [command for command in commands if not command.muted and passes_in_silence(command.words, tables)]


def _echoed(script: ShellCall) -> set[str | None]:
    return {printed_by(command.words) for command in script.commands if command.words[0] in {"echo", "printf"}}


def _exit(endings: set[str], column: int) -> Exit:
    if_zero, otherwise = ({ending[column] for ending in endings if ending[0] == code} for code in "01")
    if if_zero == {"p"} and otherwise == {"f"}:
        return "own"
    if if_zero | otherwise in ({"p"}, {"f"}):
        return "echoed"
    return "shared" if if_zero == {"p"} else "hidden"


def _ending(call: Call, script: ShellCall, tables: Tables, places: Sequence[int]) -> dict[str, Any]:
    signals = signals_in(call.output, tables, ignoring=_echoed(script))
    if script.endings and len(places) < sum(bool(purpose.kinds) for purpose in script.purposes):
        # A failure in the output may be that of the run under the stash.
        signals = tuple(signal for signal in signals if signal.passed)
    may_show_checks = any(map(_may_show_checks, script.commands, script.purposes))
    if not script.endings or not may_show_checks or results.is_preview(call):
        signals = tuple(signal for signal in signals if not signal.passed)
    has_failure = any(not signal.passed for signal in signals)
    # A build tool reports success even where it found no tests.
    names_tests = any(signal.kind != "any" for signal in signals) or has_failure
    return {
        "exit_code": results.final_code(call),
        "ended_at": call.amended_at if results.is_in_background(call) else None,
        "partial_output": results.is_unfinished(call),
        "signals": signals,
        "could_not_start": bool(places) and not signals and results.could_not_start(call),
        "ran_no_tests": bool(places) and not names_tests and ran_no_tests(call.output),
        "failed_in": tuple(map(short, failing_parts(plain_lines(call.output)))) if has_failure else (),
    }


def _may_show_checks(command: Command, purpose: Purpose) -> bool:
    """After `cp a b; cat notes.txt`, a line such as "3 passed" is only some file's text."""
    if purpose.kinds or purpose.opaque or purpose.implies or not purpose.known:
        return True
    words = unwrapped(command.words)
    return not purpose.reads_only and (git_arguments(words) or words)[0] in _MAY_SHOW_CHECKS
