"""Connects Gemini CLI: hooks, the todo tool and the MCP server in `settings.json`."""

from collections.abc import Iterator

from todoboard.client.connect.files import JsonFile, SettingsFile
from todoboard.client.connect.gemini_limits import sandbox_obstacle, trust_cautions
from todoboard.client.connect.hook_table import Hook
from todoboard.client.connect.hooked import WAITING_SECONDS, HookedSetup
from todoboard.client.connect.mcp_entry import McpEntry, gemini_style_entry
from todoboard.client.connect.switch import Switch
from todoboard.sources.gemini_cli import AGENT
from todoboard.sources.gemini_cli.hooks import EVENTS

_TIMEOUT_MILLISECONDS = 10_000


class GeminiCli(HookedSetup):
    agent = AGENT
    events = EVENTS.keys()
    # `write_todos` is offered to Gemini 2 models alone, and cannot be forced. The tracker replaces it, for every model.
    todo_switch = Switch("experimental.taskTracker", True)
    hooks_off = Switch("hooksConfig.enabled", False)
    waiting_events = ("BeforeTool",)
    waiting_timeout = WAITING_SECONDS * 1000

    def hook(self) -> Hook:
        command = self.hook_command()
        return {"type": "command", "name": "todoboard", "command": command, "timeout": _TIMEOUT_MILLISECONDS}

    def hooks_file(self) -> JsonFile:
        return JsonFile(AGENT.home_folder() / "settings.json")

    def cautions(self) -> Iterator[str]:
        yield from trust_cautions(settings := self.hooks_file())
        if obstacle := sandbox_obstacle(settings):
            yield obstacle

    def has_todo_tool_anyway(self, switches: SettingsFile) -> bool:
        model = switches.data.get("model")
        name = str(model.get("name") if isinstance(model, dict) else model)
        return name.startswith("gemini-2") and "preview" not in name

    def mcp_entry(self) -> McpEntry:
        return gemini_style_entry(self.hooks_file)


SETUP = GeminiCli()
