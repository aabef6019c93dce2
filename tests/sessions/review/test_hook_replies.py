"""The real hook, sender and server, with payloads in place of an agent."""

import json
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.client.machine import todo_write
from tests.sessions.review.people import Person
from tests.support.events import plan
from todoboard.client import catching_up, inbox, listening
from todoboard.client.connection import Connection

AGENT = "claude-code"


@pytest.fixture(scope="module")
def ana(project):
    return Person(project)


@pytest.fixture
def connected(machine, project):
    return machine.use(project.server.url, project.write_key)


@pytest.fixture
def silent_url():
    """Takes connections and never answers."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"


def event(session, name, **fields):
    return {"session_id": session, "cwd": "/home/dev/web", "hook_event_name": name, **fields}


def hook(machine, payload, agent=AGENT):
    done = machine.run("hook", agent, stdin=json.dumps(payload).encode())
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout) if done.stdout else None


def context_of(reply):
    return reply["hookSpecificOutput"]["additionalContext"]


def drop_a_step(machine, session):
    hook(machine, todo_write(session, "t1", ("Fix the redirect", "in_progress"), ("Write a migration", "pending")))
    hook(machine, todo_write(session, "t2", ("Fix the redirect", "completed")))


def test_each_is_off_until_it_is_turned_on_for_that_agent(connected, ana):
    listening.choose("codex", feedback=True, second_look=True)
    drop_a_step(connected, "off")
    connected.drained()
    ana.tell("off", "Hello")
    assert [hook(connected, event("off", name)) for name in ("PostToolBatch", "Stop")] == [None, None]

    listening.choose(AGENT, second_look=True)
    said = context_of(hook(connected, event("off", "Stop")))
    assert ("Write a migration" in said, "Hello" in said) == (True, False)


def test_parallel_hooks_deliver_a_comment_once(connected, project, ana):
    listening.choose(AGENT, feedback=True)
    project.send(plan("once", "Read"))
    ana.tell("once", "Use the staging database.")
    assert hook(connected, event("once", "PostToolBatch", agent_id="a subagent")) is None

    with ThreadPoolExecutor() as pool:
        replies = list(pool.map(lambda _: hook(connected, event("once", "PostToolBatch")), range(4)))

    [reply] = filter(None, [*replies, hook(connected, event("once", "UserPromptSubmit", prompt="Go on"))])
    assert reply["hookSpecificOutput"]["hookEventName"] == "PostToolBatch"
    assert f"{ana.name} commented on the plan:\n> Use the staging" in context_of(reply)
    assert "Delivered to the agent" in ana.page("once")


def test_the_second_look_waits_for_what_is_still_spooled_and_comes_once(connected, project):
    listening.choose(AGENT, second_look=True)
    drop_a_step(connected, "look")
    assert hook(connected, event("look", "Stop", stop_hook_active=True)) is None

    reply = hook(connected, event("look", "Stop"))

    assert "“Write a migration” was pending" in context_of(reply)
    connected.drained()
    assert project.session("look")["state"] == "working"
    assert hook(connected, event("look", "Stop")) is None


def test_there_is_no_second_look_while_events_are_missing(machine, project, monkeypatch):
    project.send(plan("behind", "> Fix the redirect", "Write a migration"), plan("behind", "x Fix the redirect"))
    connection = Connection(project.server.url, project.write_key)
    spool = inbox.Spool.of(connection)
    record = spool.append([plan("behind", "x Fix the redirect", "Write a migration")])
    monkeypatch.setattr(catching_up, "wake_sender", lambda spool: None)
    monkeypatch.setattr(catching_up, "CATCH_UP_SECONDS", 0.1)

    assert inbox.Inbox(connection, "behind").take(second_look=True) == ""
    spool.remove(record)
    assert "Write a migration" in inbox.Inbox(connection, "behind").take(second_look=True)


def test_a_lost_acknowledgement_is_sent_later_and_repeats_nothing(machine, project, ana, monkeypatch):
    project.send(plan("lost", "Read"))
    ana.tell("lost", "Only once")
    box, post = inbox.Inbox(Connection(project.server.url, project.write_key), "lost"), inbox._post

    def lose_receipts(connection, body):
        if body["ack"]:
            raise ConnectionResetError
        return post(connection, body)

    with monkeypatch.context() as patch:
        patch.setattr(inbox, "_post", lose_receipts)
        assert ["Only once" in box.take() for _ in range(2)] == [True, False]
    assert "Delivered to the agent" not in ana.page("lost")

    assert box.take() == ""
    assert "Delivered to the agent" in ana.page("lost")


def test_a_server_that_hangs_is_given_up_on_and_then_left_alone(machine, monkeypatch):
    monkeypatch.setattr(inbox, "ANSWER_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        connection = Connection(f"http://127.0.0.1:{listener.getsockname()[1]}", "key")
        assert [inbox.Inbox(connection, name).take(second_look=True) for name in "abc"] == ["", "", ""]
        listener.settimeout(15)
        listener.accept()[0].close()
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_the_agent_goes_on_without_the_server(machine, project, silent_url):
    listening.choose(AGENT, feedback=True, second_look=True)
    for url in (silent_url, project.server.url):
        machine.use(url, "an unknown key")
        assert [hook(machine, event("away", name)) for name in ("Stop", "PostToolBatch")] == [None, None]


def test_with_both_off_the_hook_loads_nothing_for_them(connected):
    command = [sys.executable, "-X", "importtime", "-m", "todoboard", "hook", AGENT]
    payload = json.dumps(event("quiet", "Stop"))
    loaded = subprocess.run(command, env=connected.env, input=payload, capture_output=True, text=True).stderr
    assert "todoboard.client.spool" in loaded
    assert [name for name in ("client.replies", "client.listening", "client.inbox", "httpx") if name in loaded] == []


def test_codex_is_told_once_that_it_patched_a_file_which_claude_code_had_edited(connected):
    for agent in (AGENT, "codex"):
        listening.choose(agent, feedback=True)
    edit = {"tool_name": "Edit", "tool_input": {"file_path": "/home/dev/web/slug.py"}, "tool_response": {}}
    command = "*** Begin Patch\n*** Update File: slug.py\n@@\n-a\n+b\n*** End Patch\n"
    patch = {"tool_name": "apply_patch", "tool_input": {"command": command}, "tool_response": "Exit code: 0\nOutput:\n"}
    for agent, session, used in ((AGENT, "earlier", edit), ("codex", "later", patch)):
        hook(connected, event(session, "SessionStart"), agent)
        first = hook(connected, event(session, "PostToolUse", tool_use_id="e1", **used), agent)
    connected.drained()
    replies = [first, *(hook(connected, event("later", "UserPromptSubmit", prompt=text), "codex") for text in "ab")]
    assert ["edited `slug.py` before you did" in context_of(reply) for reply in replies if reply] == [True]
    assert hook(connected, event("earlier", "PostToolBatch")) is None
