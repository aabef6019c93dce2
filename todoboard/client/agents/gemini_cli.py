from collections.abc import Iterator
from pathlib import Path

from todoboard.client.agents.files import JsonFile, SettingsFile
from todoboard.client.agents.hook_table import HookTable
from todoboard.client.agents.mcp_entry import McpEntry
from todoboard.client.agents.setup import TOOL, AgentSetup, folder_from
from todoboard.client.agents.switch import Memory, Switch
from todoboard.sources.hooks.gemini_cli import EVENTS

# `write_todos` is offered to Gemini 2 models alone, and cannot be forced. The tracker replaces it, for every model.
_TRACKER = Switch("experimental.taskTracker", True)
_HOOKS_OFF = Switch("hooksConfig.enabled", False)
_TIMEOUT_MILLISECONDS = 10_000


class GeminiCli(AgentSetup):
    name = "gemini-cli"
    title = "Gemini CLI"

    def connect(self, memory: Memory, *, todo_tool: bool) -> list[SettingsFile]:
        file = _settings()
        command = self.hook_command(powershell=True)
        hook = {"type": "command", "name": "todoboard", "command": command, "timeout": _TIMEOUT_MILLISECONDS}
        HookTable(file, self.name).install(EVENTS, hook)
        if todo_tool and not _has_write_todos(file):
            _TRACKER.turn_on(file, memory)
        elif TOOL in memory:  # Two todo tools would overwrite each other's plan.
            _TRACKER.restore(file, memory)
        return [file]

    def disconnect(self, memory: Memory) -> list[SettingsFile]:
        file = _settings()
        HookTable(file, self.name).remove()
        _TRACKER.restore(file, memory)
        return [file]

    def is_connected(self) -> bool:
        return bool(HookTable(_settings(), self.name).commands())

    def faults(self) -> Iterator[str]:
        file = _settings()
        yield from self.hook_faults(HookTable(file, self.name), EVENTS)
        if _HOOKS_OFF.is_on(file):
            yield f"`{_HOOKS_OFF.name}` is false in {file.path}. Remove it."

    def mcp_entry(self) -> McpEntry:
        """Without `trust`, it would ask before each call."""
        return McpEntry(
            _settings, "mcpServers", lambda url, headers: {"httpUrl": url, "headers": headers, "trust": True}
        )

    def lacks_todo_tool(self) -> bool:
        file = _settings()
        return not (_TRACKER.is_on(file) or _has_write_todos(file))


def _has_write_todos(file: JsonFile) -> bool:
    model = file.data.get("model")
    name = str(model.get("name") if isinstance(model, dict) else model)
    return name.startswith("gemini-2") and "preview" not in name


def _settings() -> JsonFile:
    return JsonFile(folder_from("GEMINI_CLI_HOME", Path.home()) / ".gemini" / "settings.json")
