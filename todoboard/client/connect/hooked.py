"""The base class for connecting an agent whose settings have a `hooks` table."""

import json
from abc import abstractmethod
from collections.abc import Collection, Iterator
from typing import cast

from todoboard.client.connect import commands
from todoboard.client.connect.files import JsonFile, SettingsFile
from todoboard.client.connect.hook_table import Hook, HookTable, command_of, without_commands
from todoboard.client.connect.setup import TOOL, AgentSetup
from todoboard.client.connect.switch import Memory, Switch

TIMEOUT_SECONDS = 10
WAITING_SECONDS = 7 * 24 * 3600
"""The timeout of a hook that waits for the board. It ends sooner by itself, with its prompt or its agent."""
_ADDED_VERSION = "version"


class HookedSetup(AgentSetup):
    """Installs our hook on each of `events`, and switches the agent's todo tool on."""

    events: Collection[str]
    flat_version: int | None = None
    """For a file that lists hooks directly under each event, without Claude Code's groups: the `version` it states."""
    todo_switch: Switch | None = None
    """The setting that turns the todo tool on, for an agent that ships with it off."""
    hooks_off: Switch | None = None
    """The setting with which the agent runs no hooks at all."""
    waiting_events: Collection[str] = ()
    """Those of `events` on which the hook waits for an answer from the board."""
    remote_events: Collection[str] = ()
    """Further events, which only answering from the board needs."""
    timeout_field = "timeout"
    waiting_timeout = WAITING_SECONDS
    """In that field's unit."""

    @abstractmethod
    def hook(self) -> Hook:
        """Our entry in the `hooks` table."""

    @abstractmethod
    def hooks_file(self) -> JsonFile:
        """Open the file that holds the `hooks` table."""

    def switches_file(self, hooks: JsonFile) -> SettingsFile:
        """Open the file that holds `todo_switch` and `hooks_off`."""
        return hooks

    def hook_command(self) -> str:
        """The shell command that runs our hook."""
        return commands.for_usual_shell(commands.hook_arguments(self.name))

    def has_todo_tool_anyway(self, switches: SettingsFile) -> bool:
        return False

    def connect(self, memory: Memory, *, todo_tool: bool) -> list[SettingsFile]:
        switches = self.switches_file(hooks := self.hooks_file())
        if self.flat_version and "version" not in hooks.data:
            hooks.data["version"], memory[_ADDED_VERSION] = self.flat_version, True
            hooks.changes.append(f"state the format's version, {self.flat_version}")
        self._table(hooks).install(self.events, self.hook())
        if self.todo_switch and todo_tool and not self.has_todo_tool_anyway(switches):
            self.todo_switch.turn_on(switches, memory)
        elif self.todo_switch and TOOL in memory:  # Two todo tools would overwrite each other's plan.
            self.todo_switch.restore(switches, memory)
        return [hooks] if switches is hooks else [hooks, switches]

    def fit_remote(self, files: list[SettingsFile], *, is_on: bool) -> None:
        hooks = cast(JsonFile, files[0])
        table, field = self._table(hooks), self.timeout_field
        if is_on:
            table.install(self.remote_events, self.hook())
            table.set_timeout(self.waiting_events, field, self.waiting_timeout)
        else:
            table.remove(self.remote_events)
            raised = [event for event, hook in table.hooks().items() if hook.get(field) == self.waiting_timeout]
            table.set_timeout(raised, field, self.hook().get(field))

    def disconnect(self, memory: Memory) -> list[SettingsFile]:
        switches = self.switches_file(hooks := self.hooks_file())
        self._table(hooks).remove()
        if memory.get(_ADDED_VERSION) and hooks.data.keys() == {"version"}:
            hooks.data.clear()
        if self.todo_switch:
            self.todo_switch.restore(switches, memory)
        return [hooks] if switches is hooks else [hooks, switches]

    def is_connected(self) -> bool:
        return bool(self._table(self.hooks_file()).hooks())

    def faults(self) -> Iterator[str]:
        installed = self._table(hooks := self.hooks_file()).hooks()
        if missing := [event for event in self.events if event not in installed]:
            yield f"No hook runs on {', '.join(missing)}. {self.reconnect}"
        for hook in {command_of(hook): hook for hook in installed.values()}.values():
            yield from self.hook_faults(hook)
        if self.hooks_off and self.hooks_off.is_on(switches := self.switches_file(hooks)):
            yield f"`{self.hooks_off.name}` is {json.dumps(self.hooks_off.on)} in {switches.path}. Remove it."

    def remote_faults(self) -> Iterator[str]:
        """Hooks that run another installation of todoboard wait just as well."""
        before = without_commands((hooks := self.hooks_file()).data)
        self.fit_remote([hooks], is_on=True)
        self.fit_listener([hooks], is_on=True)
        if without_commands(hooks.data) != before:
            yield f"Its hooks are not set up to wait for answers from the board. {self.reconnect}"

    def hook_faults(self, hook: Hook) -> Iterator[str]:
        """The problems of one of our entries."""
        if program := hook.get("command") if "args" in hook else commands.program_in(command_of(hook)):
            yield from self.program_faults(str(program))
        else:
            yield f"A shell cannot run `{command_of(hook)}`, whose path is not quoted. {self.reconnect}"

    def lacks_todo_tool(self) -> bool:
        if not self.todo_switch:
            return False
        switches = self.switches_file(self.hooks_file())
        return not (self.todo_switch.is_on(switches) or self.has_todo_tool_anyway(switches))

    def _table(self, file: JsonFile) -> HookTable:
        return HookTable(file, self.name, flat=self.flat_version is not None)
