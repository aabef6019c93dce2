"""`POST /api/v1/todo_write`: shorthand for one finished `todo_write` call."""

import uuid
from functools import partial
from typing import Any

from channels.db import database_sync_to_async
from django.utils import timezone
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from sessions.actions.log import ERASED, NOT_YOURS, Receipt, Submission
from sessions.actions.rebuilding import rebuilt
from sessions.ingest.http import Reply, Request, json_object
from sessions.ingest.writer import writer
from sessions.models import AgentSession, ApiKey
from sessions.problems import Problem
from todoboard.audit.documents import TodoDocument
from todoboard.events import feeds
from todoboard.events.calls import merge_call
from todoboard.events.cleaning import TooDeepError, clean_event
from todoboard.events.types import Event, Name, SessionEvent, ToolCallEvent, describe
from todoboard.plans.fold import apply_call
from todoboard.plans.plan import Outcome, Plan

_TODOS_SCHEMA: dict[str, Any] = {
    "type": "array",
    "items": {
        "type": "object",
        "required": ["content"],
        "properties": {
            "content": {"type": "string", "minLength": 1},
            "status": {"enum": ["pending", "in_progress", "blocked", "completed", "cancelled"]},
            "active_form": {"type": "string"},
            "priority": {"type": "string"},
        },
    },
}


class TodoWrite(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    session: Name = Field(description="The agent's own name for the session.")
    # Read by the plan's dialects, so that an unreadable list is logged before it is refused.
    todos: Any = Field(None, description="The whole list.", json_schema_extra=_TODOS_SCHEMA)
    agent: Name | None = Field(None, description="Names a subagent of the session.")
    title: str | None = None
    id: Name | None = Field(None, description="Resending the same id changes nothing.")


class TodoWriteAnswer(BaseModel):
    id: str
    url: str
    revision: int
    todos: list[TodoDocument]


async def handle(request: Request) -> Reply:
    call, submission = await request.parse(lambda body: _read(request.key, body))
    receipt = await writer.write(submission)
    if receipt.refused:
        raise Problem(403, NOT_YOURS)
    if receipt.erased:
        raise Problem(410, ERASED)
    session, outcome = _just_applied(receipt, request.key, call) or await _as_stored(request.key, call)
    if outcome.effect == "unreadable":
        raise Problem(422, outcome.note)
    answer = TodoWriteAnswer(
        id=str(session.uid),
        url=request.origin + session.get_absolute_url(),
        revision=outcome.plan.revision,
        todos=[TodoDocument.of(step) for step in outcome.plan.todos],
    )
    return Reply(answer.model_dump_json().encode())


def _read(key: ApiKey, body: bytes) -> tuple[ToolCallEvent, Submission]:
    try:
        write = TodoWrite.model_validate(clean_event(json_object(body)))
    except TooDeepError as error:
        raise Problem(422, str(error)) from None
    except ValidationError as error:
        raise Problem(422, describe(error)) from None
    call_id = write.id or uuid.uuid4().hex
    common: dict[str, Any] = {"session": write.session, "agent": write.agent, "id": call_id}
    call = ToolCallEvent(**common, call_id=call_id, tool="todo_write", input={"todos": write.todos}, output="")
    # A feed of its own lets the title share the call's id.
    titles: list[Event] = [SessionEvent(**common, feed=feeds.API_TITLE, title=write.title)] if write.title else []
    return call, Submission(key, [*titles, call])


def _just_applied(receipt: Receipt, key: ApiKey, call: ToolCallEvent) -> tuple[AgentSession, Outcome] | None:
    for session in receipt.batch.sessions.values():
        if session.name == call.session and (session.project_id, session.agent) == (key.project_id, call.agent or ""):
            merged = receipt.batch.calls.get((session.pk, call.call_id))
            return (session, merged.outcome) if merged and merged.outcome else None
    return None


@partial(database_sync_to_async, thread_sensitive=False)  # Not on the shared thread, as it may wait for a rebuild.
def _as_stored(key: ApiKey, call: ToolCallEvent) -> tuple[AgentSession, Outcome]:
    """For a request that was resent, or that a rebuild projected: the current list, or the refusal."""
    agents = AgentSession.objects.filter(project=key.project_id, name=call.session)
    session = rebuilt(lambda: agents.filter(agent=call.agent or "").first() or agents.get(agent=""))
    trial = apply_call(Plan(), merge_call([call.model_copy(update={"at": timezone.now()})]))
    return session, trial if trial.effect == "unreadable" else Outcome("unchanged", session.plan)
