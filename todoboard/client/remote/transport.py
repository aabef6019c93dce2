"""Posts to the server with a deadline, and hangs up when told to. Not httpx, which takes far longer to load."""

import json
import os
import socket
import ssl
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from http.client import HTTPConnection, HTTPSConnection
from typing import Any
from urllib import request as urllib
from urllib.parse import urlsplit

from todoboard.client.connection import Connection
from todoboard.client.errors import DeliveryError, HungUpError, ServerAwayError
from todoboard.client.loopback import is_loopback
from todoboard.events.limits import MAX_BODY_BYTES

_LOOK_SECONDS = 0.25


def post(connection: Connection, path: str, body: Any, seconds: float, is_over: Callable[[], bool]) -> Any:
    """The server's JSON reply. Raises `DeliveryError`, or `HungUpError` as soon as `is_over` says so."""
    headers = {"Authorization": f"Bearer {connection.key}", "Content-Type": "application/json"}
    exchange = _Exchange(urllib.Request(connection.url + path, json.dumps(body).encode(), headers), seconds)
    # In a thread, because no socket timeout covers a name lookup, or a reply that trickles in.
    thread = threading.Thread(target=exchange.run, daemon=True)
    thread.start()
    deadline = time.monotonic() + seconds
    try:
        while True:
            thread.join(_LOOK_SECONDS)
            if not thread.is_alive():
                return exchange.result()
            if is_over():
                raise HungUpError
            if time.monotonic() > deadline:
                raise ServerAwayError(f"{connection.url} did not answer within {seconds:g} s.")
    finally:
        exchange.hang_up()


class _Exchange(urllib.AbstractHTTPHandler):
    """One request, and the handler that opens it. No handler follows redirects, which could take the key elsewhere."""

    http_request = https_request = urllib.AbstractHTTPHandler.do_request_

    def __init__(self, request: urllib.Request, seconds: float) -> None:
        super().__init__()
        self._request = request
        self._seconds = seconds
        self._opened: HTTPConnection | None = None
        self._reply: tuple[int, bytes] | Exception = TimeoutError()

    def run(self) -> None:
        try:
            opener = urllib.OpenerDirector()
            opener.add_handler(self)
            if not is_loopback(urlsplit(self._request.full_url).hostname or ""):
                opener.add_handler(urllib.ProxyHandler())
            with opener.open(self._request, timeout=self._seconds) as response:
                self._reply = response.status, response.read(MAX_BODY_BYTES)
        except Exception as error:
            self._reply = error

    def result(self) -> Any:
        url = self._request.full_url
        if isinstance(self._reply, Exception):
            raise ServerAwayError(f"Cannot reach {url} ({self._reply}).")
        status, body = self._reply
        if status != 200:
            raise (ServerAwayError if status == 429 or status >= 500 else DeliveryError)(f"{url} answered {status}.")
        try:
            return json.loads(body)
        except (ValueError, RecursionError):
            raise DeliveryError(f"{url} did not answer with JSON.") from None

    def hang_up(self) -> None:
        """The server takes a closed connection as the sign that nobody listens."""
        if self._opened and (opened := self._opened.sock):
            with suppress(OSError):
                opened.shutdown(socket.SHUT_RDWR)

    def http_open(self, request: urllib.Request) -> Any:
        return self._open(HTTPConnection, request)

    def https_open(self, request: urllib.Request) -> Any:
        return self._open(HTTPSConnection, request, context=_trusting_as_httpx_does())

    def _open(self, kind: type[HTTPConnection], request: urllib.Request, **options: Any) -> Any:
        def remembered(*arguments: Any, **keywords: Any) -> HTTPConnection:
            self._opened = kind(*arguments, **keywords)
            return self._opened

        return self.do_open(remembered, request, **options)


def _trusting_as_httpx_does() -> ssl.SSLContext:
    """Events go by httpx. A server that they reach must be one that answers can come from."""
    import certifi

    is_chosen = os.environ.get("SSL_CERT_FILE") or os.environ.get("SSL_CERT_DIR")
    return ssl.create_default_context(cafile=None if is_chosen else certifi.where())
