"""One page of the sessions list in any order, with each session's share of the totals."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import timedelta, tzinfo
from functools import cached_property
from typing import Literal

from django.core.exceptions import BadRequest

from sessions.models import AgentSession
from sessions.queries.overview.ledger import totals_of
from sessions.queries.overview.totals import Totals
from sessions.queries.paging import BAD_CURSOR, Page
from sessions.search.filters import Filters

Order = Literal["active", "started", "cost", "tokens", "findings", "commits", "waiting"]

ORDER_NAMES: dict[Order, str] = {
    "active": "Last active",
    "started": "Last started",
    "cost": "Highest cost",
    "tokens": "Most tokens",
    "findings": "Most findings",
    "commits": "Most commits",
    "waiting": "Longest waiting",
}
_UNKNOWN = -1
_MEASURES: dict[Order, Callable[[Totals], int]] = {
    "cost": lambda share: _UNKNOWN if share.cost is None else int(share.cost * 10**9),
    "tokens": lambda share: share.tokens,
    "findings": lambda share: share.findings,
    "commits": lambda share: share.commits,
    "waiting": lambda share: _UNKNOWN if share.waited_at_most is None else share.waited_at_most // timedelta.resolution,
}


@dataclass(frozen=True)
class Listing:
    filters: Filters
    zone: tzinfo

    @cached_property
    def totals(self) -> Totals:
        """Of every session that passes the filters, on any page."""
        return totals_of(self.filters.selection, self.zone)

    def page(self, order: Order, cursor: str | None, size: int) -> Page[AgentSession]:
        """An order by time reads one page of sessions. Any other has to total them all."""
        if order not in _MEASURES:
            return self.filters.page("started_at" if order == "started" else "updated_at", cursor, size)
        shares, measure = self.totals.by_session(), _MEASURES[order]
        places = sorted(((measure(share), pk) for pk, share in shares.items()), reverse=True)
        if cursor:
            last = _decode(cursor)
            places = [place for place in places if place < last]
        found = AgentSession.objects.select_related("project").in_bulk([pk for _, pk in places[:size]])
        following = "{}~{}".format(*places[size - 1]) if len(places) > size else None
        return Page([found[pk] for _, pk in places[:size] if pk in found], following)

    def shares_of(self, sessions: list[AgentSession]) -> dict[int, Totals]:
        """What each of some listed sessions adds to `totals`."""
        if "totals" in vars(self):
            shares = self.totals.by_session()
        else:
            these = AgentSession.objects.filter(pk__in=[session.pk for session in sessions])
            shares = totals_of(replace(self.filters.selection, sessions=these), self.zone).by_session()
        return {session.pk: shares.get(session.pk, Totals()) for session in sessions}


def _decode(cursor: str) -> tuple[int, int]:
    try:
        measure, pk = map(int, cursor.split("~"))
    except ValueError:
        raise BadRequest(BAD_CURSOR) from None
    return measure, pk
