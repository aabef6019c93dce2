import pytest
from hypothesis import given
from hypothesis import strategies as st

from todoboard.audit.checks.shell import parse


@pytest.mark.parametrize(
    ("script", "commands"),
    [
        ("cd app && CI=1 pytest -q 2>&1 | tail -3", ["cd app", "pytest -q", "tail -3"]),
        ("git commit -m 'run pytest; then ship' # pytest", ["git commit -m run pytest; then ship"]),
        ("cat > run.sh <<'EOF'\npytest\nEOF\nls", ["cat", "ls"]),
        ('git commit -m "$(cat <<EOF\npytest isn\'t run :)\nEOF\n)"; ls', ["git commit -m $(…)", "ls", "cat"]),
        ("out=$(pytest)", ["pytest"]),
        ("pytest \\\n  -q", ["pytest -q"]),
        ("if ! pytest; then exit 1; fi", ["pytest", "exit 1"]),
        ("echo 'never closed", ["echo never closed"]),
    ],
)
def test_a_script_splits_into_its_commands(script, commands):
    assert [" ".join(command.words) for command in parse(script)] == commands


@pytest.mark.parametrize(
    ("script", "exit_code"),
    [
        ("pytest", "own"),
        ("cd app &&\n  pytest > log 2>&1 && echo done\n", "own"),
        ("(cd app && pytest)", "own"),
        ("set -o pipefail; pytest | tail", "own"),
        ("pytest && ruff check | tail", "shared"),
        ("set -e\npytest\nruff check", "shared"),
        ('pytest; echo "exit: $?"', "echoed"),
        ("pytest | tail", "hidden"),
        ("set -o pipefail; pytest | grep x", "hidden"),
        ("pytest || true", "hidden"),
        ("pytest; git status", "hidden"),
        ("pytest &", "hidden"),
        ("{ pytest && ruff check; } | tail", "hidden"),
        ("(pytest && ruff check) 2>&1 | tail", "hidden"),
        ("echo $(pytest)", "hidden"),
    ],
)
def test_what_follows_a_command_decides_whether_its_exit_code_shows(script, exit_code):
    assert [command.exit for command in parse(script) if command.words[0] == "pytest"] == [exit_code]


@given(st.lists(st.sampled_from([*"a '\"\\$(){}<>|&;\n#`\f", "<<A", "$(", "fi", "if"]), max_size=30).map("".join))
def test_broken_shell_never_fails(script):
    assert all(command.words for command in parse(script))


def test_deep_nesting_does_not_exhaust_the_stack():
    assert len(parse("$(" * 5000)) < 5000
