from collections.abc import Iterator
from pathlib import Path

from todoboard.client.agents.files import JsonFile, SettingsFile, TomlFile
from todoboard.client.agents.hook_table import HookTable
from todoboard.client.agents.mcp_entry import McpEntry
from todoboard.client.agents.setup import TOOL, AgentSetup, folder_from
from todoboard.client.agents.switch import Memory, Switch
from todoboard.sources.hooks.codex import EVENTS

_TODO_TOOL = Switch("tools.update_plan.enabled", True)
_HOOKS_OFF = Switch("features.hooks", False)


class Codex(AgentSetup):
    name = "codex"
    title = "Codex"

    def connect(self, memory: Memory, *, todo_tool: bool) -> list[SettingsFile]:
        hooks, config = _hooks(), _config()
        HookTable(hooks, self.name).install(EVENTS, {"type": "command", "command": self.hook_command(powershell=True)})
        if todo_tool:
            _TODO_TOOL.turn_on(config, memory)
        elif TOOL in memory:  # Two todo tools would overwrite each other's plan.
            _TODO_TOOL.restore(config, memory)
        return [hooks, config]

    def disconnect(self, memory: Memory) -> list[SettingsFile]:
        hooks, config = _hooks(), _config()
        HookTable(hooks, self.name).remove()
        _TODO_TOOL.restore(config, memory)
        return [hooks, config]

    def is_connected(self) -> bool:
        return bool(HookTable(_hooks(), self.name).commands())

    def faults(self) -> Iterator[str]:
        yield from self.hook_faults(HookTable(_hooks(), self.name), EVENTS)
        if _HOOKS_OFF.is_on(config := _config()):
            yield f"`{_HOOKS_OFF.name}` is false in {config.path}. Remove it."

    def mcp_entry(self) -> McpEntry:
        return McpEntry(_config, "mcp_servers", lambda url, headers: {"url": url, "http_headers": headers})

    def lacks_todo_tool(self) -> bool:
        return not _TODO_TOOL.is_on(_config())

    def next_steps(self) -> list[str]:
        trust = "Start Codex and trust the new hooks when it asks, or under /hooks. It skips them silently until then."
        return [*super().next_steps(), trust]


def _hooks() -> JsonFile:
    return JsonFile(_folder() / "hooks.json")


def _config() -> TomlFile:
    return TomlFile(_folder() / "config.toml")


def _folder() -> Path:
    return folder_from("CODEX_HOME", Path.home() / ".codex")
