"""Two servers that share PostgreSQL and Redis act as one."""

import gzip
import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from pathlib import Path

import pytest

from tests.sessions.answers.agent import answer_path, request_for, waiting_for
from tests.sessions.answers.remote import can_answer, poll, post
from tests.sources.reading import FIXTURES
from tests.support.events import call, plan
from tests.support.server import Server
from tests.support.services import Postgres, Redis
from tests.support.sockets import frame_with, open_socket
from tests.support.waiting import eventually, is_listening
from todoboard.client import local_server


@pytest.fixture(scope="module")
def postgres():
    with Postgres() as service:
        yield service


@pytest.fixture(scope="module")
def redis():
    with Redis() as service:
        yield service


@pytest.fixture(scope="module")
def shared_settings(postgres, redis):
    database = postgres.new_database()
    return {"TODOBOARD_DATABASE_URL": database, "TODOBOARD_REDIS_URL": redis.url, "TODOBOARD_SECRET_KEY": "s" * 50}


@pytest.fixture(scope="module")
def hosts(shared_settings, tmp_path_factory):
    """One project, as reached through each of two servers that started at the same moment."""
    with (
        Server(tmp_path_factory.mktemp("a"), **shared_settings) as a,
        Server(tmp_path_factory.mktemp("b"), **shared_settings) as b,
    ):
        with ThreadPoolExecutor() as pool:
            list(pool.map(Server.start, (a, b)))
        through_b = copy(through_a := a.project())
        through_b.server = b
        yield through_a, through_b


@pytest.fixture
def board_on_b(hosts):
    a, b = (host.server for host in hosts)
    with open_socket(b, a.signed_in()) as socket:
        frame_with(socket, '"board"')
        yield socket


def test_a_write_on_one_shows_on_the_other(hosts, board_on_b):
    hosts[0].send(plan("across", "Seen on both"))
    assert frame_with(board_on_b, "Seen on both")["type"] == "card"


def test_the_spans_of_one_trace_may_reach_both_at_once_and_twice(hosts):
    request = json.loads(gzip.decompress((FIXTURES / "otlp/nested/ai-sdk-7.json.gz").read_bytes()))
    [[scoped]] = [group["scopeSpans"] for group in request["resourceSpans"]]
    bodies = [{"resourceSpans": [{"scopeSpans": [scoped | {"spans": [span]}]}]} for span in scoped["spans"]]
    with ThreadPoolExecutor(8) as pool:
        answers = [pool.submit(host.post, "/v1/traces", body) for body in bodies for host in hosts]
    assert [answer.result().json() for answer in answers] == [{}] * len(answers)
    session = hosts[0].session("s1")
    assert (session["tool_calls"], [scout["tool_calls"] for scout in session["subagents"]]) == (5, [1])


def test_two_writers_on_the_same_new_sessions_keep_one_chain_each(hosts):
    def write(number):
        names = ["left", "right"][:: 1 if number % 4 < 2 else -1]
        events = [call(f"{name}-{number // 20}", "Read", {}, call_id=str(number // 2)) for name in names]
        return hosts[number % 2].send(*events)["accepted"]

    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(write, range(100))) == 100  # Each event went to both servers.
    assert [hosts[1].session(f"left-{number}")["tool_calls"] for number in range(5)] == [10] * 5
    assert hosts[0].server.run("verify").returncode == 0


def test_of_presses_on_both_one_reaches_the_agent_that_polls_one(hosts):
    hosts[0].send(*waiting_for("asking"))
    people, request = [host.server.signed_in() for host in hosts], request_for()
    path = answer_path(hosts[0].session("asking")["id"], request)
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(poll, hosts[0], "asking", request=request)
        eventually(lambda: can_answer(people[1], hosts[1], "asking", request))
        presses = pool.map(lambda person: post(person, path, decision="allow").status_code, people)
        assert sorted(presses) == [204, 422]
        assert len(waiting.result(15)["answers"]) == 1


def test_a_message_sent_through_one_wakes_a_poll_on_the_other(hosts):
    hosts[0].send(plan("listening", "Wait"))
    person, path = hosts[1].server.signed_in(), f"/sessions/{hosts[0].session('listening')['id']}/send"
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(poll, hosts[0], "listening", accepts=["message"])
        eventually(lambda: post(person, path, text="Go on").status_code == 204)
        assert [answer["text"] for answer in waiting.result(15)["answers"]] == ["Go on"]


@pytest.mark.parametrize("fault", ["stopped", "hung"])
def test_without_redis_writes_succeed_and_pages_catch_up(hosts, board_on_b, redis, fault):
    redis.stop() if fault == "stopped" else redis.process.send_signal(signal.SIGSTOP)
    try:
        hosts[0].send(plan(fault, f"While Redis was {fault}"))
        frame_with(board_on_b, f"While Redis was {fault}", seconds=10)
    finally:
        redis.stop()
        redis.start()
    hosts[0].send(plan(fault, f"After Redis was {fault}"))
    frame_with(board_on_b, f"After Redis was {fault}", seconds=10)


def test_without_the_database_writes_get_503_until_it_returns(hosts, postgres):
    host, event = hosts[0], plan("outage", "Sent during the outage")
    host.send(plan("outage", "Sent before"))
    postgres.stop()
    try:
        answer = host.post("/api/v1/events", {"events": [event]})
        assert (answer.status_code, answer.headers["Retry-After"]) == (503, "1")
        assert host.server.http.get("/healthz").status_code == 503
    finally:
        postgres.start()
    eventually(lambda: host.post("/api/v1/events", {"events": [event]}).status_code == 200, seconds=30)
    eventually(lambda: host.server.http.get("/healthz").status_code == 200)
    assert host.session("outage")["todos"][0]["content"] == "Sent during the outage"


def workers_of(server):
    return set(map(int, Path(f"/proc/{server.process.pid}/task/{server.process.pid}/children").read_text().split()))


@pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="needs Linux, to find the workers")
@pytest.mark.parametrize("ending", [Server.stop, Server.kill])
def test_workers_share_a_port_are_replaced_and_end_with_their_supervisor(shared_settings, tmp_path, ending):
    with Server(tmp_path, **shared_settings) as server:
        project = server.start("--workers", "2").project(f"workers-{ending.__name__}")
        victim, _ = workers_of(server)
        os.kill(victim, signal.SIGKILL)
        eventually(lambda: len(workers_of(server) - {victim}) == 2)
        for number in range(10):
            project.post("/api/v1/events", {"events": [plan("s", f"x {number}")]}, {"Connection": "close"})
        metrics = server.http.get("/metrics", headers={"Authorization": f"Bearer {project.read_key}"}).text
        assert "todoboard_events_total 10.0" in metrics
        ending(server)
        eventually(lambda: not is_listening(server.port), seconds=30)
        left_by_a_kill = list(server.data.glob("metrics/*"))
        assert len(left_by_a_kill) == (ending is Server.kill)
        if left_by_a_kill:
            server.start("--workers", "2")
            assert not left_by_a_kill[0].exists()


def test_a_second_server_on_one_folder_gets_the_agents_only_once_the_first_has_gone(shared_settings, tmp_path):
    with Server(tmp_path, **shared_settings) as first, Server(tmp_path, **shared_settings) as second:
        first.start()
        second.start()
        assert local_server.saved_url(str(first.data)) == first.url
        first.stop()
        eventually(lambda: local_server.saved_url(str(first.data)) == second.url)
