"""What was known when an agent replied."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import islice

from todoboard.audit.runs import Run, runs_in
from todoboard.audit.timeline import CallRecord, Timeline


@dataclass(frozen=True)
class Moment:
    at: datetime
    timeline: Timeline
    reach: int
    """How many calls are read."""

    @cached_property
    def records(self) -> list[CallRecord]:
        """Oldest first."""
        return list(islice(self.timeline.calls_until(self.at), self.reach))[::-1]

    @cached_property
    def runs(self) -> list[Run]:
        return runs_in(self.records, until=self.at)

    @property
    def is_whole(self) -> bool:
        """Whether a call that is missing from `records` was really not made."""
        return len(self.records) < self.reach and self.timeline.reports_calls and not self.timeline.is_forked

    def after(self, run: Run) -> list[CallRecord]:
        return [record for record in self.records[run.place + 1 :] if record not in run.records]

    def edits_since(self, run: Run) -> int:
        return run.check.edited_after + sum(record.facts.edits_code for record in self.after(run))
