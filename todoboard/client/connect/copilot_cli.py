"""Connects Copilot CLI: hooks in a file of our own, `hooks/todoboard.json`; the MCP server in `mcp-config.json`."""

import shlex

from todoboard.client.connect import commands
from todoboard.client.connect.files import JsonFile, SettingsFile
from todoboard.client.connect.hook_table import Hook
from todoboard.client.connect.hooked import TIMEOUT_SECONDS, HookedSetup
from todoboard.client.connect.mcp_entry import McpEntry
from todoboard.client.connect.switch import Switch
from todoboard.sources.copilot_cli import AGENT
from todoboard.sources.copilot_cli.hooks import EVENTS


class CopilotCli(HookedSetup):
    agent = AGENT
    events = EVENTS.keys()
    flat_version = 1
    hooks_off = Switch("disableAllHooks", True)
    waiting_events = ("PreToolUse",)
    remote_events = ("PermissionRequest",)
    timeout_field = "timeoutSec"

    def hook(self) -> Hook:
        """Copilot denies a tool whose hook fails, so the command succeeds even once todoboard is uninstalled."""
        arguments = commands.hook_arguments(self.name)
        return {
            "type": "command",
            "bash": f"{shlex.join(arguments)} || true",
            "powershell": f"try {{ {commands.for_powershell(arguments)} }} catch {{}}; exit 0",
            "timeoutSec": TIMEOUT_SECONDS,
        }

    def hooks_file(self) -> JsonFile:
        return JsonFile(AGENT.home_folder() / "hooks" / "todoboard.json")

    def switches_file(self, hooks: JsonFile) -> SettingsFile:
        return JsonFile(AGENT.home_folder() / "settings.json")

    def mcp_entry(self) -> McpEntry:
        return McpEntry(
            lambda: JsonFile(AGENT.home_folder() / "mcp-config.json"),
            "mcpServers",
            lambda url, headers: {"type": "http", "url": url, "headers": headers, "tools": ["*"]},
        )


SETUP = CopilotCli()
