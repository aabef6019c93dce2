"""Running a call to one of the server's todo tools, and logging it in the same transaction."""

import uuid
from dataclasses import dataclass, replace
from typing import Any

from django.db import transaction
from django.utils import timezone

from sessions import problems
from sessions.actions.keys import confirm_keys
from sessions.actions.log import NOT_YOURS, Submission, append
from sessions.models import AgentSession, ApiKey, Project
from sessions.problems import Problem
from sessions.queries.todo_lists import Address, kept_list
from todoboard.events import feeds
from todoboard.events.types import Event, ToolCallEvent, parse_event
from todoboard.tools.record import Record
from todoboard.tools.style import Answer, Style

_ERASED = "That call, or its session, has been erased. Use a new call_id, or a new session."


@dataclass(frozen=True, slots=True)
class ToolRequest:
    """One call to a todo tool, from HTTP or MCP."""

    style: Style
    tool: str
    arguments: Any
    """Already cleaned, so that the tool decides on what the log will hold."""
    address: Address
    feed: str
    call_id: str | None = None
    continues_plan: bool = False
    """The address is a handle that was given out earlier, whose plan may since have joined another session."""


@transaction.atomic
def call_tool(key: ApiKey, request: ToolRequest) -> Answer:
    """Run a call, log it and return its answer. A repeated `call_id` gets the first answer again."""
    lock_lists(key)
    style, address = request.style, request.address
    kept = kept_list(key, style.name, address)
    if request.continues_plan:
        if not kept.number:
            raise Problem(
                404, "No plan has that handle. Pass the one that you were given, or none to begin a new plan."
            )
        address = replace(address, session=kept.session, agent=kept.agent or None)
    session = own_session(key, address.session)
    if session and request.call_id and (first := _first_answer(session, address, request.call_id)):
        return first

    answer = style.run(kept.todo_list, request.tool, request.arguments, timezone.now())
    record = Record.of(style, answer, number=kept.number + 1, list_name=address.list_name, handle=address.handle)
    event = _event(request, address, answer, record)
    [receipt] = append([Submission(key, [event])])
    if receipt.refused:
        raise Problem(403, NOT_YOURS)
    # Read back, since redaction may have changed it, and a retry must get the same words.
    logged = _logged_answer(receipt.altered.get(0, event)) if receipt.accepted else None
    if logged is None:
        raise Problem(410, _ERASED)
    return logged


def lock_lists(key: ApiKey) -> None:
    """Lock all of the project's todo lists until the transaction ends.

    A list has no row before its first call, and a named one spans sessions, so this locks the project's row.
    """
    Project.objects.select_for_update(no_key=True).get(pk=key.project_id)


def own_session(key: ApiKey, name: str) -> AgentSession | None:
    """The top-level session with this name, if any. Raises if the key is revoked or the session is another's."""
    require_valid(key)
    session = AgentSession.objects.filter(project=key.project_id, name=name, agent="").first()
    if session and session.owner_id != key.user_id:
        raise Problem(403, NOT_YOURS)
    return session


def require_valid(key: ApiKey) -> None:
    """Raise a 401 `Problem` if the key has been revoked since it was cached."""
    if not confirm_keys([key]):
        raise problems.unknown_key(ApiKey.Scope.WRITE)


def _first_answer(session: AgentSession, address: Address, call_id: str) -> Answer | None:
    logged = session.log.filter(source_id=call_id, agent=address.agent or "", feed__in=feeds.SERVED).first()
    if logged is None:
        return None
    answer = _logged_answer(logged.as_event(session.name)) if logged.payload else None
    if answer is None:
        raise Problem(410, _ERASED)
    return answer


def _event(request: ToolRequest, address: Address, answer: Answer, record: Record) -> Event:
    call_id = request.call_id or uuid.uuid4().hex
    return parse_event(
        {
            "session": address.session,
            "agent": address.agent,
            "type": "tool_call",
            "feed": request.feed,
            "id": call_id,
            "call_id": call_id,
            "tool": request.tool,
            "input": request.arguments,
            "output": answer.output,
            "is_error": answer.is_error,
            "data": record.as_data(),
        }
    )


def _logged_answer(event: Event) -> Answer | None:
    if isinstance(event, ToolCallEvent) and (record := Record.read(event.data)):
        return Answer(str(event.output), record.todo_list, bool(event.is_error))
    return None
