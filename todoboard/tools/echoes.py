"""Finds echoes: an agent's own reports of todo calls that the server has already logged by answering them over MCP.

MCP does not pass the model's call id, so the two reports have different ids and would count as two calls. The server
sees every call of its tools, so its own record is the one that counts.
"""

from collections.abc import Collection, Iterable

from todoboard.events import feeds
from todoboard.events.types import Event, ToolCallEvent
from todoboard.tools.mcp_names import is_echo
from todoboard.tools.record import Record
from todoboard.tools.styles import STYLES


def served_record(event: Event) -> Record | None:
    """The record of a call that the server's own todo tools answered, or None for any other event."""
    return Record.read(event.data) if event.feed in feeds.SERVED and isinstance(event, ToolCallEvent) else None


def mcp_tools_shown_by(event: Event) -> set[str]:
    """The names of our tools that a session uses over MCP, as far as this event shows it."""
    record = served_record(event) if event.feed == feeds.MCP else None
    return set(STYLES[record.style]().tools) if record and record.style in STYLES else set()


def echoes_among(events: Iterable[Event], mcp_tools: Collection[str]) -> set[tuple[str, str]]:
    """The agent and call id of each echo among one session's events."""
    echoes, served = set(), set()
    for event in events:
        if not isinstance(event, ToolCallEvent):
            continue
        if event.feed in feeds.SERVED:
            served.add((event.agent or "", event.call_id))
        elif is_echo(event.tool, event.feed, mcp_tools):
            echoes.add((event.agent or "", event.call_id))
    # Two reports under one id merge as any others do.
    return echoes - served
