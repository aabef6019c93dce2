"""Django's ASGI handler, for a project whose middleware and views are all synchronous.

Django's own gives each request a new thread, and so a new database connection, and passes it between that thread and
the event loop about ten times. This one passes it once, to a thread that keeps its connection.
"""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import IO, Any

from asgiref.sync import sync_to_async
from django.core.exceptions import RequestAborted
from django.core.handlers.asgi import ASGIHandler, get_script_prefix
from django.core.signals import request_started
from django.db import connections
from django.http import FileResponse, HttpResponse, HttpResponseBase
from django.urls import set_script_prefix

Receive = Callable[[], Awaitable[Mapping[str, Any]]]
Send = Callable[[Mapping[str, Any]], Awaitable[None]]

_THREADS = 16


class Handler(ASGIHandler):
    def __init__(self) -> None:
        self.load_middleware(is_async=False)
        self._threads = ThreadPoolExecutor(_THREADS, "view")

    async def handle(self, scope: dict[str, Any], receive: Receive, send: Send) -> None:
        try:
            body = await self.read_body(receive)
        except RequestAborted:
            return
        response = await asyncio.get_running_loop().run_in_executor(self._threads, self._respond, scope, body)
        if response.streaming:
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
            with closing(response):
                return _read_whole(response) if isinstance(response, FileResponse) else response

    async def _stream(self, response: HttpResponseBase, receive: Receive, send: Send) -> None:
        """A download reads the database on a thread of its own, so a slow reader keeps none from the views."""
        sending = asyncio.ensure_future(self.send_response(response, send))
        hanging_up = asyncio.ensure_future(receive())
        hanging_up.add_done_callback(lambda _: sending.cancel())
        try:
            await asyncio.wait([sending])
            if not sending.cancelled():
                sending.result()
        finally:
            hanging_up.cancel()
            await sync_to_async(connections.close_all)()


def _read_whole(static_file: FileResponse) -> HttpResponse:
    response = HttpResponse(static_file.getvalue(), status=static_file.status_code)
    response.headers = static_file.headers
    return response
