"""Connects Codex: hooks in `hooks.json`; the plan tool and MCP server in `config.toml`."""

from todoboard.client.connect.files import JsonFile, SettingsFile, TomlFile
from todoboard.client.connect.hook_table import Hook
from todoboard.client.connect.hooked import HookedSetup
from todoboard.client.connect.mcp_entry import McpEntry
from todoboard.client.connect.switch import Switch
from todoboard.sources.codex import AGENT
from todoboard.sources.codex.hooks import EVENTS


class Codex(HookedSetup):
    agent = AGENT
    events = EVENTS.keys()
    todo_switch = Switch("tools.update_plan.enabled", True)
    hooks_off = Switch("features.hooks", False)
    waiting_events = ("PermissionRequest", "PreToolUse")

    def hook(self) -> Hook:
        return {"type": "command", "command": self.hook_command()}

    def hooks_file(self) -> JsonFile:
        return JsonFile(AGENT.home_folder() / "hooks.json")

    def switches_file(self, hooks: JsonFile) -> SettingsFile:
        return _config()

    def mcp_entry(self) -> McpEntry:
        return McpEntry(_config, "mcp_servers", lambda url, headers: {"url": url, "http_headers": headers})

    def next_steps(self) -> list[str]:
        trust = "Start Codex and trust the new hooks when it asks, or under /hooks. It skips them silently until then."
        return [*super().next_steps(), trust]


def _config() -> TomlFile:
    return TomlFile(AGENT.home_folder() / "config.toml")


SETUP = Codex()
