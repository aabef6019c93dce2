"""What keeps costing time: failures that several sessions met, and permissions that are asked for again and again."""

from datetime import timedelta
from typing import NamedTuple

from django.db.models import Count

from sessions.queries.overview.selection import Selection, named_failures
from sessions.queries.overview.totals import Totals

_SHOWN = 5
_FEWEST_SESSIONS = 2
_FEWEST_REQUESTS = 3


class RecurringFailure(NamedTuple):
    name: str
    sessions: int

    @property
    def command(self) -> str:
        return self.name.partition(": ")[0]

    @property
    def reason(self) -> str:
        return self.name.partition(": ")[2]


def recurring_failures(selection: Selection) -> list[RecurringFailure]:
    calls = named_failures(selection.period).filter(root__in=selection.ids)
    counted = calls.values("failure").annotate(sessions=Count("root", distinct=True))
    commonest = counted.filter(sessions__gte=_FEWEST_SESSIONS).order_by("-sessions", "failure")
    return [RecurringFailure(row["failure"], row["sessions"]) for row in commonest[:_SHOWN]]


def recurring_permissions(totals: Totals) -> list[tuple[str, Totals]]:
    repeated = [(name, each) for name, each in totals.by_permission().items() if len(each.waits) >= _FEWEST_REQUESTS]
    repeated.sort(key=lambda pair: (-len(pair[1].waits), -(pair[1].waited_at_most or timedelta()), pair[0]))
    return repeated[:_SHOWN]
