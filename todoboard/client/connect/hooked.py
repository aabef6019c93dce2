"""The base class for connecting an agent whose settings have a `hooks` table like Claude Code's."""

import json
import shlex
from abc import abstractmethod
from collections.abc import Collection, Iterator

from todoboard.client.connect.files import JsonFile, SettingsFile
from todoboard.client.connect.hook_table import Hook, HookTable
from todoboard.client.connect.setup import TOOL, AgentSetup
from todoboard.client.connect.switch import Memory, Switch


class HookedSetup(AgentSetup):
    """Installs our hook on each of `events`, and switches the agent's todo tool on."""

    events: Collection[str]
    todo_switch: Switch | None = None
    """The setting that turns the todo tool on, for an agent that ships with it off."""
    hooks_off: Switch | None = None
    """The setting with which the agent runs no hooks at all."""

    @abstractmethod
    def hook(self) -> Hook:
        """Our entry in the `hooks` table."""

    @abstractmethod
    def hooks_file(self) -> JsonFile:
        """Open the file that holds the `hooks` table."""

    def switches_file(self, hooks: JsonFile) -> SettingsFile:
        """Open the file that holds `todo_switch` and `hooks_off`."""
        return hooks

    def has_todo_tool_anyway(self, switches: SettingsFile) -> bool:
        return False

    def connect(self, memory: Memory, *, todo_tool: bool) -> list[SettingsFile]:
        switches = self.switches_file(hooks := self.hooks_file())
        HookTable(hooks, self.name).install(self.events, self.hook())
        if self.todo_switch and todo_tool and not self.has_todo_tool_anyway(switches):
            self.todo_switch.turn_on(switches, memory)
        elif self.todo_switch and TOOL in memory:  # Two todo tools would overwrite each other's plan.
            self.todo_switch.restore(switches, memory)
        return [hooks] if switches is hooks else [hooks, switches]

    def disconnect(self, memory: Memory) -> list[SettingsFile]:
        switches = self.switches_file(hooks := self.hooks_file())
        HookTable(hooks, self.name).remove()
        if self.todo_switch:
            self.todo_switch.restore(switches, memory)
        return [hooks] if switches is hooks else [hooks, switches]

    def is_connected(self) -> bool:
        return bool(HookTable(self.hooks_file(), self.name).commands())

    def faults(self) -> Iterator[str]:
        commands = HookTable(hooks := self.hooks_file(), self.name).commands()
        if missing := [event for event in self.events if event not in commands]:
            yield f"No hook runs on {', '.join(missing)}. {self.reconnect}"
        for command in set(commands.values()):
            yield from self.program_faults(_program_of(command))
        if self.hooks_off and self.hooks_off.is_on(switches := self.switches_file(hooks)):
            yield f"`{self.hooks_off.name}` is {json.dumps(self.hooks_off.on)} in {switches.path}. Remove it."

    def lacks_todo_tool(self) -> bool:
        if not self.todo_switch:
            return False
        switches = self.switches_file(self.hooks_file())
        return not (self.todo_switch.is_on(switches) or self.has_todo_tool_anyway(switches))


def _program_of(command: str) -> str:
    try:
        return shlex.split(command.removeprefix("& "))[0]
    except ValueError:
        return ""
