"""Reads what sessions did on each day of a period. The cost follows the sessions selected, not the history."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date, datetime, tzinfo
from decimal import Decimal
from functools import cache
from typing import TYPE_CHECKING

from django.conf import settings

from sessions.db.snapshot import snapshot
from sessions.models import ActiveQuarter, CommitReport, Finding, QuarterUsage
from sessions.models.usage import quarter_of, start_of_quarter
from sessions.queries.commits import COMMIT_COLUMNS
from sessions.queries.overview.selection import Selection, counted_usage, label_meant_by, person_or_key, reports_tokens
from sessions.queries.overview.totals import Labels, SessionDay, Spent, Totals
from sessions.queries.overview.waiting import waits_of
from sessions.queries.spending import responses_of
from todoboard.audit.changes.commits import Commit, current
from todoboard.events.tokens import COUNTS, Tally
from todoboard.pricing.spending import responses_in

if TYPE_CHECKING:
    from todoboard.pricing.tariffs import Tariff


def totals_of(selection: Selection, zone: tzinfo) -> Totals:
    with snapshot():
        ledger = _Ledger(selection, zone)
        ledger.add_tokens()
        ledger.add_findings()
        ledger.add_commits()
        ledger.add_waits()
    totals = Totals(list(ledger.days.values()))
    return totals.by("model").get(label_meant_by(selection.model), Totals()) if selection.model else totals


class _Ledger:
    def __init__(self, selection: Selection, zone: tzinfo) -> None:
        self.selection, self.period, self.ids = selection, selection.period, selection.ids
        self.day_of = cache(lambda quarter: start_of_quarter(quarter).astimezone(zone).date())
        columns = ("pk", "repository", person_or_key(), "source", "outcome_state", "model", reports_tokens())
        rows = selection.sessions.values_list(*columns, "project__is_demo")
        self.sessions = {row[0]: Labels(*row) for row in rows}
        self.days: dict[tuple[int, date], SessionDay] = {}
        active = ActiveQuarter.objects.filter(self.period.holds_quarter(), session__in=self.ids)
        for root, quarter, is_hooked in active.values_list("session", "quarter", "is_hooked"):
            if (key := (root, self.day_of(quarter))) not in self.days and root in self.sessions:
                self.days[key] = SessionDay(self.sessions[root], key[1])
            if is_hooked and key in self.days:
                self.days[key].is_hooked = True

    def add_tokens(self) -> None:
        rows = counted_usage().filter(self.period.holds_quarter(), root__in=self.ids)
        columns = ("pk", "root", "quarter", "model_name", "speed", "service_tier", "band", "responses", *COUNTS)
        tariffs = cache(_tariff)
        for pk, root, quarter, model, speed, tier, band, *counts in rows.values_list(*columns):
            if (day := self.days.get((root, self.day_of(quarter)))) is None:
                continue
            spent = day.spent.get(model) or day.spent.setdefault(model, Spent())
            spent.input += counts[1]
            spent.output += counts[2]
            spent.cache_read += counts[3]
            spent.cache_write += counts[4]
            cost = tariffs(model, speed, tier, band).cost(start_of_quarter(quarter), counts, _responses_behind(pk))
            if cost is None:
                spent.lacks_a_price = True
            else:
                spent.cost = cost + (spent.cost or Decimal())

    def add_findings(self) -> None:
        rows = Finding.objects.raised().filter(self.period.holds("at"), root__in=self.ids)
        for root, at, kind, title in rows.values_list("root", "at", "kind", "title"):
            if day := self._day_at(root, at):
                day.findings.append((kind, title))

    def add_commits(self) -> None:
        """All of a session's reports are read, since a later amend or reset takes a commit back."""
        reports = defaultdict(list)
        for row in CommitReport.objects.filter(root__in=self.ids).values("root", *COMMIT_COLUMNS):
            reports[row.pop("root")].append(Commit(**row))
        for root, own in reports.items():
            for commit in current(own):
                if commit.made_by == "agent" and (day := self._day_at(root, commit.at)):
                    day.commits += 1

    def add_waits(self) -> None:
        for wait in waits_of(self.ids, self.period):
            if self.selection.permission in ("", wait.permission) and (day := self._day_at(wait.root, wait.start)):
                day.waits.append(wait)

    def _day_at(self, root: int, moment: datetime) -> SessionDay | None:
        """None outside the period, and on a day when the session was not active."""
        return self.days.get((root, self.day_of(quarter_of(moment))))


def _tariff(model: str, speed: str, service_tier: str, band: int) -> "Tariff":
    # The price list is large, so it loads only once there are tokens to price.
    from todoboard.pricing.tariffs import Tariff

    return Tariff(Tally(model=model, speed=speed, service_tier=service_tier, band=band), settings.CONFIG.data)


def _responses_behind(pk: int) -> Iterator[Tally]:
    row = QuarterUsage.objects.select_related("session").get(pk=pk)
    like = Tally(feed=row.feed, model=row.model, speed=row.speed, service_tier=row.service_tier, band=row.band)
    within = {"at__gte": start_of_quarter(row.quarter), "at__lt": start_of_quarter(row.quarter + 1)}
    yield from responses_in(like, row.session, lambda agent: responses_of(agent, **within))
