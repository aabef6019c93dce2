"""Which calls bear on a step."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import islice

from todoboard.audit.promises import Promise, promise_of
from todoboard.audit.runs import Run, runs_in
from todoboard.audit.timeline import CallRecord, Timeline
from todoboard.plans.plan import Step

WINDOW = 400
"""The most calls that the audit of one step reads, which keeps its cost from growing with the session."""


def calls_for(step: Step, records: Sequence[CallRecord]) -> list[CallRecord]:
    """The calls made while a step was active. `records` are oldest first.

    A step that was ticked without being started gets the calls since the plan was last touched.
    """
    end = step.finished_at or step.departed_at
    last = len(records) if end is None else bisect_right(records, end, key=_time)
    calls = []
    if step.started_at:
        during = records[bisect_left(records, step.started_at, key=_time) : last]
        calls = [record for record in during if record.is_work and not _is_paused(step, record.at)]
    if calls or step.status != "completed":
        return calls
    return latest_burst(records[bisect_left(records, step.planned_at, key=_time) : last])


def latest_burst(records: Sequence[CallRecord]) -> list[CallRecord]:
    """The last stretch of work between two of the agent's todo calls."""
    burst: list[CallRecord] = []
    for record in reversed(records):
        if record.is_work:
            burst.append(record)
        elif burst and not record.by_subagent:
            break
    return burst[::-1]


@dataclass(frozen=True)
class Evidence:
    """What was known when a step was ticked."""

    step: Step
    ticked_at: datetime
    timeline: Timeline

    @cached_property
    def promise(self) -> Promise | None:
        return promise_of(self.step.content)

    @cached_property
    def records(self) -> list[CallRecord]:
        """Oldest first, and no further back than the rules look."""
        return list(islice(self._look_back(), WINDOW))[::-1]

    @property
    def is_whole(self) -> bool:
        """Whether a call that is missing from `records` was really not made."""
        return len(self.records) < WINDOW and self.timeline.reports_calls

    @cached_property
    def calls(self) -> list[CallRecord]:
        return calls_for(self.step, self.records)

    @cached_property
    def recent(self) -> list[CallRecord]:
        """The calls since the last edit of code before the step began. A check that ran since then still stands."""
        began = self.step.started_at or self.step.planned_at
        edits = [at for at, record in enumerate(self.records) if record.at < began and record.facts.edits_code]
        return [record for record in self.records[max(edits, default=0) :] if record.is_work]

    @cached_property
    def runs(self) -> list[Run]:
        return runs_in(self.recent, until=self.ticked_at)

    @cached_property
    def all_runs(self) -> list[Run]:
        """With those from before the last edit that preceded the step."""
        return runs_in(self.records, until=self.ticked_at)

    @property
    def may_hide_a_check(self) -> bool:
        if not self.is_whole or any(record.facts.opaque for record in self.recent):
            return True
        # Work that was handed to a subagent whose calls we never received.
        last_report = max((record.at for record in self.recent if record.by_subagent), default=None)
        first_handover = next((record.at for record in self.recent if record.facts.role == "delegate"), None)
        return first_handover is not None and (last_report is None or last_report < first_handover)

    @property
    def tick(self) -> list[CallRecord]:
        """The todo call that ticked it."""
        return [record for record in self.records if record.at == self.ticked_at and not record.is_work][-1:]

    def _look_back(self) -> Iterator[CallRecord]:
        for record in self.timeline.calls_until(self.ticked_at):
            yield record
            if (
                record.at < self.step.planned_at
                and record.is_work
                and (self.promise is None or record.facts.edits_code)
            ):
                return


def _is_paused(step: Step, moment: datetime) -> bool:
    return any(start < moment and (end is None or moment < end) for start, end in step.pauses)


def _time(record: CallRecord) -> datetime:
    return record.at
