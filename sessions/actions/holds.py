"""Held edits: whether an agent may edit, and the wait that shows that it may not."""

import uuid
from datetime import datetime

from django.db import transaction
from django.utils import timezone

from sessions.actions.log import Submission, append, append_as_server
from sessions.actions.todo_tools import own_session
from sessions.models import AgentSession, ApiKey
from sessions.queries.verdicts import approval_of
from todoboard.events import feeds
from todoboard.events.holds import AWAITS_REVIEW, REASON, Approval
from todoboard.events.timing import after
from todoboard.events.types import StateEvent


@transaction.atomic
def ask_to_edit(key: ApiKey, session_name: str, at: datetime | None) -> Approval:
    """Say how a session's plan stands, and open or end its wait to match.

    The session is locked, so a verdict cannot come between the two and leave an approved plan waiting.
    """
    if (found := own_session(key, session_name)) is None:
        return "no_plan"
    root = AgentSession.objects.select_for_update().get(pk=found.pk)
    approval = approval_of(root)
    if approval not in AWAITS_REVIEW:
        end_wait(root)
    elif not any(wait.hold for wait in root.waits):
        # Dated by the agent's clock, like the events that may end it.
        wait = _event(root, state="waiting", kind="plan", reason=REASON, blocking=False, at=at)
        append([Submission(key, [wait.model_copy(update={"wait_id": wait.id})])])
    return approval


def end_wait(root: AgentSession) -> None:
    """End the session's wait for a verdict, if it has one. The caller has locked and then loaded the session."""
    if opened_at := max((wait.at for wait in root.waits if wait.hold), default=None):
        append_as_server(root, _event(root, state="working", at=after(opened_at, timezone.now())))


def _event(root: AgentSession, **fields: object) -> StateEvent:
    common = {"session": root.name, "feed": feeds.HOLD, "id": uuid.uuid4().hex, "hold": True}
    return StateEvent.model_validate(common | fields)
