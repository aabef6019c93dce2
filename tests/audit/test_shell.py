import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.audit.story import runs_of, shell_call, shell_facts
from todoboard.audit.calls.commands import commands_of

FAILED, PASSED = "3 failed, 40 passed in 1.20s", "43 passed in 1.20s"
SUITE = "test result: ok. 5 passed; 0 failed; 0 ignored"


def results(script, output="", exit_code=0):
    return " ".join(run.result for run in runs_of(script, output, exit_code))


@pytest.mark.parametrize(
    ("script", "commands"),
    [
        ("cd app && CI=1 pytest -q 2>&1 | tail -3", ["cd app", "pytest -q", "tail -3"]),
        ("git commit -m 'run pytest; then ship' # pytest", ["git commit -m run pytest; then ship"]),
        ("cat > run.sh <<'EOF'\npytest\nEOF\nls", ["cat", "ls"]),
        ('git commit -m "$(cat <<EOF\nIt isn\'t run :)\nEOF\n)"; ls', ["cat", "git commit -m It isn't run :)", "ls"]),
        ("python - <<EOF 2>&1 | tail; ls\nx\nEOF\npwd", ["python -", "tail", "ls", "pwd"]),
        ("echo 'a <<EOF'\nls\nEOF", ["echo a <<EOF", "ls", "EOF"]),
        ("bash -c 'cat <<EOF\nx\nEOF\nls'", ["cat", "ls"]),
        ("a | b | c # note\nd > f", ["a", "b", "c", "d"]),
        ("pytest \\\n  -q > log -x\n\\ls", ["pytest -q -x", "ls"]),
        ('PY=.venv/bin/python; $PY -m pytest "$OTHER"', [".venv/bin/python -m pytest $OTHER"]),
        ('for p in a b; do ls "$p/x"; done', ["ls a/x", "ls b/x"]),
        ("while read -r f; do ls; done < <(find .)", ["ls"]),
        ('run() { "$@"; }; unused() { ls; }; run pytest -q', ["pytest -q"]),
    ],
)
def test_a_script_splits_into_its_commands(script, commands):
    assert [" ".join(command.words) for command in commands_of(shell_call(script))] == commands


@pytest.mark.parametrize(
    ("script", "if_zero", "otherwise"),
    [
        ("cd app &&\n  pytest > log 2>&1 && echo done\n", "passed", "failed"),
        ("source .venv/bin/activate && time (pytest)", "passed", "failed"),
        ("set -o pipefail; pytest | tail", "passed", "failed"),
        ("pytest | tail; exit ${PIPESTATUS[0]}", "passed", "failed"),
        ("pytest; rc=$?; git status; exit $rc", "passed", "failed"),
        ("pytest || { echo no; exit 1; }", "passed", "failed"),
        ("pytest & wait $!", "passed", "failed"),
        ("trap 'kill $pid' EXIT; pytest", "passed", "failed"),
        ("{ pytest || exit 1; } > log; ls > /dev/null; true", "passed", "failed"),
        ("! pytest", "failed", "passed"),
        ("npm ci && npm test", "passed", "unknown"),
        ("set -e\npytest\nruff check", "passed passed", "unknown unknown"),
        ("pytest && ruff check 2>&1 | tail", "passed unknown", "failed"),
        ("set -o pipefail; pytest | grep x", "passed", "unknown"),
        ("ls x || pytest", "unknown", "failed"),
        ("if false; then pytest; fi", "", ""),
        ("exit; pytest", "", ""),
        ("flake8 --exit-zero", "unknown", "failed"),
    ],
)
def test_the_exit_code_tells_as_much_as_the_script_lets_it(script, if_zero, otherwise):
    assert (results(script), results(script, exit_code=1)) == (if_zero, otherwise)


@pytest.mark.parametrize(
    "script",
    [
        "set -e; if pytest > log; then :; else :; fi",
        "set -e; set +e; pytest; echo done",
        "set -e; check() { pytest; true; }; check && ls",
        "set -e; pytest && ls; true",
        "pytest | tail; set -o pipefail",
        "pytest &",
        "export out=$(pytest)",
        "trap 'exit 0' EXIT; pytest",
        "for f in tests/*; do pytest $f; done",
        "ls | xargs -n1 sh -c 'pytest $0'",
        "docker run -d app pytest",
    ],
)
def test_a_script_that_may_hide_a_failure_proves_nothing(script):
    assert results(script) == "unknown"


