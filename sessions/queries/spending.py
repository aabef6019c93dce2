"""Token usage and cost of stored sessions, at this installation's prices."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from django.conf import settings

from sessions.models import AgentSession, LogEvent
from todoboard.events.summary import Summary
from todoboard.events.types import MessageEvent
from todoboard.pricing.spending import Spending


def spending_of(agents: Iterable[AgentSession]) -> Spending:
    """Makes no query, unless a model's price changed in the course of a session."""
    return Spending.of(agents, responses_of, settings.CONFIG.data)


def total_spending_of(session: AgentSession) -> Spending:
    """An agent's with its subagents'. Those are loaded only if their summed tokens cannot be priced as they are."""
    summed = session.summary.subagents_tokens
    if not summed:
        return spending_of([session])
    subagents = AgentSession(parent=session)
    subagents.summary = Summary(tokens=summed)
    with suppress(_PriceChangedError):
        return spending_of([session, subagents])
    return spending_of([session, *session.subagents.order_by("started_at", "agent")])


class _PriceChangedError(Exception):
    """Tokens that several agents spent need pricing response by response."""


def responses_of(agent: AgentSession, **conditions: object) -> Iterator[MessageEvent]:
    if agent.pk is None:
        raise _PriceChangedError
    records = LogEvent.objects.filter(session=agent.root_id, agent=agent.agent, type="message", **conditions)
    for record in records.filter(payload__contains='"usage"').iterator():
        if isinstance(event := record.as_event(agent.name), MessageEvent):
            yield event
