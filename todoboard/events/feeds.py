"""The feeds: the channels through which a session's events reach the server, and what sets each apart.

Feed names are stored with every event, so none may change. This module imports nothing, because the hook loads it.
"""

API = "api"
"""The default for events that are posted directly."""
API_TITLE = "api-title"
"""A title that came with a `todo_write` post, under the same id as its call."""
HOOK = "hook"
TRANSCRIPT = "transcript"
OTLP = "otlp"
PLUGIN = "plugin"
"""lovia's plugin."""
GIT = "git"
"""The commits that the background sender finds by asking git."""
HOLD = "hold"
"""The start and the end of a wait for the approval that held edits need."""
TOOL = "tool"
"""The server's own todo tools, called over HTTP."""
MCP = "mcp"
"""The same tools, called over MCP."""
ANSWER = "answer"
"""The end of a wait, which the server reports once an agent has acknowledged an answer from the board."""
LOG_ENTRY = ""
"""Marks a log entry, such as a review. An event's feed cannot be empty, so no write key can pass for a person."""

SERVED = (TOOL, MCP)
"""The feeds of the calls that the server answers itself."""
OBSERVED = (HOOK, TRANSCRIPT, OTLP)
"""The feeds that watch an agent from outside. They take tool names and call ids from the model, which may reuse ids."""
COMPLETE = TRANSCRIPT
"""The feed that holds every call, with its input as the model sent it and its output as the model saw it."""
