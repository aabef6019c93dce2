import os
import re

import pytest

from tests.client.fixtures import machine  # noqa: F401
from tests.client.machine import todo_write
from tests.support.events import plan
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


def test_a_damaged_record_is_counted_once_however_often_its_batch_is_tried(machine, own_server):  # noqa: F811
    project = own_server.project()
    machine.use(own_server.url, project.write_key)
    for call_id in ("lost", "kept"):
        machine.hook("claude-code", todo_write("s", call_id, ("Read", "pending")))
    os.truncate(machine.records()[0], 40)
    own_server.start()
    machine.drained()

    assert "dropped 1 damaged record" in machine.output_of("doctor")


def resend_command_on(patient):
    return re.search(r"with the current key, run `\S+ (doctor --resend \w+)`", problems_on(patient))[1].split()


def test_the_backlog_of_a_replaced_key_can_be_sent_with_the_new_one(machine, project):  # noqa: F811
    machine.use(project.server.url, "revoked").hook("claude-code", todo_write("backlog", "t1", ("Read", "pending")))
    machine.use(project.server.url, project.write_key)
    command = resend_command_on(machine)
    assert project.session("backlog") is None

    assert "Sent 1 record" in machine.output_of(*command)

    assert project.session("backlog")["todos"][0]["content"] == "Read"
    assert "not yet at" not in machine.output_of("doctor")
    assert "No spool is called" in machine.run(*command).stdout


def test_a_backlog_that_the_new_key_may_not_write_is_kept(machine, project):  # noqa: F811
    server = project.server
    project.send(plan("not-hers", "Read"))
    machine.use(server.url, "revoked").hook("claude-code", todo_write("not-hers", "t1", ("Read", "pending")))
    options = ["--scope", "write", "--project", project.name, "--user", project.add_person("reviewer")]
    machine.use(server.url, server.output_of("key", "create", *options))

    done = machine.run(*resend_command_on(machine))

    assert (done.returncode, "Kept 1 record" in done.stdout) == (1, True)
    assert len(machine.records()) == 1
