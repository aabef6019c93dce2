"""Token usage and cost of stored sessions, at this installation's prices."""

from collections.abc import Iterable, Iterator

from django.conf import settings

from sessions.models import AgentSession, LogEvent
from todoboard.events.types import MessageEvent
from todoboard.pricing.spending import Spending


def spending_of(agents: Iterable[AgentSession]) -> Spending:
    """Makes no query, unless a model's price changed in the course of a session."""
    return Spending.of(agents, _responses_of, settings.CONFIG.data)


def _responses_of(agent: AgentSession) -> Iterator[MessageEvent]:
    records = LogEvent.objects.filter(session=agent.root_id, agent=agent.agent, type="message")
    for record in records.filter(payload__contains='"usage"').iterator():
        if isinstance(event := record.as_event(agent.name), MessageEvent):
            yield event
