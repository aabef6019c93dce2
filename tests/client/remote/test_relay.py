"""The process through which the JavaScript plugins hear from the board."""

import json
import subprocess
from contextlib import contextmanager

import pytest

from tests.client.remote.board import answering, scripted_board
from tests.support.server import TODOBOARD
from tests.support.waiting import eventually
from todoboard.client import settings

OFFER = {
    "op": "offer",
    "session": "s",
    "cwd": "/web",
    "wait_id": "per_1",
    "kind": "permission",
    "tool": "bash",
    "input": {"command": "git push"},
    "actions": ["allow", "deny"],
}


@contextmanager
def relay(machine, board):
    """Yields a function that sends orders, and the relay's output. It must exit with its input, having said no more."""

    def send(*orders):
        process.stdin.write("".join(f"{json.dumps(order)}\n" for order in orders))
        process.stdin.flush()

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    env = machine.use(board.url, "key").env
    with subprocess.Popen([TODOBOARD, "hook", "opencode", "--listen"], env=env, **pipes) as process:
        yield send, process.stdout
        assert process.communicate(timeout=30)[0] == ""


@pytest.fixture
def turned_on(machine):
    settings.save({"remote": {"opencode": "me"}})
    return machine


def test_an_answer_is_acknowledged_only_with_what_the_plugin_made_of_it(turned_on):
    with scripted_board(answering("deny", text="No")) as board, relay(turned_on, board) as (send, output):
        send("nonsense", {"op": "done", "id": "unknown"}, OFFER)
        answer = json.loads(output.readline())
        assert (answer["wait_id"], answer["action"], board.acks) == ("per_1", "deny", [])
        send({"op": "done", "id": answer["id"], "result": "too_late"})
        eventually(lambda: board.acks == [("a1", "too_late")])


def test_a_reviewers_allow_does_not_reach_the_plugin_of_one_person(turned_on):
    with scripted_board(answering("allow", **{"as": "reviewer"})) as board, relay(turned_on, board) as (send, _):
        send(OFFER)
        eventually(lambda: board.acks == [("a1", "refused")], 30)


def test_a_prompt_that_the_terminal_answered_is_withdrawn(turned_on):
    with scripted_board(lambda body: {}) as board, relay(turned_on, board) as (send, _):
        send(OFFER)
        eventually(lambda: board.bodies, 30)
        send({"op": "close", "wait_id": "per_1"})
        eventually(lambda: board.withdrawn == [board.bodies[0]["request"]["id"]])


@pytest.mark.parametrize("saved", [{}, {"remote": {"opencode": "me"}, "folders": ["/elsewhere"]}])
def test_nothing_is_offered_while_it_is_off_or_outside_the_chosen_folders(machine, saved):
    settings.save(saved)
    with scripted_board(answering("allow")) as board, relay(machine, board) as (send, _):
        send(OFFER, {"op": "listen", "session": "s", "cwd": "/web", "is_idle": True})
    assert board.bodies == []
