"""The todo tools over HTTP: running a call, and asking for a list or a reminder."""

from dataclasses import replace
from functools import partial
from typing import Any, Self

from channels.db import database_sync_to_async
from django.conf import settings
from django.db import transaction
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from sessions.actions.inbox import hand_over
from sessions.actions.todo_tools import ToolRequest, call_tool, own_session
from sessions.ingest.http import Reply, Request, json_object
from sessions.ingest.writer import writer
from sessions.models import ApiKey
from sessions.problems import Problem
from sessions.queries.todo_lists import Address, kept_list
from todoboard.events import feeds
from todoboard.events.cleaning import TooDeepError, clean_event
from todoboard.events.types import Name, describe
from todoboard.tools.listing import NEWS_SEPARATOR
from todoboard.tools.style import Answer, Settings, Style
from todoboard.tools.styles import UnknownStyleError, style_named
from todoboard.tools.todos import Todo, TodoList


class ListQuery(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    session: Name = Field(description="The agent's own name for the session.")
    agent: Name | None = Field(None, description="Names a subagent, which has a list of its own.")
    list: Name | None = Field(None, description="Names a list that outlives the session, for a later one to carry on.")
    settings: Settings | None = Field(None, description="For `capped`. By default, the server's.")

    @property
    def address(self) -> Address:
        return Address(self.session, self.agent, self.list)

    @classmethod
    def read(cls, fields: dict[str, Any]) -> Self:
        try:
            return cls.model_validate({name: value for name, value in clean_event(fields).items() if value is not None})
        except TooDeepError as error:
            raise Problem(422, str(error)) from None
        except ValidationError as error:
            raise Problem(422, describe(error)) from None


class ToolCallBody(ListQuery):
    input: Any = Field(None, description="The arguments, as the model sent them. Bad ones get a refusal, not a 422.")
    call_id: Name | None = Field(None, description="The model's id for the call. A retry gets the first answer.")
    feedback: bool = Field(False, description="Add reviewers' comments for the agent to `output`, each one once.")


class ReminderQuery(ListQuery):
    rounds_since_update: int = Field(0, ge=0, description="How many turns the model has taken since it last wrote.")


class ListAnswer(BaseModel):
    todos: tuple[Todo, ...]


class ReminderAnswer(BaseModel):
    reminder: str | None = Field(description="To show the model on its next turn only, after the last message.")


class ToolAnswer(ReminderAnswer, ListAnswer):
    output: str = Field(description="The result to give the model.")
    is_error: bool = Field(description="A refusal. It is logged, and the list is as it was.")


async def call(request: Request) -> Reply:
    """`POST /api/v1/tools/{style}/{tool}`: run a todo tool."""
    body = await request.parse(lambda raw: ToolCallBody.read(json_object(raw)))
    style, tool = find_style(request.arguments["style"], body.settings), request.arguments["tool"]
    if tool not in style.tools:
        raise Problem(404, no_such_tool(style))
    wanted = ToolRequest(style, tool, body.input, body.address, feeds.TOOL, body.call_id)
    answer = await run(request.key, wanted, feedback=body.feedback)
    reminder = style.reminder(answer.todo_list, 0)
    todos = answer.todo_list.todos
    return _reply(ToolAnswer(output=answer.output, is_error=answer.is_error, todos=todos, reminder=reminder))


async def remind(request: Request) -> Reply:
    """`POST /api/v1/reminders/{style}`: the reminder to show the model, if one is due."""
    query = await request.parse(lambda raw: ReminderQuery.read(json_object(raw)))
    style = find_style(request.arguments["style"], query.settings)
    todo_list = await _list_of(request.key, style, query.address)
    return _reply(ReminderAnswer(reminder=style.reminder(todo_list, query.rounds_since_update)))


async def show(request: Request) -> Reply:
    """`POST /api/v1/lists/{style}`: the current list."""
    query = await request.parse(lambda raw: ListQuery.read(json_object(raw)))
    todo_list = await _list_of(request.key, find_style(request.arguments["style"]), query.address)
    return _reply(ListAnswer(todos=todo_list.todos))


async def run(key: ApiKey, wanted: ToolRequest, *, feedback: bool) -> Answer:
    """Run a tool call on the writer thread. With `feedback`, pending comments are appended to its output."""
    return await writer.run(partial(_call_with_feedback if feedback else call_tool, key, wanted))


def find_style(name: str, asked_for: Settings | None = None) -> Style:
    """The named style, with the request's settings over the server's. Raises a 404 `Problem` if unknown."""
    config = settings.CONFIG
    usual = Settings(max_items=config.capped_max_items, remind_after=config.capped_remind_after)
    try:
        return style_named(name, usual.model_copy(update=asked_for.model_dump(exclude_unset=True) if asked_for else {}))
    except UnknownStyleError as error:
        raise Problem(404, str(error)) from None


def no_such_tool(style: Style) -> str:
    return f"No such tool. The {style.name} style has: {', '.join(style.tools)}."


@transaction.atomic
def _call_with_feedback(key: ApiKey, wanted: ToolRequest) -> Answer:
    """Run a call and append feedback to its output. The log has that as comments, so the call omits it."""
    answer, address = call_tool(key, wanted), wanted.address
    if address.handle:
        kept = kept_list(key, wanted.style.name, address)
        address = Address(kept.session, kept.agent or None)
    feedback = hand_over(key, address.session, address.agent)
    return replace(answer, output=f"{answer.output}{NEWS_SEPARATOR}{feedback}") if feedback else answer


@database_sync_to_async
def _list_of(key: ApiKey, style: Style, address: Address) -> TodoList:
    own_session(key, address.session)
    return kept_list(key, style.name, address).todo_list


def _reply(answer: BaseModel) -> Reply:
    return Reply(answer.model_dump_json().encode())
