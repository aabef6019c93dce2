"""What one session did on one day, and the sum of any number of those."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from decimal import Decimal
from functools import cached_property
from statistics import median
from typing import NamedTuple, TypeVar

from sessions.queries.overview.waiting import TimedWait, time_in
from todoboard.audit.usage import Grouping
from todoboard.sources.agents import all_agents

Key = TypeVar("Key", bound=Hashable)

_NEVER_REPORT_WAITS = {name for name, agent in all_agents().items() if not agent.reports_waits}


class Labels(NamedTuple):
    """What totals need to know of a top-level session."""

    pk: int
    repository: str
    person: str
    agent: str
    outcome: str
    model: str
    reports_tokens: bool
    is_demo: bool


@dataclass(slots=True)
class Spent:
    """The tokens of one model."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cost: Decimal | None = None
    """Of the tokens whose price is known."""
    lacks_a_price: bool = False


@dataclass(slots=True)
class SessionDay:
    session: Labels
    day: date
    is_hooked: bool = False
    spent: dict[str, Spent] = field(default_factory=dict)
    """By model."""
    findings: list[tuple[str, str]] = field(default_factory=list)
    """Their kinds and titles."""
    commits: int = 0
    waits: list[TimedWait] = field(default_factory=list)

    @property
    def models(self) -> Iterable[str]:
        return self.spent if self.session.reports_tokens else [self.session.model]

    def for_model(self, model: str) -> "SessionDay":
        if len(self.spent) <= 1:
            return self
        return replace(self, spent={model: self.spent[model]})


@dataclass(frozen=True)
class Totals:
    """Every figure is a sum over `days`, so the totals of any division of them add up to the whole."""

    days: Sequence[SessionDay] = ()

    def by(self, grouping: Grouping) -> dict[str, "Totals"]:
        """A session is in the group of each model that it used, with that model's tokens."""
        if grouping == "model":
            return _gathered((model, day.for_model(model)) for day in self.days for model in day.models)
        if grouping == "day":
            return self.split(lambda each: each.day.isoformat())
        return self.split(lambda each: getattr(each.session, grouping))

    def split(self, key: Callable[[SessionDay], Key]) -> dict[Key, "Totals"]:
        return _gathered((key(day), day) for day in self.days)

    def by_session(self) -> dict[int, "Totals"]:
        return self.split(lambda each: each.session.pk)

    def by_permission(self) -> dict[str, "Totals"]:
        """For the figures on waits, which then cover that permission alone."""
        return _gathered(
            (name, replace(day, waits=[wait for wait in day.waits if wait.permission == name]))
            for day in self.days
            for name in {wait.permission for wait in day.waits} - {""}
        )

    @property
    def sessions(self) -> int:
        return len(self._sessions)

    @property
    def demo_sessions(self) -> int:
        return sum(session.is_demo for session in self._sessions)

    @cached_property
    def outcomes(self) -> Counter[str]:
        """How many of the sessions are now in each state."""
        return Counter(session.outcome for session in self._sessions)

    @property
    def changed(self) -> int:
        """The sessions that changed code, and of which it is known whether that was checked."""
        return sum(self.outcomes[state] for state in ("checked", "unchecked", "failing"))

    @property
    def checked_share(self) -> float | None:
        return self.outcomes["checked"] / self.changed if self.changed else None

    @cached_property
    def finding_titles(self) -> list[str]:
        return [title for day in self.days for _, title in day.findings]

    @property
    def sessions_by_finding(self) -> Counter[str]:
        """How many sessions have a finding of each kind."""
        found = {(kind, day.session.pk) for day in self.days for kind, _ in day.findings}
        return Counter(kind for kind, _ in sorted(found))

    @property
    def findings(self) -> int:
        return len(self.finding_titles)

    @property
    def commits(self) -> int:
        return sum(day.commits for day in self.days)

    def count(self, kind: str) -> int:
        """The tokens of one kind, such as `cache_read`."""
        return sum(getattr(spent, kind) for spent in self._spent)

    @cached_property
    def tokens(self) -> int:
        return sum(each.input + each.output + each.cache_read + each.cache_write for each in self._spent)

    @cached_property
    def cost(self) -> Decimal | None:
        """Of the tokens whose price is known. None if there are none, unless it is known that nothing was spent."""
        known = [spent.cost for spent in self._spent if spent.cost is not None]
        return sum(known, Decimal()) if known or (self.days and self.cost_is_whole) else None

    @property
    def cost_is_whole(self) -> bool:
        return not (self._unpriced or self.sessions_without_tokens)

    @property
    def unpriced_models(self) -> list[str]:
        return sorted({model for _, model in self._unpriced})

    @property
    def unpriced_ids(self) -> set[int]:
        return {session for session, _ in self._unpriced}

    @property
    def unpriced_sessions(self) -> int:
        return len(self.unpriced_ids)

    @property
    def sessions_without_tokens(self) -> int:
        return sum(not session.reports_tokens for session in self._sessions)

    @cached_property
    def waits(self) -> list[TimedWait]:
        return [wait for day in self.days for wait in day.waits]

    @property
    def open_waits(self) -> int:
        return sum(wait.end is None for wait in self.waits)

    @cached_property
    def sessions_reporting_waits(self) -> int:
        """Transcripts and traces record no waits, so the other sessions' waiting time is not known."""
        told = (
            day for day in self.days if day.waits or (day.is_hooked and day.session.agent not in _NEVER_REPORT_WAITS)
        )
        return len({day.session.pk for day in told})

    @cached_property
    def waited_at_least(self) -> timedelta | None:
        return self._waited(lambda wait: wait.is_exact)

    @cached_property
    def waited_at_most(self) -> timedelta | None:
        return self._waited(lambda wait: True)

    @property
    def median_wait(self) -> timedelta | None:
        """None unless every ended wait is timed exactly."""
        ended = [(wait.end - wait.start).total_seconds() for wait in self.waits if wait.end]
        is_known = ended and all(wait.is_exact for wait in self.waits if wait.end)
        return timedelta(seconds=median(ended)) if is_known else None

    def _waited(self, counts: Callable[[TimedWait], bool]) -> timedelta | None:
        lengths = (time_in(filter(counts, day.waits)) for day in self.days if day.waits)
        return sum(lengths, timedelta()) if self.sessions_reporting_waits else None

    @cached_property
    def _sessions(self) -> list[Labels]:
        return list({day.session.pk: day.session for day in self.days}.values())

    @cached_property
    def _unpriced(self) -> set[tuple[int, str]]:
        return {(day.session.pk, name) for day in self.days for name, each in day.spent.items() if each.lacks_a_price}

    @property
    def _spent(self) -> Iterator[Spent]:
        return (spent for day in self.days for spent in day.spent.values())


def _gathered(days: Iterable[tuple[Key, SessionDay]]) -> dict[Key, Totals]:
    groups = defaultdict(list)
    for key, day in days:
        groups[key].append(day)
    return {key: Totals(group) for key, group in groups.items()}
