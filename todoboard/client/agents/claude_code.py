from collections.abc import Iterator
from pathlib import Path

from todoboard.client.agents.files import JsonFile, SettingsFile
from todoboard.client.agents.hook_table import HookTable
from todoboard.client.agents.mcp_entry import McpEntry
from todoboard.client.agents.setup import TOOL, AgentSetup, folder_from
from todoboard.client.agents.switch import Memory, Switch
from todoboard.client.connection import Connection
from todoboard.sources.hooks.claude_code import EVENTS

_TODO_TOOL = Switch("env.CLAUDE_CODE_ENABLE_TODO_TOOLS", "1")
_TIMEOUT_SECONDS = 10
_PERMISSION = "mcp__todoboard"


class ClaudeCode(AgentSetup):
    name = "claude-code"
    title = "Claude Code"

    def connect(self, memory: Memory, *, todo_tool: bool) -> list[SettingsFile]:
        file = _settings()
        hook = {"type": "command", "command": self.hook_command(), "timeout": _TIMEOUT_SECONDS}
        HookTable(file, self.name).install(EVENTS, hook)
        if todo_tool:
            _TODO_TOOL.turn_on(file, memory)
        elif TOOL in memory:  # Two todo tools would overwrite each other's plan.
            _TODO_TOOL.restore(file, memory)
        return [file]

    def disconnect(self, memory: Memory) -> list[SettingsFile]:
        file = _settings()
        HookTable(file, self.name).remove()
        _TODO_TOOL.restore(file, memory)
        return [file]

    def is_connected(self) -> bool:
        return bool(HookTable(_settings(), self.name).commands())

    def faults(self) -> Iterator[str]:
        file = _settings()
        yield from self.hook_faults(HookTable(file, self.name), EVENTS)
        if file.data.get("disableAllHooks"):
            yield f"`disableAllHooks` is set in {file.path}. Remove it."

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

    def lacks_todo_tool(self) -> bool:
        return not _TODO_TOOL.is_on(_settings())


def _state() -> JsonFile:
    """Claude Code reads a user's MCP servers from here, not from its settings."""
    return JsonFile(folder_from("CLAUDE_CONFIG_DIR", Path.home()) / ".claude.json")


def _settings() -> JsonFile:
    return JsonFile(folder_from("CLAUDE_CONFIG_DIR", Path.home() / ".claude") / "settings.json")
