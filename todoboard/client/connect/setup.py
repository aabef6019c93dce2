"""`AgentSetup`, the interface through which `connect`, `disconnect` and `doctor` handle an agent."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator

from todoboard.client.connect.files import SettingsFile
from todoboard.client.connect.mcp_entry import McpEntry
from todoboard.client.connect.switch import Memory
from todoboard.client.connection import Connection, own_command
from todoboard.client.errors import ClientError
from todoboard.sources.agents import Agent

TOOL = "tool"
"""In an agent's memory: the style of our todo tool that it was given."""


class AgentSetup(ABC):
    """Edits and checks one agent's settings. Edits stay in memory, so an error in one file leaves all untouched."""

    agent: Agent
    can_be_answered = True
    """Whether --remote does anything for it."""

    @property
    def name(self) -> str:
        return self.agent.name

    @property
    def title(self) -> str:
        return self.agent.title

    @abstractmethod
    def connect(self, memory: Memory, *, todo_tool: bool) -> list[SettingsFile]:
        """Edit the settings so that the agent reports, and return the files, unsaved."""

    @abstractmethod
    def disconnect(self, memory: Memory) -> list[SettingsFile]:
        """Undo `connect`, and return the files, unsaved."""

    @abstractmethod
    def is_connected(self) -> bool:
        """Whether the agent's settings hold our hook or plugin."""

    @abstractmethod
    def faults(self) -> Iterator[str]:
        """The problems in the agent's settings that stop it from reporting, each with its fix."""

    def cautions(self) -> Iterator[str]:
        """What may stop it from reporting in some folders or runs, though its settings are sound."""
        yield from ()

    def mcp_entry(self) -> McpEntry:
        """Where and how the agent's settings list an MCP server. Without this, --tool is refused."""
        raise ClientError(f"--tool does not work for {self.title}. Nothing was changed.")

    def add_tool(self, files: list[SettingsFile], memory: Memory, style: str, connection: Connection) -> None:
        """Give the agent one of our todo tools. `files` are those that `connect` returned."""
        self.mcp_entry().install(files, style, connection)
        memory[TOOL] = style

    def remove_tool(self, files: list[SettingsFile], memory: Memory) -> None:
        if memory.pop(TOOL, None):
            self.mcp_entry().remove(files)

    def fit_remote(self, files: list[SettingsFile], *, is_on: bool) -> None:  # noqa: B027
        """Add or remove what answering from the board needs in `files`, which `connect` returned."""

    def fit_listener(self, files: list[SettingsFile], *, is_on: bool) -> None:  # noqa: B027
        """Add or remove what wakes it with a message or a verdict, if its settings have to name that."""

    def remote_faults(self) -> Iterator[str]:
        """The problems in its settings that stop the board from answering it."""
        yield from ()

    def lacks_todo_tool(self) -> bool:
        return False

    def next_steps(self) -> list[str]:
        """What the person must do before anything arrives."""
        return [f"Restart any running {self.title}."]

    @property
    def reconnect(self) -> str:
        return f"Run `{own_command()} connect {self.name}`."

    def program_faults(self, program: str) -> Iterator[str]:
        if os.path.isabs(program) and not os.access(program, os.X_OK):
            yield f"It is set to run {program}, which is gone. {self.reconnect}"
