"""The sender ends the session of an agent whose process is gone, and of no other."""

import json
import os
import subprocess
import sys
import threading
import time
from contextlib import contextmanager

import pytest

from tests.client.stand_in import stand_in
from tests.support.server import TODOBOARD, eventually
from tests.waits.agents import before, prompt, request
from todoboard.client import processes
from todoboard.client.connection import Connection
from todoboard.client.sender.agents import AgentWatch
from todoboard.client.sender.loop import Sender
from todoboard.client.spool import Spool

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Needs /proc.")

# The `true` keeps the shell between the agent and its hook.
AGENT = """
import subprocess, sys
for payload in sys.argv[2:]:
    subprocess.run(["sh", "-c", '"$0" hook claude-code; true', sys.argv[1]], input=payload.encode())
sys.stdin.read()
"""
REPORTER = """
import sys
from todoboard.client.reporter import Reporter
board = Reporter("s")
if sys.argv[1] == "with":
    board.__enter__()
board.state("waiting", reason="May I?")
"""


@contextmanager
def running(*arguments, env=None):
    with subprocess.Popen([sys.executable, "-c", *arguments], stdin=subprocess.PIPE, env=env) as process:
        try:
            yield process
        finally:
            process.kill()


def states(server):
    return [event["state"] for _, event in server.stored if event["type"] == "state"]


def ends_spooled(spool):
    AgentWatch(spool).poll()
    return [event for name in spool.records() for event in spool.read(name)["events"]]


@pytest.fixture
def spool(machine):
    return Spool.of(Connection("http://127.0.0.1:1", "key"))


def change_note(spool, **changes):
    [name] = spool.names(processes.FOLDER)
    spool.write(name, spool.read(name) | changes)
    return name


@pytest.mark.parametrize("earlier", [[prompt()], []])
def test_an_agent_killed_at_a_prompt_ends_but_its_hooks_shell_ending_means_nothing(machine, earlier):
    payloads = [json.dumps({"session_id": "s", **each}) for each in (*earlier, request(before("c", "git push")))]
    with stand_in() as server, running(AGENT, str(TODOBOARD), *payloads, env=machine.use(server.url, "k").env) as agent:
        eventually(lambda: "waiting" in states(server), seconds=30)
        time.sleep(3)
        assert states(server)[-1] == "waiting"
        agent.kill()
        eventually(lambda: states(server)[-1] == "ended", seconds=30)


@pytest.mark.parametrize(("style", "is_watched"), [("with", True), ("plain", False)])
def test_only_a_reporter_in_a_with_block_ends_with_its_process(machine, style, is_watched):
    with stand_in() as server:
        subprocess.run([sys.executable, "-c", REPORTER, style], env=machine.use(server.url, "k").env, check=True)
        eventually(lambda: states(server) == ["waiting", "ended"][: 1 + is_watched], seconds=30)
        assert not list(machine.state.glob("spool-v1/*/processes/*")) or is_watched


def test_a_new_process_with_the_agents_id_is_not_the_agent(spool):
    processes.note_self(spool, "s")
    assert ends_spooled(spool) == []
    change_note(spool, lasting=[f"{os.getpid()}:1"])
    assert [event["state"] for event in ends_spooled(spool)] == ["ended"]


def test_another_machines_process_is_not_judged(spool):
    processes.note_self(spool, "s")
    change_note(spool, lasting=[f"{os.getpid()}:1"], place="elsewhere")
    assert ends_spooled(spool) == []


def test_a_death_that_is_noticed_late_is_dated_near_the_last_sign_of_life(spool):
    processes.note_self(spool, "s")
    os.utime(spool.path(change_note(spool, lasting=[f"{os.getpid()}:1"])), (0, 1_700_000_000))
    assert ends_spooled(spool)[0]["at"].startswith("2023-11-14T22:1")


def test_the_sender_outstays_its_idle_time_while_an_agent_waits(spool):
    processes.note_self(spool, "s")
    sender = threading.Thread(target=Sender(spool, idle_seconds=0.1).run, daemon=True)
    sender.start()
    sender.join(1)
    assert sender.is_alive()
    processes.forget(spool, "s")
    sender.join(30)
    assert not sender.is_alive()
