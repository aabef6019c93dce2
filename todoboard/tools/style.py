"""The base class of todo tool styles, and the types that they share."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any, ClassVar, Generic, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from todoboard.events.limits import MAX_TODOS
from todoboard.events.types import describe
from todoboard.tools.arguments import Arguments
from todoboard.tools.todos import TodoList

A = TypeVar("A", bound=Arguments)

_GUIDANCE = """\
Keep a todo list with {tools}. People follow your work through it.
- Make a plan when the work takes three or more steps. Skip it for a one-step fix or a question.
- Keep the list short, and each item concrete enough that someone could check it.
- Update it at once: mark an item when you start it and when it is really finished, not in a batch at the end.
- Add work to the list as you discover it.
- Before you stop, finish or cancel every item. Then check the result against the request.
{rules}"""


class Settings(BaseModel):
    """The two numbers of the `capped` style."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    max_items: int = Field(20, ge=1, le=MAX_TODOS)
    remind_after: int = Field(3, ge=1, description="How many rounds may pass with no update.")


@dataclass(frozen=True, slots=True)
class Answer:
    """The result of a tool call: its output and the list after it."""

    output: str
    """What the model is told."""
    todo_list: TodoList
    is_error: bool = False


class RefusalError(Exception):
    """A refused call. The message tells the model what was wrong, so that it can try again."""


@dataclass(frozen=True, slots=True)
class Tool(Generic[A]):
    """One tool of a style: its definition, and the function that applies a call."""

    name: str
    description: str
    arguments: type[A]
    apply: Callable[[TodoList, A, datetime], Answer]

    def definition(self) -> dict[str, Any]:
        return {"name": self.name, "description": self.description, "input_schema": self.arguments.plain_schema()}


class Style(ABC):
    """A style of todo tool: a set of tools, their rules and the guidance for the system prompt."""

    name: ClassVar[str]
    rules: ClassVar[str]
    """The part of the guidance that is this style's own."""
    replaces_list: ClassVar[bool] = True
    """Whether an item that a call leaves out is one that the model chose to drop."""

    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or Settings()
        self.tools = {tool.name: tool for tool in self._tools()}

    def run(self, todo_list: TodoList, tool: str, arguments: Any, now: datetime) -> Answer:
        """Validate and apply a call. Invalid arguments give an error answer, and leave the list as it was."""
        chosen = self.tools[tool]
        try:
            answer = chosen.apply(todo_list, chosen.arguments.model_validate(arguments), now)
        except ValidationError as error:
            return Answer(f"Invalid input. {describe(error).replace('body: ', 'input: ')}", todo_list, is_error=True)
        except RefusalError as refusal:
            return Answer(str(refusal), todo_list, is_error=True)
        if len(answer.todo_list.todos) > MAX_TODOS:
            return Answer(f"Max {MAX_TODOS} todos allowed", todo_list, is_error=True)
        return answer

    def recall(self, todo_list: TodoList, tool: str, arguments: Any, output: str, now: datetime) -> TodoList:
        """The list after a call that was answered earlier. Styles that give out ids read them from `output`."""
        return self.run(todo_list, tool, arguments, now).todo_list

    def reminder(self, todo_list: TodoList, rounds_since_update: int) -> str | None:
        """Text to remind the model of its list on this turn, or None."""
        return None

    def names(self, tool_name: str | None = None) -> dict[str, str]:
        """Each tool's own name, by the name that the model sees."""
        return {tool_name or name: name for name in self.tools}

    def guidance(self, tool_name: str | None = None) -> str:
        """Instructions for the system prompt."""
        tools = ", ".join(f"`{name}`" for name in self.names(tool_name))
        return _GUIDANCE.format(tools=tools, rules=self.rules.format(**self.settings.model_dump()))

    @abstractmethod
    def _tools(self) -> list[Tool[Any]]: ...
