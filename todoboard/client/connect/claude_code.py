"""Connects Claude Code: hooks and the todo tool in `settings.json`; the MCP server in `.claude.json`."""

import os
from pathlib import Path

from todoboard.client.connect.files import JsonFile, SettingsFile
from todoboard.client.connect.hook_table import Hook
from todoboard.client.connect.hooked import HookedSetup
from todoboard.client.connect.mcp_entry import McpEntry
from todoboard.client.connect.switch import Memory, Switch
from todoboard.client.connection import Connection
from todoboard.sources.claude_code import AGENT
from todoboard.sources.claude_code.hooks import EVENTS

_TIMEOUT_SECONDS = 10
_PERMISSION = "mcp__todoboard"


class ClaudeCode(HookedSetup):
    agent = AGENT
    events = EVENTS.keys()
    todo_switch = Switch("env.CLAUDE_CODE_ENABLE_TODO_TOOLS", "1")
    hooks_off = Switch("disableAllHooks", True)

    def hook(self) -> Hook:
        return {"type": "command", "command": self.hook_command(), "timeout": _TIMEOUT_SECONDS}

    def hooks_file(self) -> JsonFile:
        return JsonFile(AGENT.home_folder() / "settings.json")

    def mcp_entry(self) -> McpEntry:
        return McpEntry(_state, "mcpServers", lambda url, headers: {"type": "http", "url": url, "headers": headers})

    def add_tool(self, files: list[SettingsFile], memory: Memory, style: str, connection: Connection) -> None:
        super().add_tool(files, memory, style, connection)
        file = files[0]
        permissions = file.data.setdefault("permissions", {})
        if not isinstance(permissions, dict) or not isinstance(allowed := permissions.setdefault("allow", []), list):
            raise file.unusable("`permissions.allow` is not a list")
        if _PERMISSION not in allowed:
            allowed.append(_PERMISSION)
            memory[_PERMISSION] = True
            file.changes.append(f"let it use those tools without asking ({_PERMISSION} in permissions.allow)")

    def remove_tool(self, files: list[SettingsFile], memory: Memory) -> None:
        super().remove_tool(files, memory)
        file = files[0]
        permissions = file.data.get("permissions")
        allowed = permissions.get("allow") if isinstance(permissions, dict) else None
        if memory.pop(_PERMISSION, False) and isinstance(allowed, list) and _PERMISSION in allowed:
            allowed.remove(_PERMISSION)
            if not allowed:
                del permissions["allow"]
            if not permissions:
                del file.data["permissions"]
            file.changes.append(f"take {_PERMISSION} out of permissions.allow")


def _state() -> JsonFile:
    """Claude Code reads a user's MCP servers from here, not from its settings."""
    return JsonFile(Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~").expanduser() / ".claude.json")


SETUP = ClaudeCode()
