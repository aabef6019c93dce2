"""Project each agent's calls onto its outcome, resuming from the last checkpoint before the earliest change."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from django.db.models import QuerySet

from sessions.db.bulk import insert_rows
from sessions.db.prepared import prepared
from sessions.models import AgentSession, OutcomeCheckpoint
from sessions.projections.batch import Batch, MergedCall
from sessions.queries.audit import StoredCall, stored_calls
from sessions.queries.calls import calls_by_id
from sessions.queries.outcome import calls_after, first_checkpoint, last_checkpoint
from todoboard.audit.outcome.fold import awaited_calls, bears_on_outcome, coverage_of, fold
from todoboard.audit.outcome.model import Coverage
from todoboard.audit.timeline import CallRecord, CallRef


@dataclass
class _Tail:
    """An agent's last checkpoint, and the keys of the later calls that bear on its outcome."""

    agent: AgentSession
    checkpoint: OutcomeCheckpoint
    calls: list[int]


class _Change(NamedTuple):
    """A call from which on the outcome may differ."""

    call: int
    since: datetime


def save(batch: Batch) -> None:
    """Needs the calls and the waits saved, and the sessions' rows not to be saved yet."""
    calls: dict[int, list[MergedCall]] = defaultdict(list)
    for merged in batch.calls.values():
        for agent_id in {merged.row.session_id, merged.row.root_id}:
            calls[agent_id].append(merged)
    coverage = {agent: _coverage(agent, calls[agent.pk]) for agent in batch.sessions.values()}
    changes = {
        agent: [_Change(merged.row.pk, merged.changed_from) for merged in calls[agent.pk] if merged.changes_outcome]
        for agent in coverage
    }
    for agent, change in _changes_by_waits(batch):
        changes[agent].append(change)
    weakenings = {agent: batch.weakenings.get(agent.pk, agent.outcome.weakenings) for agent in coverage}
    _fold_tails(_tails({agent: changed for agent, changed in changes.items() if changed}))
    for agent, covered in coverage.items():
        is_as_before = covered == agent.outcome.coverage and [*weakenings[agent]] == [*agent.outcome.weakenings]
        if is_as_before and not changes[agent]:
            continue
        agent.outcome.coverage, agent.outcome.weakenings = covered, tuple(weakenings[agent])
        agent.outcome_state = agent.outcome.state
        agent.outcome_data = agent.outcome.model_dump(mode="json", exclude_defaults=True)


def _coverage(agent: AgentSession, calls: Sequence[MergedCall]) -> Coverage:
    records = [
        CallRecord("", row.call_id, row.tool, "", row.started_at, row.facts, by_subagent=row.session_id != agent.pk)
        for row in (merged.row for merged in calls)
    ]
    old, new = agent.outcome.coverage, coverage_of(agent.summary, records)
    new.calls |= old.calls
    new.subagents |= old.subagents
    return new


def _changes_by_waits(batch: Batch) -> Iterator[tuple[AgentSession, _Change]]:
    """The calls that have begun or ceased to wait for a person. Each agent notes those that now do."""
    concerned = defaultdict(list)
    for agent in batch.sessions.values():
        awaited = awaited_calls(agent.summary)
        if differing := awaited ^ {CallRef(*call) for call in agent.outcome_tail.get("awaited", ())}:
            agent.outcome_tail = agent.outcome_tail | {"awaited": sorted(map(list, awaited))}
            for call in differing:
                concerned[batch.sessions[agent.root_id, call.agent].pk, call.call_id].append(agent)
    call_ids = defaultdict(set)
    for caller, call_id in concerned:
        call_ids[caller].add(call_id)
    for row in calls_by_id(call_ids) if call_ids else ():
        for agent in concerned[row.session_id, row.call_id] if row.bears_on_outcome else ():
            yield agent, _Change(row.pk, row.started_at)


def _tails(changes: Mapping[AgentSession, Sequence[_Change]]) -> list[_Tail]:
    keys = [key for agent in changes if (key := agent.outcome_tail.get("checkpoint"))]
    checkpoints = {checkpoint.session_id: checkpoint for checkpoint in _checkpoints(keys)}
    tails = []
    for agent, changed in changes.items():
        checkpoint = checkpoints.get(agent.pk) or first_checkpoint()
        changed_from = min(change.since for change in changed)
        if checkpoint.pk and changed_from <= checkpoint.at:
            agent.outcome_checkpoints.filter(at__gte=changed_from).delete()
            checkpoint = last_checkpoint(agent)
            calls = set(calls_after(agent, checkpoint).values_list("pk", flat=True))
        else:
            calls = {*agent.outcome_tail.get("calls", ()), *(change.call for change in changed)}
        tails.append(_Tail(agent, checkpoint, list(calls)))
    return tails


def _fold_tails(tails: Sequence[_Tail]) -> None:
    stored = stored_calls({key for tail in tails for key in tail.calls})
    calls = {call.key: call for call in stored if bears_on_outcome(call.record.facts)}
    checkpoints = [new for tail in tails for new in _fold(tail, [calls[key] for key in tail.calls if key in calls])]
    insert_rows(OutcomeCheckpoint, checkpoints)
    for tail in tails:
        tail.agent.outcome_tail = tail.agent.outcome_tail | {"checkpoint": tail.checkpoint.pk, "calls": tail.calls}


def _fold(tail: _Tail, calls: list[StoredCall]) -> list[OutcomeCheckpoint]:
    """Set the agent's outcome, shorten the tail, and return the checkpoints that are yet to be stored."""
    agent, checkpoints = tail.agent, []
    awaited = awaited_calls(agent.summary)
    calls = [call for call in calls if call.record.ref not in awaited]
    calls.sort(key=lambda call: (call.record.at, call.seq))
    keys = [call.key for call in calls]
    agent.outcome, tail.calls = tail.checkpoint.outcome, keys
    for outcome, end, is_closed in fold(agent.outcome, [call.record for call in calls]):
        agent.outcome = outcome
        if is_closed:
            at, seq, stored = calls[end].record.at, calls[end].seq, outcome.model_dump_json(exclude_defaults=True)
            tail.checkpoint = OutcomeCheckpoint(session=agent, at=at, seq=seq, outcome_json=stored)
            tail.calls = keys[end + 1 :]
            checkpoints.append(tail.checkpoint)
    return checkpoints


@prepared
def _checkpoints(keys: Collection[int]) -> QuerySet[OutcomeCheckpoint]:
    return OutcomeCheckpoint.objects.filter(pk__in=keys)
