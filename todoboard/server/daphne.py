"""Daphne, with bounded request bodies, bounded socket buffers and a shutdown that drains.

Daphne has no settings for these, so this overrides its internals. Its version is pinned, and each
override has a test in `tests/server/`.
"""

import todoboard.server.loading  # noqa: F401  # isort: skip

import asyncio
import gc
import io
import logging
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from typing import IO, Any

import daphne.server
from daphne.http_protocol import HTTPFactory, WebRequest
from daphne.ws_protocol import WebSocketProtocol
from twisted.internet.defer import Deferred
from twisted.internet.task import coiterate

from sessions.ingest.router import BODY_SIZE, refusal
from sessions.ingest.waiters import waiters
from sessions.problems import Problem, body_too_large, unavailable
from todoboard.events.limits import MAX_BODY_BYTES, MIB
from todoboard.server.spooling import SPOOLED_BODY, reading_spooled_bodies
from todoboard.server.startup import WARM_UP_AFTER_SECONDS, start_relay, warm_up

reactor = daphne.server.reactor
request_log = logging.getLogger("todoboard.requests")

MAX_UNSENT_BYTES = 4 * MIB
_SPOOLED_FROM = MIB // 4
_DRAIN_SECONDS = 10
_LINGER_SECONDS = 5
_STALLED_SECONDS = 120
# After a restart every page reconnects at once. With short timeouts they would all give up in the queue, and again.
_PATIENCE = {"websocket_handshake_timeout": 60, "websocket_connect_timeout": 60}
_INCOMING = {"request_buffer_size": MIB, "websocket_max_message_size": 4096, "websocket_max_frame_size": 4096}


class BoundedRequest(WebRequest):  # type: ignore[misc]
    """A request that refuses an oversized body as it arrives. Daphne would store all of it first."""

    received = 0
    refused = False
    spooled_body: IO[bytes] | None = None
    content: IO[bytes]

    def gotLength(self, length: int | None) -> None:  # noqa: N802
        # curl labels JSON as a form, and Django parses real forms itself.
        self._parsePOSTFormSubmission = False
        self.channel.transport.setTcpNoDelay(True)  # Or a small frame may wait 40 ms for an acknowledgement.
        super().gotLength(length)
        if length is not None and length > MAX_BODY_BYTES:
            self._refuse(body_too_large())

    def handleContentChunk(self, data: bytes) -> None:  # noqa: N802
        self.received += len(data)
        if self.received > MAX_BODY_BYTES and not self.refused:
            self._refuse(body_too_large())
        if not self.refused:
            super().handleContentChunk(data)

    def process(self) -> Any:
        if self.server.draining and not self.refused:  # It came over a connection that was already open.
            self._refuse(unavailable("The server is shutting down."))
        if self.refused:
            return self.channel.loseConnection()
        if self.received > _SPOOLED_FROM and not self.requestHeaders.hasHeader(b"Upgrade"):
            # Daphne would read all of it into memory now, whoever sent it and however many others are there.
            self.spooled_body, self.content = self.content, io.BytesIO()
        return super().process()

    def handle_exception(self, exception: BaseException) -> None:
        """Drop the connection if the response has begun, so that a failed download does not hang or look complete."""
        if not self._response_started:
            super().handle_exception(exception)
        elif self.channel is not None:
            self.channel.transport.abortConnection()

    def _refuse(self, problem: Problem) -> None:
        self.refused = True
        self.requestHeaders.removeHeader(b"Expect")  # Or Twisted would invite the body.
        headers = {"content-type": (self.getHeader(b"Content-Type") or b"").decode("latin-1")}
        path = getattr(self, "path", None) or self.channel._path  # The channel has it until the body is in.
        reply = refusal(path.decode("latin-1"), headers, problem)
        transport = self.channel.transport
        fields = {**reply.headers, "Content-Type": reply.content_type, "Content-Length": len(reply.body)}
        head = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
        status = f"HTTP/1.1 {reply.status} {HTTPStatus(reply.status).phrase}"
        transport.write(f"{status}\r\n{head}Connection: close\r\n\r\n".encode() + reply.body)
        # Closing now would reset a client that is still sending, before it reads the answer.
        asyncio.get_running_loop().call_later(_LINGER_SECONDS, transport.loseConnection)


