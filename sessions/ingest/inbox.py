"""`POST /api/v1/inbox`: an agent fetches reviewers' feedback, and acknowledges it."""

from functools import partial

from channels.db import database_sync_to_async
from pydantic import BaseModel, ConfigDict, Field

from sessions.actions.inbox import acknowledge
from sessions.actions.rebuilding import rebuilt
from sessions.actions.todo_tools import own_session
from sessions.ingest.http import Reply, Request, validated
from sessions.ingest.writer import writer
from sessions.models import AgentSession, ApiKey
from sessions.queries.inbox import InboxAnswer, inbox_of
from todoboard.events.types import Name

_MAX_ACKS = 1000


class InboxQuery(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    session: Name = Field(description="The agent's own name for the session.")
    ack: list[str] = Field([], max_length=_MAX_ACKS, description="The `id` of each item that the model has been given.")
    agent: Name | None = Field(None, description="Names a subagent, which gets only what concerns its own work.")
    feedback: bool = Field(True, description="False leaves comments out.")
    second_look: bool = Field(False, description="True when the agent is about to stop, and its events are sent.")


async def handle(request: Request) -> Reply:
    query = await request.parse(partial(validated, InboxQuery))
    if query.ack:
        await writer.run(partial(acknowledge, request.key, query.session, frozenset(query.ack)))
    return Reply((await _answer(request.key, query)).model_dump_json().encode())


@partial(database_sync_to_async, thread_sensitive=False)  # Not on the shared thread, as it may wait for a rebuild.
def _answer(key: ApiKey, query: InboxQuery) -> InboxAnswer:
    """The inbox, which is empty if the session's first event has not arrived yet."""
    root = own_session(key, query.session)
    if root and root.is_rebuilding:
        root = rebuilt(partial(AgentSession.objects.get, pk=root.pk))
    return (
        inbox_of(root, query.agent, feedback=query.feedback, second_look=query.second_look) if root else InboxAnswer()
    )
