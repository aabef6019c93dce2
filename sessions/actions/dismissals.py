"""Hiding a card from one user's board."""

from django.db import transaction

from sessions.models import AgentSession, Dismissal, User
from sessions.signals import announce


@transaction.atomic
def dismiss(session: AgentSession, user: User) -> None:
    """Take a card off this person's board until its session's next event."""
    Dismissal.objects.update_or_create(session=session, user=user, defaults={"log_length": session.log_length})
    announce([session])


@transaction.atomic
def restore(session: AgentSession, user: User) -> None:
    """Put a card that this person dismissed back on their board."""
    Dismissal.objects.filter(session=session, user=user).delete()
    announce([session])
