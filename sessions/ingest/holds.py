"""`POST /api/v1/hold`: an agent whose edits are held asks whether its plan is approved."""

from functools import partial

from channels.db import database_sync_to_async
from pydantic import BaseModel, ConfigDict, Field

from sessions.actions.holds import ask_to_edit
from sessions.actions.todo_tools import own_session
from sessions.ingest.http import Reply, Request, validated
from sessions.ingest.writer import writer
from sessions.models import ApiKey
from sessions.queries.verdicts import approval_of
from todoboard.events.holds import Approval
from todoboard.events.types import Moment, Name


class HoldQuery(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    session: Name = Field(description="The agent's own name for the session. Send its events first.")
    held: bool = Field(False, description="The agent needs the approval now. Without it, the board shows a wait.")
    at: Moment | None = Field(None, description="The agent's time, for that wait. By default, on arrival.")


class HoldAnswer(BaseModel):
    plan: Approval = Field(description="Only `approved` lets the agent edit.")


async def handle(request: Request) -> Reply:
    query = await request.parse(partial(validated, HoldQuery))
    if query.held:
        approval = await writer.run(partial(ask_to_edit, request.key, query.session, query.at))
    else:
        approval = await _look(request.key, query.session)
    return Reply(HoldAnswer(plan=approval).model_dump_json().encode())


@database_sync_to_async
def _look(key: ApiKey, session_name: str) -> Approval:
    root = own_session(key, session_name)
    return approval_of(root) if root else "no_plan"
