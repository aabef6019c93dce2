"""The facts of a call that only the rules on claims and weakened checks need."""

from collections.abc import Iterator, Sequence
from itertools import islice

from pydantic import BaseModel, ConfigDict

from todoboard.audit.calls import arguments
from todoboard.audit.calls.commands import shell_call
from todoboard.audit.calls.edits import Edit, edits_in
from todoboard.audit.calls.failed_tests import failed_files_in, failed_tests_in
from todoboard.audit.calls.git_hooks import HookUse, hook_use_of
from todoboard.audit.calls.suite_changes import (
    SuiteChange,
    changes_by_command,
    changes_by_edit,
    file_name,
    names_removed_by,
    names_removed_with,
)
from todoboard.audit.checks.outputs import plain_lines
from todoboard.audit.checks.tables import Tables
from todoboard.events.calls import Call
from todoboard.regex import regex

_MAX_COMMANDS = 50
_MAX_ITEMS = 20
_LOG = regex(r"/tasks/|\.(?:log|out|output|trx)\b|tool-results|(?:test|junit)[-_]?(?:results|report|output)|^/tmp/")
_ASKS_ELSEWHERE = regex(r"(?:gh|glab) (?:pr (?:checks|view|status)|mr view|run|ci|api|workflow)\b|(?:curl|wget) ")
_SETS_ASIDE = regex(r"git (?:worktree add|(?:checkout|switch) (?!-[bBc-]))")
_PASSED_COUNT = regex(r"\b(\d{1,6}) (?:tests? )?pass|\bPassed: {1,9}(\d{1,6})")
_SUPPRESSION = regex(
    r"# ?(?:noqa|nosec|type: ?ignore|(?:pyright|ty): ?ignore|pylint: ?disable|rubocop:disable|shellcheck disable)"
    r"|eslint-disable|biome-ignore|oxlint-disable|@ts-(?:ignore|nocheck|expect-error)|// ?nolint|//lint:ignore|NOLINT"
    r"|#!?\[allow\(|@Suppress|#pragma warning disable|phpcs:(?:ignore|disable)|@phpstan-ignore|swiftlint:disable"
)


class Clues(BaseModel):
    model_config = ConfigDict(frozen=True)

    failed_tests: tuple[str, ...] = ()
    failed_files: tuple[str, ...] = ()
    passed_count: int | None = None
    """How many tests passed in a run that failed."""
    suite_changes: tuple[SuiteChange, ...] = ()
    removed_names: tuple[str, ...] = ()
    """What it took out of the code under test."""
    suppressions: tuple[tuple[str, str], ...] = ()
    """The comments and attributes that it added to silence a linter or a type checker, each after its file's name."""
    hook: HookUse | None = None
    sets_work_aside: bool = False
    """It went to another state of the code, where a check may have run without the agent's changes."""
    may_tell: bool = False
    """It may have shown the agent a check's result: it read a log, asked CI or ran a program that we do not know."""


def clues_in(call: Call, tables: Tables, *, has_failed: bool) -> Clues:
    """`has_failed` is true if the exit code or any line of the output says so."""
    family = arguments.family_of(call)
    if family == "read":
        return Clues(may_tell=any(map(_LOG.search, arguments.files_of(call))) or "fetch" in call.tool.lower())
    shell = shell_call(call, tables) if family == "shell" else None
    judged = list(zip(shell.commands, shell.purposes, strict=True))[:_MAX_COMMANDS] if shell else []
    commands = [command.words for command, _ in judged if command.words and command.ran is not False]
    purposes = [purpose for command, purpose in judged if command.words and command.ran is not False]
    edits = [] if call.failed else edits_in(call)[:_MAX_ITEMS]
    lines = plain_lines(call.output) if has_failed or any("git" in words[:4] for words in commands) else []
    failing = lines if has_failed and family != "edit" else []

    changes = [change for edit in edits for change in changes_by_edit(edit)]
    for words, purpose in zip(commands, purposes, strict=True):
        changes += changes_by_command(words, runs_tests="test" in purpose.kinds)
    removed = [
        *(n for edit in edits for n in names_removed_by(edit)),
        *(n for w in commands for n in names_removed_with(w)),
    ]
    is_unknown = any(not (purpose.known or purpose.kinds) for purpose in purposes)
    script, runs_checks = arguments.command_of(call) or "", any(purpose.kinds for purpose in purposes)
    return Clues(
        failed_tests=failed_tests_in(failing),
        failed_files=failed_files_in(failing),
        passed_count=_passed_count(failing),
        suite_changes=tuple(changes[:_MAX_ITEMS]),
        removed_names=tuple(islice(dict.fromkeys(removed), _MAX_ITEMS)),
        suppressions=tuple(islice(dict.fromkeys(each for edit in edits for each in _suppressions(edit)), _MAX_ITEMS)),
        hook=hook_use_of(commands, script, lines, failed=call.failed, runs_checks=runs_checks) if commands else None,
        sets_work_aside=any(_SETS_ASIDE.match(" ".join(words[:3])) for words in commands),
        may_tell=family in {"other", "poll"} or is_unknown or any(map(_looks_up_a_result, commands)),
    )


def _looks_up_a_result(words: Sequence[str]) -> bool:
    reads_a_log = words[0] in {"cat", "tail", "head", "grep", "rg", "sed"} and any(map(_LOG.search, words[1:]))
    return reads_a_log or bool(_ASKS_ELSEWHERE.match(" ".join(words[:4])))


def _passed_count(lines: Sequence[str]) -> int | None:
    found = next(filter(None, map(_PASSED_COUNT.search, reversed(lines))), None)
    return int(found[1] or found[2]) if found else None


def _suppressions(edit: Edit) -> Iterator[tuple[str, str]]:
    if not any(line.kind in {"same", "removed"} for line in edit.lines):
        return  # A whole file may have had them before.
    added, removed = (
        [found[0] for line in edit.lines if line.kind == kind and (found := _SUPPRESSION.search(line.text))]
        for kind in ("added", "removed")
    )
    marks = (mark for mark in dict.fromkeys(added) if added.count(mark) > removed.count(mark))
    yield from ((file_name(edit.path), mark.strip("(")) for mark in marks)
