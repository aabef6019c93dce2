"""Connects opencode: a plugin file, and an MCP server in `opencode.json`."""

from todoboard.client.connect.files import JsonFile
from todoboard.client.connect.mcp_entry import McpEntry
from todoboard.client.connect.plugged import PluggedSetup
from todoboard.sources.opencode import AGENT


class Opencode(PluggedSetup):
    """Its todo tool is on already."""

    agent = AGENT
    folder = "plugins"

    def mcp_entry(self) -> McpEntry:
        return McpEntry(
            _config, "mcp", lambda url, headers: {"type": "remote", "url": url, "headers": headers, "oauth": False}
        )


def _config() -> JsonFile:
    """opencode merges this with any opencode.jsonc, whose comments are thus left alone."""
    return JsonFile(AGENT.home_folder() / "opencode.json")


SETUP = Opencode()
