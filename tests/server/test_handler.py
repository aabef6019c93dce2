import asyncio
import threading

import pytest
from django.http import HttpResponse, StreamingHttpResponse
from django.urls import path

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


urlpatterns = [path("meet", meet), path("download", lambda request: StreamingHttpResponse(endless()))]


@pytest.fixture
def handler(settings, transactional_db):
    settings.ROOT_URLCONF, settings.MIDDLEWARE = __name__, []
    return Handler()


async def ask(handler, route, body=b""):
    """The first part of the answer, after which the client hangs up."""
    incoming, parts = asyncio.Queue(), []
    incoming.put_nowait({"type": "http.request", "body": body})

    async def send(message):
        if "body" in message:
            parts.append(message["body"])
            incoming.put_nowait({"type": "http.disconnect"})

    await handler({"type": "http", "method": "POST", "path": route, "headers": []}, incoming.get, send)
    return parts[0]


async def test_a_slow_view_holds_up_no_other(handler):
    bodies = [b"one", b"two", b"three"]
    assert await asyncio.gather(*(ask(handler, "/meet", body) for body in bodies)) == bodies


async def test_a_download_stops_when_its_reader_hangs_up(handler):
    assert await ask(handler, "/download") == b"part"
    assert await asyncio.to_thread(download_ended.wait, 30)


def test_a_static_file_is_served_whole_by_range_or_not_again(server):
    whole = server.http.get("/static/css/board.css")
    assert whole.headers["Content-Type"].startswith("text/css")
    assert server.http.get(whole.url, headers={"Range": "bytes=2-9"}).content == whole.content[2:10]
    again = server.http.get(whole.url, headers={"If-None-Match": whole.headers["ETag"]})
    assert (again.status_code, again.content, again.headers.get("Content-Type")) == (304, b"", None)
    assert "Warning" not in server.log.read_text()
