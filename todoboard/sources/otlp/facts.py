"""Data classes for what a span says about an agent, whichever convention it follows."""

from dataclasses import dataclass, field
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


@dataclass(frozen=True, slots=True)
class Run:
    """A whole turn, from a prompt to the last reply."""


@dataclass(frozen=True, slots=True)
class Observation:
    source: str
    fact: ToolUse | ModelRequest | Run
    subagent: str | None = None
    subagent_name: str | None = None
