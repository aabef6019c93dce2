"""Project the times of events onto each agent's working time and pauses."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import timedelta

from sessions.db.bulk import insert_rows
from sessions.models import AgentSession, Pause
from sessions.projections.batch import Batch, Stretch
from todoboard.audit.outcome.working_time import TIMED_EVENTS, Moment, in_order, moment_of, pauses_between

_EVENTS_PER_FETCH = 100


def save(batch: Batch) -> None:
    """Needs the sessions' rows not to be saved yet."""
    moments: dict[AgentSession, list[Moment]] = defaultdict(list)
    so_far: dict[int, Stretch] = {}
    for logged in batch.events:
        agent = batch.agent_of(logged)
        so_far[agent.root_id] = batch.stretch._replace(after=None) if batch.stretch else Stretch(logged.record.seq)
        if moment := moment_of(logged.event):
            for each in {agent, agent.root}:
                moments[each].append(moment)
    pauses = [pause for agent, new in moments.items() for pause in _add(agent, in_order(new), so_far[agent.root_id])]
    insert_rows(Pause, pauses)


def _add(agent: AgentSession, new: list[Moment], so_far: Stretch) -> list[Pause]:
    """Bring the agent's clock up to date, and return the pauses that are yet to be stored."""
    clock = agent.clock
    if clock.last is None or clock.last.at < new[0].at:
        moments = in_order([clock.last, *new])
    else:
        moments = _logged_around(agent, new, so_far)
        if outdated := list(agent.pauses.filter(start__gte=moments[0].at, start__lt=moments[-1].at)):
            clock.paused -= _length(outdated)
            Pause.objects.filter(session=agent, start__gte=moments[0].at, start__lt=moments[-1].at).delete()
    pauses = [Pause(session=agent, start=start, end=end) for start, end in pauses_between(moments)]
    clock.paused += _length(pauses)
    clock.first = min(moments[0].at, clock.first or moments[0].at)
    if clock.last is None or clock.last.at <= moments[-1].at:
        clock.last = moments[-1]
    agent.clock_data = clock.model_dump(mode="json", exclude_defaults=True)
    return pauses


def _logged_around(agent: AgentSession, late: list[Moment], so_far: Stretch) -> list[Moment]:
    """The logged moments from the one before these to the one after, among those that have been projected."""
    events = so_far.events_of(agent.root).filter(type__in=TIMED_EVENTS)
    if agent.parent_id:
        events = events.filter(agent=agent.agent)
    times = events.values_list("at", flat=True)
    start = times.filter(at__lt=late[0].at).order_by("-at").first() or late[0].at
    end = times.filter(at__gt=late[-1].at).order_by("at").first() or late[-1].at
    around = events.filter(at__range=(start, end)).iterator(chunk_size=_EVENTS_PER_FETCH)
    return in_order(moment_of(record.as_event(agent.name)) for record in around)


def _length(pauses: Iterable[Pause]) -> timedelta:
    return sum((pause.end - pause.start for pause in pauses), timedelta())
