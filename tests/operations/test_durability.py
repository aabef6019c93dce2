"""Whatever happens to the server, what it acknowledged is there afterwards, once."""

import resource
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import httpx
import pytest

from tests.support.events import call, todos
from tests.support.server import Server
from tests.support.waiting import eventually

WRITERS = 8


def write_until_refused(project, name, acknowledged):
    for number in count(1):
        try:
            answer = project.post("/api/v1/todo_write", {"session": name, "id": number, "todos": todos(f"x {number}")})
        except httpx.TransportError:
            return
        if answer.status_code == 503:
            assert "shutting down" in answer.json()["detail"]
            return
        assert answer.status_code == 200
        acknowledged[name] = number


def interrupt_writers(server, interrupt):
    """Returns how many writes each session had acknowledged, and how many it holds after a restart."""
    project = server.start().project()
    acknowledged = {f"writer-{number}": 0 for number in range(WRITERS)}
    with ThreadPoolExecutor(WRITERS) as pool:
        writers = [pool.submit(write_until_refused, project, name, acknowledged) for name in acknowledged]
        eventually(lambda: min(acknowledged.values()) >= 10, seconds=60)
        interrupt()
    assert [writer.result() for writer in writers] == [None] * WRITERS
    server.start()
    sessions = {name: project.session(name) for name in acknowledged}
    assert all(session["todos"][0]["content"] == str(session["tool_calls"]) for session in sessions.values())
    assert server.run("verify").returncode == 0
    return acknowledged, {name: session["tool_calls"] for name, session in sessions.items()}


def test_sigkill_under_concurrent_writes_loses_nothing_acknowledged(own_server):
    acknowledged, stored = interrupt_writers(own_server, own_server.kill)
    # One more may have been committed whose answer never left.
    assert all(stored[name] - number in (0, 1) for name, number in acknowledged.items())


def test_sigterm_answers_every_write_that_it_commits(cold_server):
    acknowledged, stored = interrupt_writers(cold_server, cold_server.stop)
    assert stored == acknowledged


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux, to limit a running process's files")
def test_a_full_disk_gets_503_loses_nothing_and_recovers(tmp_path):
    with Server(tmp_path, TODOBOARD_DATABASE_URL="") as server:
        project = server.start().project()
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (2_000_000, resource.RLIM_INFINITY))
        events = [call("s", "Read", {}, f"{number} " * 30_000) for number in range(100)]
        answers = [project.post("/api/v1/events", {"events": [event]}) for event in events]
        assert {answer.status_code for answer in answers} == {200, 503}
        assert answers[-1].headers["Retry-After"]
        stored = sum(answer.status_code == 200 for answer in answers)

        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        assert project.send(*events) == {"accepted": 100 - stored, "duplicates": stored, "rejected": []}
        assert server.run("verify").returncode == 0
