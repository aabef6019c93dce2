"""Project the plans that agents propose in prose, one row for each however many feeds report it."""

from collections import defaultdict

from django.db.models import Q

from sessions.db.bulk import save_rows
from sessions.models import AgentSession, Proposal
from sessions.projections.batch import Batch
from todoboard.plans.prose import SAME_MOMENT, prose_in

_COMPARED = 20


def save(batch: Batch) -> None:
    """A batch that proposes nothing makes no query."""
    news: dict[AgentSession, list[Proposal]] = defaultdict(list)
    for logged in batch.events:
        if (prose := prose_in(logged.event)) and (agent := batch.agent_of(logged)).summary.counts(logged.event):
            fields = {name: getattr(prose, name) for name in prose.__slots__}
            news[agent].append(Proposal(session=agent, seq=logged.record.seq, **fields))
    for agent, rows in news.items():
        stored = _neighbours(agent, rows)
        kept = list(stored)
        for row in rows:
            kept[-_COMPARED:] = _with(row, kept[-_COMPARED:])
        if replaced := {row.pk for row in stored} - {row.pk for row in kept}:
            Proposal.objects.filter(pk__in=replaced).delete()
        save_rows(Proposal, kept, fields=["call_id"])


def _with(new: Proposal, rows: list[Proposal]) -> list[Proposal]:
    """Add a report, keeping the fuller of two that are of one proposal. That one then stands for the call of both."""
    for row in reversed(rows):
        if new.prose.repeats(row.prose):
            row.call_id = row.call_id or new.call_id
            return rows
        if row.prose.repeats(new.prose):
            new.call_id = new.call_id or row.call_id
            rows = [other for other in rows if other is not row]
    return [*rows, new]


def _neighbours(agent: AgentSession, rows: list[Proposal]) -> list[Proposal]:
    """The stored proposals that the new ones may repeat, oldest first."""
    not_later = Q(at__lte=max(row.at for row in rows) + SAME_MOMENT)
    of_same_call = Q(call_id__in={row.call_id for row in rows} - {""})
    return list(agent.proposals.filter(not_later | of_same_call).order_by("-at", "-seq")[:_COMPARED])[::-1]
