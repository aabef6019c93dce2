"""Project the plans that agents propose in prose, one row for each however many feeds report it."""

from collections import defaultdict

from django.db.models import Q

from sessions.db.bulk import insert_rows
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
            earlier, recent = kept[:-_COMPARED], kept[-_COMPARED:]
            if not any(row.prose.repeats(other.prose) for other in recent):
                kept = [*earlier, *(other for other in recent if not other.prose.repeats(row.prose)), row]
        if replaced := {row.pk for row in stored} - {row.pk for row in kept}:
            Proposal.objects.filter(pk__in=replaced).delete()
        insert_rows(Proposal, [row for row in kept if row.pk is None])


def _neighbours(agent: AgentSession, rows: list[Proposal]) -> list[Proposal]:
    """The stored proposals that the new ones may repeat."""
    times = [row.at for row in rows]
    near = Q(at__range=(min(times) - SAME_MOMENT, max(times) + SAME_MOMENT))
    of_same_call = Q(call_id__in={row.call_id for row in rows} - {""})
    return list(agent.proposals.filter(near | of_same_call).order_by("-at", "-seq")[:_COMPARED])[::-1]
