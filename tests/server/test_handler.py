import asyncio
import subprocess
import sys
import threading

import httpx
import pytest
from django.core.signals import request_finished
from django.http import HttpResponse, StreamingHttpResponse
from django.urls import path

from sessions.models import Project
from tests.support.server import scratch_environment
from tests.support.waiting import eventually, free_port, is_listening
from todoboard.server.handler import Handler

meeting = threading.Barrier(3)
download_ended = threading.Event()


def meet(request):
    meeting.wait(30)
    return HttpResponse(request.body)


async def endless():
    try:
        while True:
            yield b"part"
            await asyncio.sleep(0)
    finally:
        download_ended.set()


def project_names():
    yield ""
    for project in Project.objects.order_by("name").iterator(chunk_size=1):
        yield project.name


def counting(log):
    try:
        for number in range(10_000):
            log.append(number)
            yield str(number)
    finally:
        log.append(f"closed with {Project.objects.count()} projects")


def failing():
    yield "begun"
    raise ZeroDivisionError


urlpatterns = [
    path("meet", meet),
    path("download", lambda request: StreamingHttpResponse(endless())),
    path("names", lambda request: StreamingHttpResponse(project_names())),
    path("count", lambda request: StreamingHttpResponse(counting(request.scope["log"]))),
    path("fail", lambda request: StreamingHttpResponse(failing())),
]


@pytest.fixture
def handler(settings, transactional_db):
    settings.ROOT_URLCONF, settings.MIDDLEWARE = __name__, []
    return Handler()


async def ask(handler, route, body=b"", **scope):
    """The first part of the answer, after which the client hangs up."""
    incoming, parts = asyncio.Queue(), []
    incoming.put_nowait({"type": "http.request", "body": body})

    async def send(message):
        if "body" in message:
            parts.append(message["body"])
            incoming.put_nowait({"type": "http.disconnect"})

    await handler({"type": "http", "method": "POST", "path": route, "headers": [], **scope}, incoming.get, send)
    return parts[0]


async def test_a_slow_view_holds_up_no_other(handler):
    bodies = [b"one", b"two", b"three"]
    assert await asyncio.gather(*(ask(handler, "/meet", body) for body in bodies)) == bodies


async def test_a_download_stops_when_its_reader_hangs_up(handler):
    assert await ask(handler, "/download") == b"part"
    assert await asyncio.to_thread(download_ended.wait, 30)


async def download(handler, route, sent):
    incoming = asyncio.Queue()
    incoming.put_nowait({"type": "http.request"})

    async def send(message):
        sent.append(message)

    await handler({"type": "http", "method": "GET", "path": route, "headers": []}, incoming.get, send)


@pytest.fixture
def two_projects(transactional_db):
    Project.objects.bulk_create([Project(name="api"), Project(name="web")])


async def test_an_ordinary_generator_is_streamed_and_may_query(handler, two_projects):
    sent = []
    await download(handler, "/names", sent)
    assert [message.get("body") for message in sent[1:]] == [b"", b"api", b"web", None]


async def test_an_ordinary_generator_is_not_read_ahead_and_is_closed_when_its_reader_hangs_up(handler):
    log = []
    assert await ask(handler, "/count", log=log) == b"0"
    assert log[-1] == "closed with 0 projects"
    assert len(log) < 5


async def test_a_generator_that_fails_is_closed_and_its_response_is_never_completed(handler):
    sent, finished = [], []

    def note(**signal):
        finished.append(len(sent))

    request_finished.connect(note)
    with pytest.raises(ZeroDivisionError):
        await download(handler, "/fail", sent)
    assert sent[1:] == [{"type": "http.response.body", "body": b"begun", "more_body": True}]
    assert finished == [2]


FAILING_SERVER = """
import socket, sys
from todoboard.asgi import application
from django.conf import settings
from django.http import StreamingHttpResponse
from django.urls import path
from todoboard.server import daphne
from todoboard.server.handler import Handler

urlpatterns = [path("", lambda request: StreamingHttpResponse(str(1 / number) for number in (1, 0)))]
settings.ROOT_URLCONF, settings.MIDDLEWARE, daphne.warm_up = "__main__", [], lambda: iter([])
daphne.Server(Handler(), socket.create_server(("127.0.0.1", int(sys.argv[1])))).run()
"""


def test_a_download_that_fails_midway_is_cut_off_each_time(tmp_path):
    port = free_port()
    with subprocess.Popen([sys.executable, "-c", FAILING_SERVER, str(port)], env=scratch_environment(tmp_path)) as run:
        try:
            eventually(lambda: is_listening(port), seconds=60)
            for _ in range(2):
                with pytest.raises((httpx.ReadError, httpx.RemoteProtocolError)):
                    httpx.get(f"http://127.0.0.1:{port}", trust_env=False, timeout=20)
        finally:
            run.kill()


def test_a_static_file_is_served_whole_by_range_or_not_again(server):
    whole = server.http.get("/static/css/board.css")
    assert whole.headers["Content-Type"].startswith("text/css")
    assert server.http.get(whole.url, headers={"Range": "bytes=2-9"}).content == whole.content[2:10]
    again = server.http.get(whole.url, headers={"If-None-Match": whole.headers["ETag"]})
    assert (again.status_code, again.content, again.headers.get("Content-Type")) == (304, b"", None)
    assert "Warning" not in server.log.read_text()
