import pytest

from tests.client.fixtures import machine  # noqa: F401
from tests.client.machine import todo_write
from tests.support.server import TODOBOARD, free_port


@pytest.fixture
def connected(machine, project):  # noqa: F811
    machine.output_of("connect", "claude-code", "--url", project.server.url, "--key", project.write_key)
    return machine


def problems_on(patient):
    done = patient.run("doctor")
    assert done.returncode == 1, done.stdout + done.stderr
    return "\n".join(line for line in done.stdout.splitlines() if line.startswith("problem"))


def test_a_fresh_machine_is_told_to_start_a_server(machine):  # noqa: F811
    assert "No server is known" in problems_on(machine)


def test_it_says_whether_a_hook_has_run_and_been_delivered(connected, project):
    assert "no hook has run yet. Restart" in connected.output_of("doctor")

    connected.hook("claude-code", todo_write("s", "t1", ("Read", "pending")))

    report = connected.output_of("doctor")
    assert "Its last hook ran" in report
    assert project.write_key not in report


def test_a_backlog_is_shown_with_its_cause(connected):
    connected.use(f"http://127.0.0.1:{free_port()}", "key")
    connected.hook("claude-code", todo_write("s", "t1", ("Read", "pending")))

    problems = problems_on(connected)

    assert "Cannot reach" in problems
    assert "1 record" in problems


def test_a_refused_key_and_a_failed_hook_are_named(connected, project):
    connected.use(project.server.url, "wrong").hook("claude-code", b"[]")

    problems = problems_on(connected)

    assert "refused the key" in problems
    assert "not a JSON object" in problems


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        (TODOBOARD, "/moved/todoboard", "/moved/todoboard, which is gone"),
        ('"hooks": {', '"disableAllHooks": true, "hooks": {', "disableAllHooks"),
        ('"PostToolUse"', '"Other"', "No hook runs on PostToolUse"),
        ("hook claude-code", "--version", "its hooks are gone"),
        ("}", "", "Cannot use"),
    ],
)
def test_a_fault_in_the_agents_settings_is_named(connected, old, new, told):
    path = connected.home / ".claude/settings.json"
    path.write_text(path.read_text().replace(old, new))

    assert told in problems_on(connected)
