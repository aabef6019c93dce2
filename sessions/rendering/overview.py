"""What the overview shows. Every figure comes with the address of the sessions list that adds up to it."""

from dataclasses import dataclass, replace
from datetime import date, timedelta
from decimal import Decimal
from functools import cached_property
from itertools import groupby
from typing import NamedTuple, get_args

from django.urls import reverse
from django.utils import timezone
from django.utils.http import urlencode

from sessions.forms.overview import Days, OverviewForm
from sessions.models import Finding
from sessions.queries.overview import recurring
from sessions.queries.overview.ledger import totals_of
from sessions.queries.overview.selection import UNLABELLED, Period
from sessions.queries.overview.table import groups_in_order, name_of
from sessions.queries.overview.totals import Totals
from sessions.rendering.charts import Chart, Series, Stack
from sessions.rendering.formats import dollars, short_date
from sessions.rendering.totals import cost_in_brief, cost_in_words
from sessions.search.filters import Filters
from todoboard.audit.outcome.model import STATE_LABELS, OutcomeState
from todoboard.audit.usage import Grouping

_MOST_ROWS = 100
_MOST_KINDS = 2
_MOST_SERIES = 4
_MOST_DAILY_BARS = 92
_MOST_WEEKS_OF_BARS = 105
_OUTCOMES: tuple[OutcomeState, ...] = ("checked", "unchecked", "failing", "cannot_tell", "no_changes")
_HEADINGS = {
    "sessions": "Sessions",
    "commits": "Commits",
    "checked": "Checked, unchecked, failing",
    "findings": "Findings",
    "waiting": "Waited",
    "tokens": "Tokens",
    "cost": "Cost",
}


class Linked(NamedTuple):
    """Totals, with the list of the sessions behind them."""

    name: str
    totals: Totals
    url: str


class Heading(NamedTuple):
    text: str
    sort: str
    """What a click sorts by."""
    direction: str
    """As `aria-sort` takes it, if the table is now sorted by this column."""


