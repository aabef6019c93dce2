import json
import os
import socket
import subprocess
import sys

import pytest

from tests.client.fixtures import machine  # noqa: F401
from tests.client.machine import plan_of, todo_write
from tests.support.server import TODOBOARD, eventually, free_port
from todoboard.sources.agents import AGENT_NAMES

SECRET = "ghp_" + "a1" * 18
STEP = ("Read", "in_progress")


@pytest.fixture
def offline(machine):  # noqa: F811
    return machine.use(f"http://127.0.0.1:{free_port()}", "key")


@pytest.fixture
def online(machine, project):  # noqa: F811
    return machine.use(project.server.url, project.write_key)


def test_a_payload_reaches_the_board_and_its_replay_changes_nothing(online, project):
    for _ in range(2):
        online.hook("claude-code", todo_write("replayed", "t1", STEP))
    online.drained()

    session = project.session("replayed")
    assert (plan_of(session), session["tool_calls"], session["repository"]) == ([STEP], 1, "web")


def test_nothing_is_lost_while_the_server_is_down(offline, own_server):
    project = own_server.project()
    offline.use(own_server.url, project.write_key)
    for number, status in enumerate(["pending", "in_progress", "completed"]):
        offline.hook("claude-code", todo_write("outage", f"t{number}", ("Read", status)))

    own_server.start()

    offline.drained()
    assert (plan_of(project.session("outage")), project.session("outage")["revision"]) == ([("Read", "completed")], 3)


def test_the_hook_returns_and_frees_the_agents_pipes_while_the_server_hangs(offline):
    reading, writing = os.pipe()
    with socket.create_server(("127.0.0.1", 0)) as hanging, open(reading) as pipe:
        offline.use(f"http://127.0.0.1:{hanging.getsockname()[1]}", "key")
        payload = json.dumps(todo_write("s", "t1", STEP)).encode()
        options = {"env": offline.env, "capture_output": True, "pass_fds": [writing], "timeout": 20}
        subprocess.run([TODOBOARD, "hook", "claude-code"], input=payload, check=True, **options)
        os.close(writing)

        assert pipe.read() == ""
        assert len(offline.records()) == 1


@pytest.mark.parametrize(
    "payload", [b"", b"{", b"[]", b"\xff\x00", b"[" * 100_000, b'{"hook_event_name": "Stop"}'], ids=len
)
def test_a_bad_payload_exits_0_in_silence_and_doctor_hears_of_it(offline, payload):
    offline.hook("claude-code", payload)

    assert offline.records() == []
    assert (offline.state / "last-hook-claude-code.txt").read_text().strip() not in ("", "spooled")


@pytest.mark.parametrize("arguments", [[], ["no-such-agent"]])
def test_a_wrong_command_line_exits_0_too(offline, arguments):
    done = offline.run("hook", *arguments)

    assert (done.returncode, done.stdout) == (0, "")
    assert "claude-code" in done.stderr


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_payload_as_powershell_pipes_it_is_read(offline, encoding):
    offline.hook(
        "claude-code", json.dumps(todo_write("s", "t1", ("Zoë", "pending")), ensure_ascii=False).encode(encoding)
    )

    assert "Zoë" in repr(offline.spooled())


def test_the_spool_is_private_and_holds_no_secret(offline):
    request = {"hook_event_name": "PermissionRequest", "tool_name": "Bash", "tool_input": {"command": f"gh {SECRET}"}}
    offline.hook("claude-code", {"session_id": "s", **request})

    assert "gh [redacted GitHub token]" in repr(offline.spooled())
    assert not offline.state.stat().st_mode & 0o077
    for path in offline.state.rglob("*.json"):
        assert SECRET not in path.read_text()
        assert not path.stat().st_mode & 0o077


def test_a_wait_keeps_its_exact_words_through_a_parallel_result_and_a_reminder(online, project):
    request = {"hook_event_name": "PermissionRequest", "tool_name": "Bash", "tool_input": {"command": "git push"}}
    reminder = {"hook_event_name": "Notification", "notification_type": "permission_prompt", "message": "Permission?"}
    for payload in (request, todo_write("reminded", "t1", STEP), reminder):
        online.hook("claude-code", {"session_id": "reminded", **payload})
    online.drained()

    assert project.session("reminded")["waiting"]["reason"] == "git push"


def test_only_the_chosen_folders_are_reported(offline):
    (offline.home / "work").mkdir()
    offline.output_of("connect", "codex", "--only", "work")
    for name in ("work", "diary"):
        offline.hook("claude-code", todo_write(name, "t1", STEP, cwd=str(offline.home / name)))

    assert {event["session"] for event in offline.spooled()} == {"work"}


def test_damaged_settings_stop_reporting_rather_than_lift_the_limits(offline):
    offline.output_of("connect", "codex", "--no-content")
    (offline.state / "settings.json").write_text("{")

    offline.hook("claude-code", todo_write("s", "t1", STEP))

    assert offline.records() == []


def test_the_sender_does_not_import_from_the_agents_folder(online, project):
    (online.home / "json.py").write_text("raise SystemExit")

    online.hook("claude-code", todo_write("shadowed", "t1", STEP))

    assert eventually(lambda: project.session("shadowed"))["tool_calls"] == 1


@pytest.mark.parametrize("agent", AGENT_NAMES)
def test_the_hook_imports_nothing_slow(offline, agent):
    command = [sys.executable, "-X", "importtime", TODOBOARD, "hook", agent]
    payload = json.dumps(todo_write("s", "t1", STEP))

    listing = subprocess.run(command, env=offline.env, input=payload, capture_output=True, text=True).stderr

    loaded = {line.rpartition("|")[2].strip() for line in listing.partition("| site\n")[2].splitlines()}
    assert "todoboard.client.spool" in loaded
    slow = {"click", "pydantic", "httpx", "typing", "pathlib", "subprocess", "dataclasses", "hashlib", "logging"}
    assert not loaded & slow
