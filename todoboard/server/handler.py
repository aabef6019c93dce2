"""Django's ASGI handler, for a project whose middleware and views are all synchronous.

Django's own gives each request a new thread, and so a new database connection, and passes it between that thread and
the event loop about ten times. This one passes it once, to a thread that keeps its connection.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import IO, Any

from asgiref.sync import sync_to_async
from django.core.exceptions import RequestAborted
from django.core.handlers.asgi import ASGIHandler, get_script_prefix
from django.core.signals import request_started
from django.db import close_old_connections, connections
from django.http import FileResponse, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.urls import set_script_prefix
from whitenoise.middleware import WhiteNoiseFileResponse  # type: ignore[import-untyped]

Receive = Callable[[], Awaitable[Mapping[str, Any]]]
Send = Callable[[Mapping[str, Any]], Awaitable[None]]

_THREADS = 16


class Handler(ASGIHandler):
    """Runs each request's middleware and view on a fixed pool of threads."""

    def __init__(self) -> None:
        self.load_middleware(is_async=False)
        self._threads = ThreadPoolExecutor(_THREADS, "view")

    async def handle(self, scope: dict[str, Any], receive: Receive, send: Send) -> None:
        try:
            body = await self.read_body(receive)
        except RequestAborted:
            return
        response = await asyncio.get_running_loop().run_in_executor(self._threads, self._respond, scope, body)
        if isinstance(response, StreamingHttpResponse):
            await self._stream(response, receive, send)
        else:
            await self.send_response(response, send)

    def _respond(self, scope: dict[str, Any], body: IO[bytes]) -> HttpResponseBase:
        with body:
            set_script_prefix(get_script_prefix(scope))
            request_started.send(sender=type(self), scope=scope)
            request, refusal = self.create_request(scope, body)
            response = self.get_response(request) if request else refusal
            assert response is not None
            if isinstance(response, WhiteNoiseFileResponse):
                with closing(response):
                    return _read_whole(response)
            if response.streaming:
                close_old_connections()  # Closing the response would do this, but it would also end the stream.
            else:
                response.close()
            return response

    async def _stream(self, response: StreamingHttpResponse, receive: Receive, send: Send) -> None:
        """Send a streamed response until it ends or the client hangs up, then close it.

        `sync_to_async` gives each request one thread of its own. The body is produced and closed there, so it may
        use the database, and a slow client takes no thread from the views.
        """
        if not response.is_async:  # Django would read all of it into memory first.
            response.streaming_content = _one_at_a_time(iter(response))
        sending = asyncio.ensure_future(self.send_response(response, send))
        hanging_up = asyncio.ensure_future(receive())
        hanging_up.add_done_callback(lambda _: sending.cancel())
        try:
            await asyncio.wait([sending])
            if not sending.cancelled():
                sending.result()
        finally:
            sending.cancel()
            hanging_up.cancel()
            await sync_to_async(_close)(response)


async def _one_at_a_time(parts: Iterator[bytes]) -> AsyncIterator[bytes]:
    next_part = sync_to_async(lambda: next(parts, None))
    while (part := await next_part()) is not None:
        yield part


def _close(response: StreamingHttpResponse) -> None:
    response.close()
    connections.close_all()  # This thread ends with the request.


def _read_whole(static_file: FileResponse) -> HttpResponse:
    """Buffer a static file. They are small, and streaming one would start a thread."""
    response = HttpResponse(static_file.getvalue(), status=static_file.status_code)
    response.headers = static_file.headers
    return response
