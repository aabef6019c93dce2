"""The route on a real server."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.sessions.answers.agent import answer_path, request_for, waiting_for
from tests.sessions.answers.remote import PATH, can_answer, poll, post
from tests.support.events import labels, state
from tests.support.waiting import eventually


@pytest.fixture
def pool():
    with ThreadPoolExecutor(4) as threads:
        yield threads


@pytest.fixture(scope="module")
def owner(project):
    return project.server.signed_in(project.add_person("owner"))


def test_a_press_ends_the_poll_and_the_acknowledgement_ends_the_wait(project, owner, pool):
    request = request_for()
    waiting = pool.submit(poll, project, "early", request=request)  # Before its session's events.
    project.send(*waiting_for("early"))
    eventually(lambda: can_answer(owner, project, "early", request))
    assert post(owner, answer_path(project.session("early")["id"], request), decision="allow").status_code == 204
    [answer] = waiting.result(10)["answers"]
    assert (answer["request"], answer["digest"]) == (request["id"], request["digest"])
    assert (answer["action"], answer["as"], answer["by"]) == ("allow", "own", f"{project.name}-owner")
    assert poll(project, "early", request=request) == {"answers": [], "open": False, "away": False}
    assert project.session("early")["state"] == "waiting"
    poll(project, "early", ack=[{"id": answer["id"], "result": "delivered"}])
    assert project.session("early")["state"] == "working"


def test_an_answer_in_the_terminal_ends_the_poll(project, owner, pool):
    project.send(*waiting_for("terminal", call_id="c1"))
    waiting = pool.submit(poll, project, "terminal", request=(request := request_for()))
    eventually(lambda: can_answer(owner, project, "terminal", request))
    project.send({"session": "terminal", "type": "tool_result", "call_id": "c1", "output": ""})
    assert waiting.result(10)["open"] is False


def test_a_dropped_connection_ends_the_offer(project, owner):
    project.send(*waiting_for("dropped"))
    body = json.dumps({"session": "dropped", "request": (request := request_for()), "wait": 50})
    head = f"Host: 127.0.0.1:{project.server.port}\r\nAuthorization: Bearer {project.write_key}"
    with socket.create_connection(("127.0.0.1", project.server.port)) as connection:
        connection.sendall(f"POST {PATH} HTTP/1.1\r\n{head}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())
        eventually(lambda: can_answer(owner, project, "dropped", request))
    eventually(lambda: not can_answer(owner, project, "dropped", request))


def test_waiters_for_messages_do_not_pile_up(project, owner, pool):
    project.send(state("idle", "idle"))
    polls = [pool.submit(poll, project, "idle", accepts=["message"]) for _ in range(3)]
    eventually(lambda: sum(each.done() for each in polls) == 2)
    assert post(owner, f"/sessions/{project.session('idle')['id']}/send", text="Go on").status_code == 204
    heard = sorted((each.result(10)["open"], [one["text"] for one in each.result()["answers"]]) for each in polls)
    assert heard == [(False, []), (False, []), (True, ["Go on"])]


def test_a_poll_that_hides_the_prompt_hears_that_its_person_is_back(project, owner, pool):
    project.send(*waiting_for("hidden"))
    post(owner, "/away", away="yes")
    request = request_for(hides_prompt=True)
    waiting = pool.submit(poll, project, "hidden", request=request)
    eventually(lambda: can_answer(owner, project, "hidden", request))
    assert poll(project, "hidden")["away"] is True
    post(owner, "/away", away="no")
    assert waiting.result(10) == {"answers": [], "open": True, "away": False}


def test_a_poll_for_an_unknown_session_runs_out_quietly(project):
    assert poll(project, "unknown", request=request_for(), wait=0.2) == {"answers": [], "open": True, "away": False}


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"wait": -1}, "wait"),
        ({"who": "all"}, "who"),
        ({"request": {"id": "x"}}, "request.kind"),
        ({"ack": [1]}, "ack"),
    ],
)
def test_a_bad_body_is_refused_by_field(project, fields, named):
    reply = project.post(PATH, {"session": "bad", **fields})
    assert reply.status_code == 422
    assert reply.json()["detail"].startswith(named)


def test_a_shutdown_answers_its_polls_at_once(own_server, pool):
    project = own_server.start().project()
    project.send(labels("s"), *waiting_for("s"))
    waiting = pool.submit(poll, project, "s", request=(request := request_for()))
    owner = own_server.signed_in()
    eventually(lambda: can_answer(owner, project, "s", request))
    own_server.stop()
    assert waiting.result(10)["answers"] == []
