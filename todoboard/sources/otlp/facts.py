"""Data classes for what a span says about an agent, whichever convention it follows."""

from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any

from todoboard.sources.base.values import Record


@dataclass(frozen=True, slots=True)
class ToolUse:
    """A call, its result, or both. None stands for content that the exporter left out."""

    call_id: str
    tool: str = ""
    input: Any = None
    output: Any = None
    is_error: bool = False
    data: Any = None


@dataclass(frozen=True, slots=True)
class Message:
    role: str
    text: str = ""
    calls: list[ToolUse] = field(default_factory=list)
    results: list[ToolUse] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class ModelRequest:
    model: str
    history: list[Message]
    reply: Message | None
    usage: Record | None

    @property
    def news(self) -> list[Message]:
        """A request repeats the whole history. Only what follows the last reply is new."""
        return list(takewhile(lambda message: message.role != "assistant", reversed(self.history)))[::-1]


@dataclass(frozen=True, slots=True)
class Run:
    """An agent's run, from a prompt to the last reply."""

    ends_turn: bool = True
    """False if more of the turn may follow, unless the agent is a subagent."""


@dataclass(frozen=True, slots=True)
class Observation:
    source: str
    fact: ToolUse | ModelRequest | Run
    subagent: str | None = None
    agent_name: str = ""
    is_nested: bool | None = None
    """Whether the agent runs inside another's tool, if the span says."""
