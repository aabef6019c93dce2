"""Connects Claude Code: hooks and the todo tool in `settings.json`; the MCP server in `.claude.json`."""

import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import cast

from todoboard.client.connect import commands
from todoboard.client.connect.files import JsonFile, SettingsFile
from todoboard.client.connect.hook_table import Hook, HookTable
from todoboard.client.connect.hooked import TIMEOUT_SECONDS, WAITING_SECONDS, HookedSetup
from todoboard.client.connect.mcp_entry import McpEntry
from todoboard.client.connect.switch import Memory, Switch
from todoboard.client.connection import Connection
from todoboard.sources.claude_code import AGENT
from todoboard.sources.claude_code.hooks import EVENTS

_FIRST_VERSION_WITH_ARGS = (2, 1, 139)
_PERMISSION = "mcp__todoboard"
_LISTEN = "--listen"
# A listener ends when it wakes the agent, which counts as a prompt. An interrupted turn has no Stop.
_LISTENING_EVENTS = ("SessionStart", "UserPromptSubmit")
_IN_THE_BACKGROUND = {
    "timeout": WAITING_SECONDS,
    "asyncRewake": True,
    "rewakeSummary": "A message from todoboard",
    "rewakeMessage": "todoboard:",
}


class ClaudeCode(HookedSetup):
    agent = AGENT
    events = EVENTS.keys()
    todo_switch = Switch("env.CLAUDE_CODE_ENABLE_TODO_TOOLS", "1")
    hooks_off = Switch("disableAllHooks", True)
    waiting_events = ("PermissionRequest",)

    def hook(self, *options: str) -> Hook:
        """On Windows the shell is Git Bash or PowerShell, and no quoting suits both, so `args` avoids the shell.

        A plain command stays where it will do: older versions ignore `args`, as may other agents that read this file.
        """
        program, *rest = arguments = [*commands.hook_arguments(self.name), *options]
        hook: Hook = {"type": "command", "command": shlex.join(arguments), "timeout": TIMEOUT_SECONDS}
        if not commands.on_windows():
            return hook
        if not commands.needs_quoting(arguments):
            return hook | {"command": " ".join(arguments)}
        return hook if _lacks_args() else hook | {"command": program, "args": rest}

    def fit_listener(self, files: list[SettingsFile], *, is_on: bool) -> None:
        listeners = self._listeners(files[0])
        if is_on:
            listeners.install(_LISTENING_EVENTS, self.hook(_LISTEN) | _IN_THE_BACKGROUND)
        else:
            listeners.remove()

    def disconnect(self, memory: Memory) -> list[SettingsFile]:
        files = super().disconnect(memory)
        self._listeners(files[0]).remove()
        return files

    def _listeners(self, hooks: SettingsFile) -> HookTable:
        return HookTable(cast(JsonFile, hooks), f"{self.name} {_LISTEN}")

    def hook_faults(self, hook: Hook) -> Iterator[str]:
        yield from super().hook_faults(hook)
        if "args" in hook and _lacks_args():
            yield f"This version of Claude Code ignores a hook's `args`. Update it, or else: {self.reconnect}"
        elif (
            commands.on_windows()
            and "args" not in hook
            and hook["command"].startswith(("'", '"'))
            and not _lacks_args()
        ):
            yield f"Its hook's quoting fails if Claude Code runs it in PowerShell. {self.reconnect}"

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


def _lacks_args() -> bool:
    """Whether the Claude Code on the PATH is known to be too old for `args`."""
    if not (program := shutil.which("claude")):
        return False
    try:
        printed = subprocess.run(
            [program, "--version"], stdin=subprocess.DEVNULL, capture_output=True, timeout=20
        ).stdout
    except (OSError, subprocess.TimeoutExpired):
        return False
    version = re.match(rb"(\d{1,6})\.(\d{1,6})\.(\d{1,6})", printed)
    return version is not None and tuple(map(int, version.groups())) < _FIRST_VERSION_WITH_ARGS


def _state() -> JsonFile:
    """Claude Code reads a user's MCP servers from here, not from its settings."""
    return JsonFile(Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~").expanduser() / ".claude.json")


SETUP = ClaudeCode()