@dataclass(frozen=True)
class Overview:
    form: OverviewForm
    """A valid one."""

    groupings = (*get_args(Grouping)[1:], "day")

    @property
    def by(self) -> Grouping:
        by: Grouping = self.form.cleaned_data["by"] or "repository"
        return by

    @cached_property
    def now(self) -> Linked:
        return Linked(
            "", totals_of(self._filters.selection, timezone.get_current_timezone()), self._url(self.form.days)
        )

    @cached_property
    def before(self) -> Linked:
        days, zone = self.form.days.previous, timezone.get_current_timezone()
        period = Period.of_days(days.first, days.last, zone)
        filters = replace(self._filters, since=period.since, before=period.before)
        name = f"the {len(days)} days before" if len(days) > 1 else "the day before"
        return Linked(name, totals_of(filters.selection, zone), self._url(days))

    @property
    def commonest_findings(self) -> list[tuple[str, str, int]]:
        """Kinds, each with its label and its number of sessions."""
        labels, commonest = dict(Finding.KIND_CHOICES), self.now.totals.sessions_by_finding.most_common(_MOST_KINDS)
        return [(kind, labels[kind], sessions) for kind, sessions in commonest]

    @cached_property
    def failures(self) -> list[recurring.RecurringFailure]:
        return recurring.recurring_failures(self._filters.selection)

    @cached_property
    def permissions(self) -> list[Linked]:
        repeated = recurring.recurring_permissions(self.now.totals)
        return [Linked(name, totals, self._url(self.form.days, permission=name)) for name, totals in repeated]

    @property
    def headings(self) -> list[Heading]:
        column, direction = self._sort.removeprefix("-"), "descending" if self._sort.startswith("-") else "ascending"
        reverse_sort = column if direction == "descending" else f"-{column}"
        return [
            Heading(text, reverse_sort, direction)
            if name == column
            else Heading(text, "-" * (name != "name") + name, "")
            for name, text in {"name": self.by.capitalize(), **_HEADINGS}.items()
        ]

    @property
    def rows(self) -> list[Linked]:
        return [Linked(name_of(key, self.by), totals, self._url_of(key)) for key, totals in self._groups[:_MOST_ROWS]]

    @property
    def rows_left_out(self) -> int:
        return max(len(self._groups) - _MOST_ROWS, 0)

    @property
    def charts(self) -> list[Chart]:
        return [self._cost_chart(), self._session_chart()]

    @cached_property
    def _filters(self) -> Filters:
        return self.form.filters()

    @property
    def _sort(self) -> str:
        return self.form.cleaned_data["sort"] or ("-name" if self.by == "day" else "-cost")

    @cached_property
    def _groups(self) -> list[tuple[str, Totals]]:
        return groups_in_order(self.now.totals, self.by, self._sort)

    def _cost_chart(self) -> Chart:
        by: Grouping = "repository" if self.by == "day" else self.by
        keys = [key for key, _ in groups_in_order(self.now.totals, by, "-cost")[:_MOST_SERIES]]
        series = [*(Series(name_of(key, by), f"series-{at}") for at, key in enumerate(keys)), Series("Others", "rest")]
        stacks = []
        for label, totals, url in self._columns:
            costs = {key: group.cost or Decimal() for key, group in totals.by(by).items()}
            named = [costs.pop(key, Decimal()) for key in keys]
            words = cost_in_words(totals) if totals.sessions else ""
            stacks.append(Stack(label, f"{url}&sort=cost", [*named, sum(costs.values())], words, cost_in_brief(totals)))
        return Chart(f"Cost a {self._unit}", series, stacks, lambda amount: dollars(Decimal(amount)))

    def _session_chart(self) -> Chart:
        stacks = [
            Stack(
                label,
                url,
                [totals.outcomes[state] for state in _OUTCOMES],
                str(totals.sessions or ""),
                str(totals.sessions),
            )
            for label, totals, url in self._columns
        ]
        return Chart(f"Sessions a {self._unit}", [Series(STATE_LABELS[each], each) for each in _OUTCOMES], stacks, str)

    @cached_property
    def _unit(self) -> str:
        length = len(self.form.days)
        return "day" if length <= _MOST_DAILY_BARS else "week" if length <= 7 * _MOST_WEEKS_OF_BARS else "month"

    @cached_property
    def _columns(self) -> list[Linked]:
        """The range's days, weeks or months. The first and the last may be cut short."""
        days, totals = self.form.days, self.now.totals.split(lambda each: self._start_of_unit(each.day))
        columns = []
        for start, group in groupby((days.first + timedelta(days=n) for n in range(len(days))), self._start_of_unit):
            dates = list(group)
            part = Days(dates[0], dates[-1])
            columns.append(Linked(days_in_words(part), totals.get(start, Totals()), self._url(part)))
        return columns

    def _start_of_unit(self, day: date) -> date:
        return day - timedelta(days={"day": 0, "week": day.weekday(), "month": day.day - 1}[self._unit])

    def _url_of(self, key: str) -> str:
        if self.by == "day":
            return self._url(Days.ending(date.fromisoformat(key), 1))
        return self._url(self.form.days, **{str(self.by): key or UNLABELLED})

    def _url(self, days: Days, **filters: str) -> str:
        query = {"since": days.first.isoformat(), "until": days.last.isoformat(), **self.form.labels, **filters}
        return f"{reverse('sessions')}?{urlencode(query)}"


def days_in_words(days: Days) -> str:
    """One day with its weekday, or the two ends of a range. The year is left out if it is this one."""
    has_year = {days.first.year, days.last.year} != {timezone.localdate().year}
    first, last = (short_date(day, with_year=has_year) for day in (days.first, days.last))
    return f"{days.first:%a} {first}" if len(days) == 1 else f"{first} – {last}"