@pytest.mark.parametrize(
    ("script", "output", "exit_code", "expected"),
    [
        ("pytest > log && echo fine || echo broken", "fine", 0, "passed"),
        ("pytest > log && echo fine || echo broken", "broken", 0, "failed"),
        ('pytest | tail -0; echo "exit: ${PIPESTATUS[0]}"', "exit: 1", 0, "failed"),
        ('pytest; echo "exit: $?"', "exit: 143", 0, "unknown"),
        ('mypy; echo "rc=$?"; ruff check; echo "rc=$?"', "rc=1\nrc=0", 0, "failed passed"),
        ("pytest > log; echo $?; grep -c x log", "0", 0, "unknown"),
        ("pytest > log; echo OK", "OK", 0, "unknown"),
        ('ruff check; pytest > log && echo "All checks passed!"; true', "All checks passed!", 0, "unknown unknown"),
        ("for f in $(ls); do pytest $f; done; pytest b > log; true", f"{PASSED}\n{PASSED}", 0, "unknown unknown"),
        ("cd nope && pytest", "bash: cd: nope: No such file or directory", 1, "unknown"),
        ("pytest && ruff check", PASSED, 1, "passed failed"),
        ("mypy && pytest | tail", PASSED, 0, "passed passed"),
        ("cargo test && cargo clippy", "error: could not compile `core` (lib test)", 101, "failed"),
        ("cargo test && cargo clippy", SUITE, 101, "unknown unknown"),
        ("cargo test | head", SUITE, 0, "unknown"),
        ("cargo test | grep 'test result'", SUITE, 0, "passed"),
        ("go test ./...", "Command timed out\nok  \texample.com/a\t0.1s", 143, "unknown"),
        ("go test -run Nothing", "ok  \texample.com/a\t0.1s [no tests to run]", 0, "unknown"),
        ("pytest a | tail; pytest b | head -1", PASSED, 0, "unknown unknown"),
        ("pytest a; pytest b", FAILED, 0, "failed passed"),
        ("npx tsc --noEmit | head", "", 0, "passed"),
        ("npx tsc --noEmit | grep cart", "", 0, "unknown"),
        ("npx tsc --noEmit > log; true", "", 0, "unknown"),
        ("timeout 9 npx tsc --noEmit | head", "", 0, "unknown"),
        ("cp a b; cat old.log", PASSED, 0, ""),
        ("pytest; if (", PASSED, 0, ""),
        ("pytest; if (", FAILED, 0, "failed"),
    ],
)
def test_the_output_tells_which_way_a_script_went(script, output, exit_code, expected):
    assert results(script, output, exit_code) == expected


@pytest.mark.parametrize(
    ("command", "passed", "failed"),
    [
        ("mix test", "1 doctest, 4 tests, 0 failures", "1 doctest, 4 tests, 2 failures"),
        ("flutter test", "00:02 +5 ~1: All tests passed!", "00:02 +2 -3: Some tests failed."),
        ("swift test", "✔ Test run with 2 tests passed after 1 second.", "✘ Test run with 2 tests in 1 suite failed"),
        ("sbt test", "[info] Tests: succeeded 2, failed 0", "[info] Tests: succeeded 1, failed 1"),
        ("bazel test //...", "Executed 2 out of 2 tests: 2 tests pass.", "Executed 1 out of 1 test: 1 fails locally."),
        ("phpstan", " [OK] No errors", " [ERROR] Found 1 error"),
        ("pytest --cov", PASSED, f"FAIL Required test coverage of 90% not reached.\n{PASSED}"),
        ("vitest run", "Tests  5 passed (5)", "Tests  5 passed (5)\nErrors  1 error"),
    ],
)
def test_summaries_behind_a_pipe(command, passed, failed):
    assert [results(f"{command} | tail", output) for output in (passed, failed)] == ["passed", "failed"]


PIECES = [*"a '\"\\$(){}[]<>|&;\n#`!=\f\0é", "<<A", "\nA\n", "$(", "fi", "if ", "then ", "pytest", "case ", "$@", "cd "]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_broken_shell_never_fails(script):
    assert all(command.words for command in commands_of(shell_call(script)))
    assert shell_facts(script).role in {"read", "command"}


@pytest.mark.parametrize(
    "script",
    [
        "$(" * 5000,
        "( " * 500 + "pytest" + " )" * 500,
        "f() { f; f; }; f",
        "pytest; " * 5000,
        "cat <<A\nA\n" * 5000,
        "a|" * 20000,
    ],
    ids=["unclosed", "deep", "recursive", "long", "heredocs", "pipes"],
)
def test_a_script_past_the_limits_proves_nothing(script):
    assert shell_facts(script).opaque
    assert results(script, PASSED) == ""
