"""Totals as the usage API's documents, which are also the rows of the CSV."""

from datetime import timedelta
from decimal import Decimal

from sessions.queries.overview.totals import Totals
from todoboard.audit.usage import Grouping, UsageItem, UsageReport, UsageTotal


def report_of(totals: Totals, grouping: Grouping) -> UsageReport:
    groups = sorted(totals.by(grouping).items())
    if grouping != "day":
        groups.sort(key=lambda group: (group[1].cost or Decimal(), group[1].tokens), reverse=True)
    items = [UsageItem(key=key, **dict(total_of(group))) for key, group in groups]
    return UsageReport(items=items, total=total_of(totals))


def total_of(totals: Totals) -> UsageTotal:
    return UsageTotal(
        sessions=totals.sessions,
        input=totals.count("input"),
        output=totals.count("output"),
        cache_read=totals.count("cache_read"),
        cache_write=totals.count("cache_write"),
        cost_usd=None if totals.cost is None else float(round(totals.cost, 6)),
        unpriced_sessions=totals.unpriced_sessions,
        unpriced_models=totals.unpriced_models,
        sessions_without_tokens=totals.sessions_without_tokens,
        checked=totals.outcomes["checked"],
        unchecked=totals.outcomes["unchecked"],
        failing=totals.outcomes["failing"],
        cannot_tell=totals.outcomes["cannot_tell"],
        findings=totals.findings,
        commits=totals.commits,
        waits=len(totals.waits),
        sessions_reporting_waits=totals.sessions_reporting_waits,
        waited_seconds_min=_seconds(totals.waited_at_least),
        waited_seconds_max=_seconds(totals.waited_at_most),
        demo_sessions=totals.demo_sessions,
    )


def _seconds(length: timedelta | None) -> float | None:
    return None if length is None else round(length.total_seconds(), 3)