class BoundedFactory(HTTPFactory):  # type: ignore[misc]
    def buildProtocol(self, addr: Any) -> Any:  # noqa: N802
        protocol = super().buildProtocol(addr)
        protocol.requestFactory = BoundedRequest
        return protocol


class Server(daphne.server.Server):  # type: ignore[misc]
    """Daphne's server, with the limits above, background services and a graceful shutdown."""

    def __init__(self, application: Any, listener: socket.socket | None = None, **options: Any) -> None:
        """Serves on a socket that already listens, or else on Daphne's `endpoints`."""
        super().__init__(
            reading_spooled_bodies(application), **{"endpoints": ["listener"], **_PATIENCE, **_INCOMING, **options}
        )
        self.ports: list[Any] = []
        self.draining = False
        if listener:
            # Daphne insists on an endpoint, but its own way to name a socket cannot do IPv6.
            self.endpoints.clear()
            reactor.callWhenRunning(self._adopt, listener)

    def _adopt(self, listener: socket.socket) -> None:
        with listener:
            listener.setblocking(False)
            self.listen_success(reactor.adoptStreamPort(listener.fileno(), listener.family, self.http_factory))

    def listen_success(self, port: Any) -> None:
        super().listen_success(port)
        port.factory = BoundedFactory(self)
        self.ports.append(port)
        start_relay()
        reactor.callLater(WARM_UP_AFTER_SECONDS, coiterate, warm_up())
        gc.freeze()  # Start-up objects are permanent, and rescanning them causes pauses.
        gc.set_threshold(20_000)  # A commit makes thousands of objects, nearly all gone by its end.

    def create_application(self, protocol: Any, scope: dict[str, Any]) -> Any:
        if isinstance(protocol, BoundedRequest) and protocol.spooled_body:
            scope |= {SPOOLED_BODY: protocol.spooled_body, BODY_SIZE: protocol.received}
        return super().create_application(protocol, scope)

    def log_action(self, protocol: str, action: str, details: dict[str, Any]) -> None:
        if protocol == "http" and request_log.isEnabledFor(logging.INFO):
            fields = {"status": details["status"], "ms": round(details["time_taken"] * 1000), "bytes": details["size"]}
            # The query may hold what someone searched for.
            request_log.info("%s %s", details["method"], details["path"].partition("?")[0], extra={"fields": fields})

    async def handle_reply(self, protocol: Any, message: dict[str, Any]) -> None:
        if not isinstance(protocol, WebSocketProtocol):
            await super().handle_reply(protocol, message)
        elif _unsent_bytes(protocol.transport) > MAX_UNSENT_BYTES:
            protocol.dropConnection(abort=True)  # The page resynchronises when it reconnects.
        else:
            with _any_size(protocol):
                await super().handle_reply(protocol, message)
        if message.get("more_body"):
            await _wait_for_reader(protocol)

    def kill_all_applications(self) -> Deferred[None]:
        return Deferred.fromFuture(asyncio.ensure_future(self._drain()))

    async def _drain(self) -> None:
        """Stop listening, answer the requests in flight, then end whatever is left."""
        self.draining = True
        waiters.close()
        for port in self.ports:
            port.stopListening()
        running = {
            task: protocol
            for protocol, details in self.connections.items()
            if (task := details.get("application_instance")) and not task.done()
        }
        if requests := [task for task, protocol in running.items() if isinstance(protocol, WebRequest)]:
            await asyncio.wait(requests, timeout=_DRAIN_SECONDS)
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)
        await asyncio.sleep(0.05)  # Twisted writes the last answers on its next turns.


@contextmanager
def _any_size(protocol: WebSocketProtocol) -> Iterator[None]:
    """Autobahn holds what we send to the limit for what we receive, and a busy board is larger than that."""
    limit, protocol.maxMessagePayloadSize = protocol.maxMessagePayloadSize, 0
    try:
        yield
    finally:
        protocol.maxMessagePayloadSize = limit


async def _wait_for_reader(request: Any) -> None:
    """Holds a streamed download back to its reader's pace. Daphne would keep all of it in memory."""
    for _ in range(_STALLED_SECONDS * 20):
        if request.channel is None or _unsent_bytes(request.channel.transport) <= MAX_UNSENT_BYTES:
            return
        await asyncio.sleep(1 / 20)
    request.channel.transport.abortConnection()


def _unsent_bytes(transport: Any) -> int:
    return int(len(transport.dataBuffer) - transport.offset + transport._tempDataLen)
