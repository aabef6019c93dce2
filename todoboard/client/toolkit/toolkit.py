"""`TodoToolkit`: the tool definitions, call handling and reminders that an agent loop needs for a todo list."""

import asyncio
import uuid
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from todoboard.client.connection import Connection, find_connection
from todoboard.client.errors import NoConnectionError
from todoboard.client.reporter import Reporter
from todoboard.client.toolkit.keepers import Keeper, LocalKeeper, ToolResult, ToolUse
from todoboard.client.toolkit.server_store import ServerKeeper, ServerStore
from todoboard.client.toolkit.stores import MemoryStore, Store
from todoboard.client.toolkit.transcripts import Transcript, calls_in
from todoboard.sources.base.values import fitted
from todoboard.sources.reader import numbered
from todoboard.tools.listing import NEWS_SEPARATOR
from todoboard.tools.style import Settings
from todoboard.tools.styles import style_named
from todoboard.tools.todos import Todo, TodoList
from todoboard.tools.transcript import list_after


class TodoToolkit:
    """One agent's todo list, and the tools that edit it. Safe to share between threads and tasks.

    `reporter` is the session to report to. By default it is a new one named `session`, if a server is configured.
    `guidance` and `reporter` take False for none. `feedback` and `second_look` add what the board has for the agent to
    the tools' results.
    """

    def __init__(
        self,
        style: str = "replace",
        *,
        session: str | None = None,
        store: Store | ServerStore | None = None,
        reporter: Reporter | bool = True,
        tool_name: str | None = None,
        reminders: bool = True,
        guidance: str | bool = True,
        on_change: Callable[[tuple[Todo, ...]], object] | None = None,
        max_items: int = 20,
        remind_after: int = 3,
        feedback: bool = False,
        second_look: bool = False,
    ) -> None:
        if isinstance(reporter, Reporter) and session not in (None, reporter.session):
            raise ValueError("The reporter names the session, so leave `session` out.")
        self._style = style_named(style, Settings(max_items=max_items, remind_after=remind_after))
        self._tool_name = tool_name
        self._names = self._style.names(tool_name)
        self._reminders = reminders
        self._on_change = on_change
        self._feedback = feedback
        self._second_look = second_look
        self._rounds_since_update = 0
        self._id_uses: dict[str, tuple[int, int]] = {}
        self.session = reporter.session if isinstance(reporter, Reporter) else session or str(uuid.uuid4())
        self.guidance = self._style.guidance(tool_name) if guidance is True else guidance or ""
        """For the system prompt."""
        self.reporter = _default_reporter(self.session, store) if reporter is True else reporter or None
        """Report the agent's messages and other calls here too, and the board can hold the plan against them."""
        self._keeper = self._keeper_for(MemoryStore() if store is None else store)

    @property
    def todos(self) -> tuple[Todo, ...]:
        with self._keeper.turn:
            return self._keeper.todos()

    def anthropic_tools(self) -> list[dict[str, Any]]:
        return [self._style.tools[tool].definition() | {"name": shown} for shown, tool in self._names.items()]

    def openai_tools(self, *, responses: bool = False) -> list[dict[str, Any]]:
        """The tool definitions for Chat Completions or, with `responses`, for the Responses API."""
        functions = [
            {"name": tool["name"], "description": tool["description"], "parameters": tool["input_schema"]}
            for tool in self.anthropic_tools()
        ]
        if responses:
            return [{"type": "function", **function, "strict": False} for function in functions]
        return [{"type": "function", "function": function} for function in functions]

    def handles(self, name: str) -> bool:
        return name in self._names

    def call(self, name: str, arguments: Any = None, *, call_id: str | None = None) -> ToolResult:
        """Run one tool call.

        `arguments` is an object or its JSON. A retry, with the same `call_id`, gets the first answer again.
        """
        if name not in self._names:
            return ToolResult(f"No such tool. The todo tools are: {', '.join(self._names)}.", True, self.todos)
        with self._keeper.turn:
            use = ToolUse(self._names[name], name, arguments, self._unique_id(call_id, name, arguments))
            before = self._keeper.todos() if self._on_change else None
            result = self._keeper.run(use)
            if not result.is_error:
                self._rounds_since_update = 0
            # A retry's answer holds the list as it was then, so the keeper is asked.
            if self._on_change and (after := self._keeper.todos()) != before:
                self._on_change(after)
        news = self._news_from_the_board(result)
        return replace(result, output=f"{result.output}{NEWS_SEPARATOR}{news}") if news else result

    async def acall(self, name: str, arguments: Any = None, *, call_id: str | None = None) -> ToolResult:
        return await asyncio.to_thread(self.call, name, arguments, call_id=call_id)

    def reminder(self) -> str | None:
        """The reminder that is due for the model, if any.

        Call it once before each model request, since it also counts the rounds.

        Put the text after the last message, in that request only. Kept, it would go stale; put any earlier, it would
        spoil the provider's prompt cache.
        """
        if not self._reminders:
            return None
        with self._keeper.turn:
            rounds, self._rounds_since_update = self._rounds_since_update, self._rounds_since_update + 1
            return self._style.reminder(TodoList(todos=self._keeper.todos()), rounds)

    async def areminder(self) -> str | None:
        return await asyncio.to_thread(self.reminder)

    def with_reminder(self, messages: list[Any]) -> list[Any]:
        """The messages for one request, in OpenAI's shape or Anthropic's. `messages` itself is left as it is."""
        reminder = self.reminder()
        return [*messages, {"role": "user", "content": reminder}] if reminder else list(messages)

    def restore(self, transcript: Transcript) -> tuple[Todo, ...]:
        """Rebuild the list from a transcript's valid calls, after an interruption or a handoff."""
        todo_list = list_after(calls_in(transcript), self._style, self._tool_name)
        with self._keeper.turn:
            before = self._keeper.todos()
            self._keeper.restore(todo_list)
            if (after := self._keeper.todos()) != before and self._on_change:
                self._on_change(after)
        return after

    def _news_from_the_board(self, result: ToolResult) -> str:
        """A toolkit cannot know when its agent will stop. A list with nothing left open is the best sign of it."""
        second_look = self._second_look and not any(todo.is_open for todo in result.todos)
        if not (self._feedback or second_look) or not (inbox := self.reporter and self.reporter.inbox()):
            return ""
        return inbox.take(feedback=self._feedback, second_look=second_look)

    def _unique_id(self, call_id: str | None, name: str, arguments: Any) -> str:
        """Some providers number each reply's calls from zero, so an id that comes with another call is no retry."""
        if not call_id:
            return uuid.uuid4().hex
        fingerprint = hash((name, repr(arguments)))
        latest, uses = self._id_uses.get(call_id, (None, 0))
        uses += fingerprint != latest
        self._id_uses[call_id] = fingerprint, uses
        return fitted(numbered(call_id, uses))

    def _keeper_for(self, store: Store | ServerStore) -> Keeper:
        if isinstance(store, ServerStore):
            return ServerKeeper(self._style, store, self.session, self.reporter.agent if self.reporter else None)
        return LocalKeeper(self._style, store, self.reporter)


def _default_reporter(session: str, store: Store | ServerStore | None) -> Reporter | None:
    try:
        connection: Connection = store.connection if isinstance(store, ServerStore) else find_connection()
    except NoConnectionError:
        return None
    return Reporter(session, url=connection.url, key=connection.key)
