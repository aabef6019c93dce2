"""Connects Qwen Code: hooks, the todo tool and the MCP server in `settings.json`."""

from todoboard.client.connect import commands
from todoboard.client.connect.files import JsonFile
from todoboard.client.connect.hook_table import Hook
from todoboard.client.connect.hooked import TIMEOUT_SECONDS, WAITING_SECONDS, HookedSetup
from todoboard.client.connect.mcp_entry import McpEntry, gemini_style_entry
from todoboard.client.connect.switch import Switch
from todoboard.sources.qwen_code import AGENT
from todoboard.sources.qwen_code.hooks import EVENTS


class QwenCode(HookedSetup):
    agent = AGENT
    events = EVENTS.keys()
    todo_switch = Switch("tools.todoWrite.enabled", True)
    hooks_off = Switch("disableAllHooks", True)
    waiting_events = ("PermissionRequest",)
    waiting_timeout = WAITING_SECONDS * 1000  # It takes any value from 1000 up for milliseconds.

    def hook(self) -> Hook:
        hook = {"type": "command", "name": "todoboard", "command": self.hook_command(), "timeout": TIMEOUT_SECONDS}
        # On Windows its shell depends on how it was started, unless the hook names one.
        is_quoted = commands.on_windows() and commands.needs_quoting(commands.hook_arguments(self.name))
        return hook | {"shell": "powershell"} if is_quoted else hook

    def hooks_file(self) -> JsonFile:
        return JsonFile(AGENT.home_folder() / "settings.json")

    def mcp_entry(self) -> McpEntry:
        return gemini_style_entry(self.hooks_file)


SETUP = QwenCode()
