"""Delivery receipts for feedback and findings sent to an agent. An API key can add nothing else to a review."""

from collections.abc import Collection

from django.db import transaction

from sessions.actions.log_entries import record
from sessions.actions.todo_tools import own_session
from sessions.log_entries.collisions import CollisionTold
from sessions.log_entries.review import FeedbackDelivered, SecondLookGiven
from sessions.models import AgentSession, ApiKey
from sessions.models.review import told
from sessions.queries.inbox import COLLISION_TICKET, SECOND_LOOK_KINDS, inbox_of, ticket_of, untold_collisions


@transaction.atomic
def acknowledge(key: ApiKey, session_name: str, tickets: Collection[str]) -> None:
    """Record that the agent received these inbox items. Unknown or repeated tickets are ignored."""
    if root := _locked(key, session_name):
        _mark_delivered(root, key, tickets, is_acknowledged=True)
        for finding in root.all_findings.filter(~told(), kind__in=SECOND_LOOK_KINDS).select_related("session"):
            if ticket_of(finding) in tickets:
                record(finding.session, SecondLookGiven(finding_id=finding.finding_id), key)


@transaction.atomic
def hand_over(key: ApiKey, session_name: str, agent_name: str | None = None) -> str:
    """Return pending feedback as text and mark it sent, for a caller that cannot acknowledge it later."""
    if (root := _locked(key, session_name)) is None:
        return ""
    inbox = inbox_of(root, agent_name, feedback=True, second_look=False)
    _mark_delivered(root, key, {item.id for item in inbox.feedback}, is_acknowledged=False)
    return inbox.text


def _locked(key: ApiKey, session_name: str) -> AgentSession | None:
    root = own_session(key, session_name)
    return root and AgentSession.objects.select_for_update().filter(pk=root.pk).first()


def _mark_delivered(root: AgentSession, key: ApiKey, tickets: Collection[str], *, is_acknowledged: bool) -> None:
    # A comment that was resolved while in transit still counts as delivered.
    waiting = root.all_comments.filter(for_agent=True, delivered_at=None) if tickets else ()
    if positions := [comment.seq for comment in waiting if ticket_of(comment) in tickets]:
        record(root, FeedbackDelivered(comments=positions, is_acknowledged=is_acknowledged), key)
    if any(ticket.startswith(COLLISION_TICKET) for ticket in tickets):
        for warning in untold_collisions(root):
            if warning.id in tickets:
                record(root, CollisionTold(key=warning.id.removeprefix(COLLISION_TICKET)), key)
