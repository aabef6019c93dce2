"""What a total covers, and the conditions that the sessions list shares with it."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo
from typing import Any, Self

from django.db.models import Exists, Func, OuterRef, Q, QuerySet, Subquery, TextField, Value
from django.db.models.functions import Coalesce, NullIf

from sessions.models import ActiveQuarter, AgentSession, ApiKey, LogEvent, QuarterUsage, ToolCall
from sessions.models.session import AgentSessionQuerySet
from sessions.models.usage import quarter_of
from todoboard.events.tokens import COUNTS

UNLABELLED = "(none)"
"""In a filter, it stands for a label that the session lacks."""


@dataclass(frozen=True)
class Period:
    """From one midnight up to another. Either end may be open."""

    since: datetime | None = None
    before: datetime | None = None

    @classmethod
    def of_days(cls, first: date | None, last: date | None, zone: tzinfo) -> Self:
        return cls(
            datetime.combine(first, time.min, zone) if first else None,
            datetime.combine(last + timedelta(days=1), time.min, zone) if last else None,
        )

    def __bool__(self) -> bool:
        return bool(self.since or self.before)

    def holds(self, field: str) -> Q:
        """A condition on a field of times."""
        return Q(**{f"{field}__{lookup}": moment for lookup, moment in self._bounds()})

    def holds_quarter(self) -> Q:
        return Q(**{f"quarter__{lookup}": quarter_of(moment) for lookup, moment in self._bounds()})

    def _bounds(self) -> list[tuple[str, datetime]]:
        return [(lookup, moment) for lookup, moment in (("gte", self.since), ("lt", self.before)) if moment]


@dataclass(frozen=True)
class Selection:
    """Some top-level sessions, and the part of them that counts."""

    sessions: AgentSessionQuerySet
    period: Period
    model: str = ""
    """Only this model's tokens, and the days on which it was used. It may be `UNLABELLED`."""
    permission: str = ""
    """Only the waits for this permission."""

    @property
    def ids(self) -> QuerySet[AgentSession, Any]:
        return self.sessions.values("pk")


def label_meant_by(value: str) -> str:
    return "" if value == UNLABELLED else value


def activity_in(period: Period, projects: Collection[int]) -> QuerySet[ActiveQuarter]:
    return ActiveQuarter.objects.filter(period.holds_quarter(), project__in=projects)


def counted_usage() -> QuerySet[Any]:
    """The rows that count, each with the `model_name` that prices it: its own, its agent's or the main agent's."""
    labels = (AgentSession.objects.filter(pk=OuterRef(field)).values("model") for field in ("session", "root"))
    rows = QuarterUsage.objects.filter(is_counted=True).exclude(**dict.fromkeys(COUNTS, 0))
    return rows.annotate(model_name=_first_given("model", *map(Subquery, labels)))


def reports_tokens() -> Exists:
    return Exists(counted_usage().filter(root=OuterRef("pk")))


def used_model(name: str, period: Period) -> Q:
    """A condition on top-level sessions. One that reports no tokens is taken at its label."""
    spent = counted_usage().filter(period.holds_quarter(), root=OuterRef("pk"), model_name=name)
    return Q(Exists(spent)) | Q(~reports_tokens(), model=name)


def person_or_key() -> Func:
    """For a top-level session: its person, or else the name of the key that opened it."""
    first_writer = LogEvent.objects.filter(session=OuterRef(OuterRef("pk")), seq=1).values("writer")
    key = ApiKey.objects.filter(project=OuterRef("project"), prefix=Subquery(first_writer))
    return _first_given("person", Subquery(key.values("name")))


def named_failures(period: Period) -> QuerySet[ToolCall]:
    return ToolCall.objects.filter(period.holds("started_at")).exclude(failure="")


def _first_given(*texts: str | Subquery) -> Func:
    given = (NullIf(text, Value(""), output_field=TextField()) for text in texts)
    return Coalesce(*given, Value(""), output_field=TextField())
