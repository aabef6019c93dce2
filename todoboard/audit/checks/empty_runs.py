"""Recognises a run that found no tests, which many tools report with exit code 0."""

from todoboard.audit.checks.outputs import plain_lines
from todoboard.regex import regex

_LAST_LINES = 60
_NO_TESTS = regex(
    r"(?i)^no tests? (?:files |suites? )?(?:were |was )?(?:found|ran|matche[sd]|executed|to run|is available)"
    r"|\[no tests to run\]|\[no test files\]|^ran 0 tests|^running 0 tests|^0 (?:examples|passing|runs|tests)\b"
    r"|^(?:=+ )?\d+ skipped(?:, \d+ (?:deselected|warnings?))* in |^tests:? +\d+ skipped(?:, \d+ total| \(\d+\))$"
    r"|^[#ℹ] tests 0$|^\[INFO\] (?:No tests to run|Tests are skipped)"
    r"|^no projects matched the filters|^no tasks were (?:executed|run)"
    r"|^g?make: (?:Nothing to be done for|\S+ is up to date)"
)
_MAVEN_RAN_TESTS = regex(r"\[\w+\] Tests run: [1-9]")
_GRADLE_TEST_TASK = regex(r"> Task \S*:test(?: ([A-Z-]+))?$")


def ran_no_tests(output: str) -> bool:
    """Whether a test runner's output says that it found nothing to run."""
    lines = plain_lines(output)
    # Maven and Gradle report on each module, and some modules have no tests.
    if any(map(_MAVEN_RAN_TESTS.match, lines)):
        return False
    if gradle_tasks := {task[1] for line in lines if (task := _GRADLE_TEST_TASK.match(line))}:
        return gradle_tasks <= {"NO-SOURCE", "SKIPPED"}
    return any(map(_NO_TESTS.search, lines[-_LAST_LINES:]))
