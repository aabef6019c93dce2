"""`POST /mcp/{style}`: the MCP endpoint of the todo tools. The router has checked the Host and the key."""

import asyncio
from importlib import import_module

import orjson
from channels.db import database_sync_to_async

from sessions.actions.todo_tools import require_valid
from sessions.hosts import is_our_origin
from sessions.ingest.http import Reply, Request
from sessions.ingest.todo_tools import find_style
from sessions.problems import Problem

_SERVER_ERROR = -32000


async def handle(request: Request) -> Reply:
    origin = request.headers.get("origin")
    if origin and not is_our_origin(origin, request.headers["host"]):
        raise Problem(403, "Pages of another origin may not call this server.")
    await database_sync_to_async(require_valid)(request.key)
    style = find_style(request.arguments["style"])
    # The SDK takes a second or more to load, which neither start-up nor other requests should wait for.
    await asyncio.to_thread(import_module, "sessions.ingest.mcp_server")
    from sessions.ingest.mcp_server import Exchange

    return await Exchange(request, style).reply()


def refuse(problem: Problem, headers: dict[str, str]) -> Reply:
    """Format a problem as a JSON-RPC error."""
    error = {"jsonrpc": "2.0", "id": None, "error": {"code": _SERVER_ERROR, "message": problem.detail}}
    return Reply(orjson.dumps(error), problem.status, headers=problem.headers)
