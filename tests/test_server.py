"""Our overrides of Daphne's internals. Shutdown is in `operations/test_durability.py`."""

import json
import socket
import subprocess
import sys

import httpx
import pytest
from websockets.exceptions import ConnectionClosed

from tests.support.events import labels, plan, state
from tests.support.server import scratch_environment
from tests.support.sockets import frame_with, open_socket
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


STREAMING_SERVER = """
import socket, sys
import django
django.setup()
from todoboard.server import Server

async def application(scope, receive, send):
    await send({"type": "http.response.start", "status": 200})
    for number in range(100):
        await send({"type": "http.response.body", "body": b"x" * 2**20, "more_body": number < 99})
        print(number, flush=True)

Server(application, listener=socket.socket(fileno=int(sys.argv[1]))).run()
"""


def test_a_download_is_made_no_faster_than_it_is_read(tmp_path):
    progress = tmp_path / "progress"
    environment = scratch_environment(tmp_path, DJANGO_SETTINGS_MODULE="todoboard.settings")
    with socket.create_server(("127.0.0.1", 0)) as listener, progress.open("w") as output:
        command = [sys.executable, "-c", STREAMING_SERVER, str(listener.fileno())]
        with subprocess.Popen(command, env=environment, stdout=output, pass_fds=[listener.fileno()]) as process:
            try:
                url = f"http://127.0.0.1:{listener.getsockname()[1]}/"
                with httpx.stream("GET", url, trust_env=False, timeout=60) as download:
                    assert len(progress.read_text().split()) < 50
                    assert len(download.read()) == 100 * MIB
            finally:
                process.kill()
