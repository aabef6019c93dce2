from collections.abc import Iterator
from pathlib import Path

from todoboard.client.agents.files import JsonFile, SettingsFile
from todoboard.client.agents.hook_table import HookTable
from todoboard.client.agents.setup import AgentSetup, folder_from
from todoboard.client.agents.switch import Memory, Switch
from todoboard.sources.hooks.claude_code import EVENTS

_TODO_TOOL = Switch("env.CLAUDE_CODE_ENABLE_TODO_TOOLS", "1")
_TIMEOUT_SECONDS = 10


class ClaudeCode(AgentSetup):
    name = "claude-code"
    title = "Claude Code"

    def connect(self, memory: Memory, *, todo_tool: bool) -> list[SettingsFile]:
        file = _settings()
        hook = {"type": "command", "command": self.hook_command(), "timeout": _TIMEOUT_SECONDS}
        HookTable(file, self.name).install(EVENTS, hook)
        if todo_tool:
            _TODO_TOOL.turn_on(file, memory)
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

    def lacks_todo_tool(self) -> bool:
        return not _TODO_TOOL.is_on(_settings())


def _settings() -> JsonFile:
    return JsonFile(folder_from("CLAUDE_CONFIG_DIR", Path.home() / ".claude") / "settings.json")
