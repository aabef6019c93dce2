"""Project when sessions were active, and their tokens, onto rows for each quarter hour."""

from collections import defaultdict
from collections.abc import Collection

from django.db.models import QuerySet

from sessions.db.bulk import candidates, save_rows
from sessions.db.prepared import prepared
from sessions.models import ActiveQuarter, AgentSession, QuarterUsage
from sessions.models.usage import quarter_of
from sessions.projections.batch import Batch
from todoboard.events import feeds
from todoboard.events.tokens import COUNTS, OVERFLOW_KEY, Tally, counted_once, tallies_of
from todoboard.events.types import MessageEvent

_HOOKED = (feeds.HOOK, feeds.PLUGIN)

_Responses = dict[AgentSession, list[tuple[int, Tally]]]
"""Each agent's new responses, with their quarters."""


def save_activity(batch: Batch) -> None:
    active = {
        (record.session_id, record.session.project_id, quarter_of(record.at), record.feed in _HOOKED)
        for record in (logged.record for logged in batch.events)
    }
    rows = [
        ActiveQuarter(session_id=session, project_id=project, quarter=quarter, is_hooked=is_hooked)
        for session, project, quarter, is_hooked in sorted(active)
    ]
    save_rows(ActiveQuarter, rows, unique=("session", "quarter", "is_hooked"))


def save_tokens(batch: Batch) -> None:
    """Needs the batch's tokens added to the summaries, whose tallies these rows divide by time."""
    responses: _Responses = defaultdict(list)
    for logged in batch.events:
        event = logged.event
        if isinstance(event, MessageEvent) and event.usage and (agent := batch.agent_of(logged)).summary.counts(event):
            responses[agent] += [(quarter_of(logged.record.at), single) for single in tallies_of(event)]
    stored = _stored(responses)
    save_rows(QuarterUsage, [row for agent, new in responses.items() for row in _add(agent, new, stored[agent.pk])])


def _stored(responses: _Responses) -> dict[int, list[QuarterUsage]]:
    """The rows that may change. Where two feeds report one model, either may now be the fuller, so that is all."""
    contested = {agent.pk for agent in responses if len(counted_once(agent.summary.tokens)) < len(agent.summary.tokens)}
    quarters = {agent.pk: {each for each, _ in new} for agent, new in responses.items() if agent.pk not in contested}
    rows = defaultdict(list)
    for row in (*candidates(_rows_in, quarters), *_all_rows(contested)):
        rows[row.session_id].append(row)
    return rows


def _add(agent: AgentSession, new: list[tuple[int, Tally]], stored: list[QuarterUsage]) -> list[QuarterUsage]:
    """Add responses to an agent's rows, and return those that have changed."""
    rows = {(row.quarter, row.tally_key): row for row in stored}
    known, changed = {tally.key for tally in agent.summary.tokens}, set()
    for quarter, single in new:
        place = (quarter, single.key if single.key in known else OVERFLOW_KEY)
        if (row := rows.get(place)) is None:
            key = dict(zip(("feed", "model", "speed", "service_tier", "band"), place[1], strict=True))
            row = rows[place] = QuarterUsage(session_id=agent.pk, root_id=agent.root_id, quarter=quarter, **key)
        for name in ("responses", *COUNTS):
            setattr(row, name, getattr(row, name) + getattr(single, name))
        changed.add(place)
    counted = {tally.key for tally in counted_once(agent.summary.tokens)}
    for place, row in rows.items():
        if row.is_counted != (row.tally_key in counted):
            row.is_counted = not row.is_counted
            changed.add(place)
    return [rows[place] for place in sorted(changed)]


@prepared
def _rows_in(agents: Collection[int], quarters: Collection[int]) -> QuerySet[QuarterUsage]:
    return QuarterUsage.objects.filter(session__in=agents, quarter__in=quarters)


@prepared
def _all_rows(agents: Collection[int]) -> QuerySet[QuarterUsage]:
    return QuarterUsage.objects.filter(session__in=agents)
