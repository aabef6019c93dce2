"""Connects opencode: a plugin file, and an MCP server in `opencode.json`."""

import json
import re
from collections.abc import Iterator
from importlib.resources import files

from todoboard.client.connect.files import JsonFile, SettingsFile
from todoboard.client.connect.mcp_entry import McpEntry
from todoboard.client.connect.setup import AgentSetup
from todoboard.client.connect.switch import Memory
from todoboard.client.connection import own_arguments
from todoboard.sources.opencode import AGENT

_MARK = "// Written by `todoboard connect opencode`"
_COMMAND = re.compile(r"^const COMMAND = (\[.*\]);$", re.MULTILINE)


class Opencode(AgentSetup):
    """Installs a plugin, since opencode has no hooks. Its todo tool is on already."""

    agent = AGENT

    def connect(self, memory: Memory, *, todo_tool: bool) -> list[SettingsFile]:
        file, command = _plugin(), json.dumps([*own_arguments(), "hook", self.name])
        wanted = _with_command(command)
        if file.data != wanted:
            file.data = wanted
            file.changes.append(f"install the plugin, which runs `{self.hook_command()}`")
        return [file]

    def disconnect(self, memory: Memory) -> list[SettingsFile]:
        file = _plugin()
        if file.data.startswith(_MARK):
            file.data = ""
            file.changes.append("remove the plugin")
        return [file]

    def is_connected(self) -> bool:
        return bool(_plugin().data.startswith(_MARK))

    def faults(self) -> Iterator[str]:
        file = _plugin()
        command = _COMMAND.search(file.data)
        if not command or file.data != _with_command(command[1]):
            yield f"{file.path} was edited, or is from another version. {self.reconnect}"
        elif program := re.match(r'\[("(?:[^"\\]|\\.)*")', command[1]):
            yield from self.program_faults(json.loads(program[1]))

    def mcp_entry(self) -> McpEntry:
        return McpEntry(
            _config, "mcp", lambda url, headers: {"type": "remote", "url": url, "headers": headers, "oauth": False}
        )


class _PluginFile(SettingsFile):
    @property
    def needs_backup(self) -> bool:
        return super().needs_backup and not self.text.startswith(_MARK)


def _plugin() -> SettingsFile:
    return _PluginFile(AGENT.home_folder() / "plugins" / "todoboard.js")


def _config() -> JsonFile:
    """opencode merges this with any opencode.jsonc, whose comments are thus left alone."""
    return JsonFile(AGENT.home_folder() / "opencode.json")


def _with_command(command: str) -> str:
    template = files(__package__).joinpath("opencode.js").read_text("utf-8")
    return _COMMAND.sub(lambda _: f"const COMMAND = {command};", template)


SETUP = Opencode()
