"""`POST /api/v1/todo_write`: shorthand for one finished `todo_write` call."""

import uuid
from functools import partial
from typing import Any

from channels.db import database_sync_to_async
from django.utils import timezone
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from sessions.actions.log import ERASED, NOT_YOURS, PlanAfterCall, Submission
from sessions.actions.rebuilding import rebuilt
from sessions.ingest.http import Reply, Request, json_object
from sessions.ingest.writer import writer
from sessions.models import AgentSession, ApiKey
from sessions.models.session import session_path
from sessions.problems import Problem
from todoboard.audit.documents import TodoDocument
from todoboard.events import feeds
from todoboard.events.calls import merge_call
from todoboard.events.cleaning import TooDeepError, clean_event
from todoboard.events.types import Event, Name, SessionEvent, ToolCallEvent, describe
from todoboard.plans.fold import apply_call
from todoboard.plans.plan import Plan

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
    after = receipt.plan or await _as_stored(request.key, call)
    if after.fault is not None:
        raise Problem(422, after.fault)
    plan = Plan.model_validate(after.plan_data)
    answer = TodoWriteAnswer(
        id=str(after.agent_uid),
        url=request.origin + session_path(after.agent_uid),
        revision=plan.revision,
        todos=[TodoDocument.of(step) for step in plan.todos],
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
    return call, Submission(key, [*titles, call], wants_plan=True)


@partial(database_sync_to_async, thread_sensitive=False)  # Not on the shared thread, as it may wait for a rebuild.
def _as_stored(key: ApiKey, call: ToolCallEvent) -> PlanAfterCall:
    """For a request that was resent, or that a rebuild projected: the current list, or the refusal."""
    agents = AgentSession.objects.filter(project=key.project_id, name=call.session)
    session = rebuilt(lambda: agents.filter(agent=call.agent or "").first() or agents.get(agent=""))
    trial = apply_call(Plan(), merge_call([call.model_copy(update={"at": timezone.now()})]))
    return PlanAfterCall(session.uid, session.plan_data, trial.note if trial.effect == "unreadable" else None)
