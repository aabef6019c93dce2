"""Compares what a statement narrows itself to, such as "the parser tests", with what a run covered."""

import re

from todoboard.audit.checks.selections import are_other_suites, suites_in
from todoboard.audit.replies.statements import Statement
from todoboard.audit.replies.words import TOOLS
from todoboard.audit.runs import Run
from todoboard.regex import regex

_FULL_SUITE = regex(r"(?i)\b(?:full|whole|entire) (?:test )?suite")
_WHOLE_SUITE = frozenset({"unit", "existing"})
_THE_REST = frozenset({"other", "remaining", "rest"})
_VAGUE = _THE_REST | {"this", "new", "existing", "relevant", "related", "affected", "targeted", "focused", "updated"}
_SELECTS = regex(
    r" (?:-run|-k|-t|-g|--grep|--filter|--tests|--test-?[nN]ame-?[pP]attern|--testPathPatterns?|-Dtest)[ =]"
    r"|\.(?:py|[jt]sx?|rb|php|exs|test|spec)\b|::|cargo test (?:-\S++ ){0,5}\w"
)
_SHORTEST_NAME = 3


def speaks_of(statement: Statement, run: Run) -> bool:
    """False where the statement names another suite, tool or place than the run's, as CI or the commit's hooks."""
    command, part = run.check.command.lower(), set(statement.part)
    if "ci" in part:
        return bool(re.search(r"\bci\b", command))
    if part & {"hooks", "precommit"}:
        return bool(run.record.facts.clues.hook) or "pre-commit" in command
    if are_other_suites(" ".join(part).replace("end-to-end", "e2e"), command):
        return False
    tools = {word for name in part for word in name.split() if word in TOOLS}
    return not tools or run.check.is_task or any(tool in command for tool in tools)


def says_more_than(statement: Statement, run: Run) -> bool:
    """Whether the statement is about the full suite, and the run took only some tests."""
    return statement.check == "test" and run.check.scope.picks_tests and bool(_FULL_SUITE.search(statement.text))


def mentions(statement: Statement, run: Run) -> bool:
    """Whether the run's command names the part."""
    return _names_the_part(statement, run.check.command)


def failure_is_within(statement: Statement, run: Run) -> bool:
    """Whether what failed in this run is among what the statement says passed."""
    clues = [record.facts.clues for record in run.records]
    passed = next((each.passed_count for each in reversed(clues) if each.passed_count), None)
    if statement.count and passed and statement.count < passed + (not statement.says_all):
        return False
    part = set(statement.part)
    if part & _THE_REST:
        return False
    failures = " ".join(name for each in clues for name in (*each.failed_tests, *each.failed_files))
    if statement.check != "test" or not part or mentions(statement, run) or _names_the_part(statement, failures):
        return True
    if part <= _WHOLE_SUITE:
        return "unit" not in part or suites_in(failures) <= {"unit"}
    is_counted = bool(statement.count and passed and statement.count > passed)
    return is_counted or part <= TOOLS or bool(_SELECTS.search(run.check.command))


def _names_the_part(statement: Statement, text: str) -> bool:
    squeezed = _letters(text)
    names = (_letters(name) for name in statement.part if name not in _VAGUE)
    return any(len(name) >= _SHORTEST_NAME and name in squeezed for name in names)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.lower())
