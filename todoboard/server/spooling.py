"""Hands the application a large body from the file that Twisted stored it in, and only when it asks."""

from collections.abc import Awaitable, Callable
from typing import IO, Any

from sessions.ingest.router import BODY_SIZE
from todoboard.events.limits import MIB

Receive = Callable[[], Awaitable[dict[str, Any]]]
Application = Callable[..., Awaitable[None]]

SPOOLED_BODY = "todoboard.spooled_body"
"""The key in the ASGI scope for the file, beside `BODY_SIZE`."""


def reading_spooled_bodies(application: Application) -> Application:
    async def wrapped(scope: dict[str, Any], receive: Receive, send: Any) -> None:
        file: IO[bytes] | None = scope.pop(SPOOLED_BODY, None)
        if file is None:
            return await application(scope=scope, receive=receive, send=send)

        async def receive_from_file() -> dict[str, Any]:
            if file.closed:
                return await receive()
            chunk = file.read(MIB)
            if file.tell() >= scope[BODY_SIZE]:
                file.close()
            return {"type": "http.request", "body": chunk, "more_body": not file.closed}

        with file:
            file.seek(0)
            await receive()  # The empty body that Daphne was given in its place.
            return await application(scope=scope, receive=receive_from_file, send=send)

    return wrapped
