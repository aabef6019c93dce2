"""The calls around the one that is being judged."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import dropwhile, islice

from todoboard.audit.evidence import WINDOW
from todoboard.audit.runs import Run, runs_in
from todoboard.audit.timeline import CallRecord, Timeline

_LOOK_BACK = 100


@dataclass(frozen=True)
class Surroundings:
    call: CallRecord
    timeline: Timeline

    @cached_property
    def before(self) -> list[CallRecord]:
        """Oldest first."""
        latest = dropwhile(lambda record: record.ref != self.call.ref, self.timeline.calls_until(self.call.at))
        return list(islice(latest, 1, _LOOK_BACK))[::-1]

    @cached_property
    def runs_before(self) -> list[Run]:
        return [run for run in runs_in(self.before) if not run.record.facts.could_not_start]

    @property
    def after(self) -> list[CallRecord]:
        return list(dropwhile(lambda record: record.ref != self.call.ref, self._ahead))[1:]

    @property
    def read_until(self) -> datetime | None:
        """The time of the last call in `after`, once no more will be read."""
        return self._ahead[-1].at if len(self._ahead) == WINDOW else None

    @cached_property
    def _ahead(self) -> list[CallRecord]:
        return list(self.timeline.calls_from(self.call.at, WINDOW))
