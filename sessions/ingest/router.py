"""Routing for the write routes, with the Host, method and key checks that Django's middleware would make."""

import re
from collections.abc import Awaitable, Callable, Mapping
from contextlib import AsyncExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any

from channels.db import database_sync_to_async
from django.conf import settings
from django.db import Error as DatabaseError

from sessions import access, problems
from sessions.hosts import is_our_host
from sessions.ingest.allowance import Allowance
from sessions.ingest.http import Reply, Request
from sessions.lazy import Lazy
from sessions.models import ApiKey
from sessions.problems import Problem
from todoboard.events.limits import MAX_BODY_BYTES, MIB

Receive = Callable[[], Awaitable[Mapping[str, Any]]]
Send = Callable[[Mapping[str, Any]], Awaitable[None]]

BODY_SIZE = "todoboard.body_size"
"""The key in the ASGI scope by which our server tells of a large body that is still on disk."""

_BYTES_IN_FLIGHT = MAX_BODY_BYTES + 8 * MIB


def _as_problem_document(problem: Problem, headers: dict[str, str]) -> Reply:
    return Reply.of_problem(problem)


@dataclass(frozen=True)
class Route:
    """A POST route that needs a write key."""

    path: str
    """A regular expression, whose named groups become the request's `arguments`."""
    handle: Callable[[Request], Awaitable[Reply]]
    refuse: Callable[[Problem, dict[str, str]], Reply] = _as_problem_document
    """Formats an error, given the request's headers."""


def _lazy(name: str) -> Lazy:
    return Lazy(f"sessions.ingest.{name}")


ROUTES = [
    Route("/api/v1/todo_write", _lazy("todo_write.handle")),
    Route("/api/v1/events", _lazy("events.handle")),
    Route("/api/v1/inbox", _lazy("inbox.handle")),
    Route("/api/v1/answers", _lazy("answers.handle")),
    Route("/api/v1/hold", _lazy("holds.handle")),
    Route("/v1/traces", _lazy("otlp.handle"), _lazy("otlp.refuse")),
    Route("/api/v1/tools/(?P<style>[^/]+)/(?P<tool>[^/]+)", _lazy("todo_tools.call")),
    Route("/api/v1/reminders/(?P<style>[^/]+)", _lazy("todo_tools.remind")),
    Route("/api/v1/lists/(?P<style>[^/]+)", _lazy("todo_tools.show")),
    Route("/mcp/(?P<style>[^/]+)", _lazy("mcp_route.handle"), _lazy("mcp_route.refuse")),
]


def refusal(path: str, headers: dict[str, str], problem: Problem) -> Reply:
    """Format a problem in the error format of the route at this path."""
    wordings = (route.refuse for route in ROUTES if re.fullmatch(route.path + "/?", path))
    return next(wordings, _as_problem_document)(problem, headers)


class WriteRouter:
    """An ASGI application that serves `ROUTES`, and passes every other request to `fallback`."""

    def __init__(self, fallback: Callable[..., Awaitable[None]]) -> None:
        self.fallback = fallback
        self.routes = [(re.compile(route.path + "/?"), route) for route in ROUTES]
        # Saves a query per request. The writer confirms each key again as it commits.
        self.known_keys: dict[str, ApiKey] = {}
        # Apart, or requests that each hold a share could wait for each other to get a second one.
        self.for_bodies, self.for_inflating = Allowance(_BYTES_IN_FLIGHT), Allowance(MAX_BODY_BYTES)

    async def __call__(self, scope: dict[str, Any], receive: Receive, send: Send) -> None:
        for pattern, route in self.routes:
            if match := pattern.fullmatch(scope["path"]):
                return await _send(await self._answer(route, match.groupdict(), scope, receive), send)
        return await self.fallback(scope, receive, send)

    async def _answer(self, route: Route, arguments: dict[str, str], scope: dict[str, Any], receive: Receive) -> Reply:
        headers = {name.decode(): value.decode("latin-1") for name, value in scope["headers"]}
        digest = access.bearer_digest(headers.get("authorization", ""))
        try:
            if not is_our_host(host := headers.get("host", "")):
                raise problems.unknown_host()
            if scope["method"] != "POST":
                raise Problem(405, "This route only takes POST.", {"Allow": "POST"})
            key = self.known_keys.get(digest) or await self._look_up(digest)
            origin = settings.CONFIG.public_url or f"http://{host}"
            async with AsyncExitStack() as shares:
                if size := scope.get(BODY_SIZE):
                    await shares.enter_async_context(self.for_bodies.share(size))
                make_room = partial(self._make_room_to_inflate, shares)
                request = Request(headers, await _read(receive), key, origin, arguments, receive, make_room)
                return await route.handle(request)
        except DatabaseError:
            return route.refuse(problems.unavailable("The database is not answering."), headers)
        except Problem as problem:
            if problem.status == 401:
                self.known_keys.pop(digest, None)
            return route.refuse(problem, headers)

    async def _make_room_to_inflate(self, shares: AsyncExitStack) -> None:
        await shares.enter_async_context(self.for_inflating.share(MAX_BODY_BYTES))

    async def _look_up(self, digest: str) -> ApiKey:
        key: ApiKey = await database_sync_to_async(access.require_key)(digest, ApiKey.Scope.WRITE)
        self.known_keys[digest] = key
        return key


async def _read(receive: Receive) -> bytes:
    chunks, size = [], 0
    while True:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise Problem(400, "The connection closed before the body was complete. Send it again.")
        chunks.append(message.get("body", b""))
        if (size := size + len(chunks[-1])) > MAX_BODY_BYTES:
            raise problems.body_too_large()
        if not message.get("more_body"):
            return b"".join(chunks)


async def _send(reply: Reply, send: Send) -> None:
    headers = {"content-type": reply.content_type, "content-length": str(len(reply.body)), **reply.headers}
    encoded = [(name.encode(), value.encode()) for name, value in headers.items()]
    await send({"type": "http.response.start", "status": reply.status, "headers": encoded})
    await send({"type": "http.response.body", "body": reply.body})
