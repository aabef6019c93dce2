"""Our overrides of Daphne's internals."""

import json
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from websockets.exceptions import ConnectionClosed

from tests.support.events import labels, plan, state
from tests.support.server import scratch_environment
from tests.support.sockets import frame_with, open_socket
from tests.support.waiting import eventually, is_listening
from todoboard.events.limits import MAX_BODY_BYTES, MIB


def begin_request(project, *headers):
    connection = socket.create_connection(("127.0.0.1", project.server.port), timeout=15)
    lines = ["POST /api/v1/events HTTP/1.1", "Host: 127.0.0.1", f"Authorization: Bearer {project.write_key}", *headers]
    connection.sendall("\r\n".join([*lines, "", ""]).encode())
    return connection


@pytest.mark.parametrize("headers", [[], ["Expect: 100-continue"]])
def test_a_declared_oversized_body_is_refused_before_it_is_sent(project, headers):
    with begin_request(project, f"Content-Length: {MAX_BODY_BYTES + 1}", *headers) as connection:
        answer = connection.recv(4096)
    assert answer.startswith(b"HTTP/1.1 413")
    assert b"32 MiB" in answer


def test_a_chunked_body_is_refused_as_it_passes_the_limit(project):
    with begin_request(project, "Transfer-Encoding: chunked") as connection:
        for _ in range(MAX_BODY_BYTES // MIB + 1):
            connection.sendall(b"%x\r\n%b\r\n" % (MIB, b" " * MIB))
        assert connection.recv(4096).startswith(b"HTTP/1.1 413")


def test_a_client_that_sends_it_all_anyway_still_reads_the_refusal(project):
    assert project.post("/api/v1/events", content=b" " * (MAX_BODY_BYTES + 1)).status_code == 413


def test_a_body_at_the_limit_is_taken(project):
    assert project.post("/api/v1/events", content=b'{"events": []}'.ljust(MAX_BODY_BYTES)).status_code == 200


def test_clients_that_send_slowly_hold_up_nobody_and_are_answered_in_the_end(project):
    body = json.dumps({"events": [labels("slow")]}).encode()
    slow = [begin_request(project, f"Content-Length: {len(body)}") for _ in range(50)]
    for position in range(0, len(body), 10):
        assert project.send(labels("quick"))["accepted"] == 1
        for connection in slow:
            connection.sendall(body[position : position + 10])
    for connection in slow:
        with connection:
            assert connection.recv(4096).startswith(b"HTTP/1.1 200")


def test_a_browser_that_stops_reading_is_dropped_and_others_carry_on(server, project):
    browser = server.signed_in(project.add_person())
    stalled_socket = socket.socket()
    stalled_socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    stalled_socket.connect(("127.0.0.1", server.port))
    with (
        open_socket(server, browser, sock=stalled_socket, max_queue=1) as stalled,
        open_socket(server, browser) as reading,
    ):
        # Escaped, each of these cards is about 25 kB.
        for number in range(12):
            project.send(
                *(state(f"big-{card}", "waiting", reason=f"round-{number} " + '"' * 3900) for card in range(60))
            )
            frame_with(reading, f"round-{number} ")
        project.send(plan("last", "The last word"))
        frame_with(reading, "The last word")
        with pytest.raises(ConnectionClosed):
            frame_with(stalled, "The last word")


def test_a_page_is_sent_a_board_of_any_size_and_may_send_next_to_nothing(server):
    project = server.project("large-board")
    project.send(*(state(f"big-{card}", "waiting", reason='"' * 3900) for card in range(60)))
    with open_socket(server, server.signed_in(project.add_person())) as page:
        assert len(frame_with(page, '"board"')["html"]) > MIB
        page.send("x" * 5000)
        with pytest.raises(ConnectionClosed):
            frame_with(page, "never sent")


SMALL_SERVER = """
import asyncio, socket, sys
import django
django.setup()
from todoboard.server.daphne import Server

async def application(scope, receive, send):
    await send({"type": "http.response.start", "status": 200})
    parts = 100 if scope["path"] == "/download" else 1
    for number in range(parts):
        print(scope["path"], flush=True)
        if scope["path"] == "/slow":
            await asyncio.to_thread(sys.stdin.readline)
        await send({"type": "http.response.body", "body": b"x" * 2**20, "more_body": number < parts - 1})

Server(application, listener=socket.socket(fileno=int(sys.argv[1]))).run()
"""


@pytest.fixture
def small_server(tmp_path):
    """Our Daphne around an application that notes each part as it makes it. `/slow` waits for a line of input."""
    parts = tmp_path / "parts"
    environment = scratch_environment(tmp_path, DJANGO_SETTINGS_MODULE="todoboard.settings")
    with socket.create_server(("127.0.0.1", 0)) as listener, parts.open("w") as output:
        port, command = listener.getsockname()[1], [sys.executable, "-c", SMALL_SERVER, str(listener.fileno())]
        options = {"stdin": subprocess.PIPE, "stdout": output, "pass_fds": [listener.fileno()]}
        process = subprocess.Popen(command, env=environment, **options)
    with process, httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60) as http:
        yield process, http, lambda: parts.read_text().split()
        process.kill()


def test_a_download_is_made_no_faster_than_it_is_read(small_server):
    _, http, parts_made = small_server
    with http.stream("GET", "/download") as download:
        assert len(parts_made()) < 50
        assert len(download.read()) == 100 * MIB


def test_shutting_down_waits_for_a_request_in_flight_and_turns_new_ones_away(small_server):
    process, http, parts_made = small_server
    http.get("/")  # Its connection stays open.
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(httpx.get, f"{http.base_url}/slow", trust_env=False, timeout=60)
        eventually(lambda: "/slow" in parts_made())
        process.terminate()
        eventually(lambda: not is_listening(http.base_url.port))
        refusal = http.get("/")
        process.stdin.close()
    assert (refusal.status_code, refusal.headers["Retry-After"]) == (503, "1")
    assert slow.result().status_code == 200
