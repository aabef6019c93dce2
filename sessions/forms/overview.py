"""The overview's form: a range of days in the browser's zone, a few filters, and the table's grouping and order."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any, Self, get_args

from django import forms
from django.utils import timezone

from sessions.forms.filters import SessionFilterForm
from sessions.queries.overview.table import COLUMNS
from todoboard.audit.usage import Grouping

MOST_DAYS = 3660

_DAY = timedelta(days=1)
_USUAL_DAYS = 14
_FILTERS = ("project", "repository", "person", "agent", "model")


@dataclass(frozen=True)
class Days:
    """A range of dates, both included."""

    first: date
    last: date

    @classmethod
    def ending(cls, last: date, length: int) -> Self:
        return cls(last - (length - 1) * _DAY, last)

    def __len__(self) -> int:
        return (self.last - self.first).days + 1

    @property
    def previous(self) -> Self:
        return self.ending(self.first - _DAY, len(self))


def _month_up_to(day: date) -> Days:
    return Days(day.replace(day=1), day)


RANGES: dict[str, tuple[str, Callable[[date], Days]]] = {
    "today": ("Today", lambda today: Days(today, today)),
    "7d": ("Last 7 days", lambda today: Days.ending(today, 7)),
    "14d": ("Last 14 days", lambda today: Days.ending(today, 14)),
    "30d": ("Last 30 days", lambda today: Days.ending(today, 30)),
    "90d": ("Last 90 days", lambda today: Days.ending(today, 90)),
    "365d": ("Last 365 days", lambda today: Days.ending(today, 365)),
    "last-week": ("Last week", lambda today: Days.ending(today - today.isoweekday() * _DAY, 7)),
    "this-month": ("This month", _month_up_to),
    "last-month": ("Last month", lambda today: _month_up_to(today.replace(day=1) - _DAY)),
}
"""Ranges that move with the date, so that a bookmark stays useful."""


class OverviewForm(SessionFilterForm):
    range = forms.ChoiceField(choices=[(key, name) for key, (name, _) in RANGES.items()], required=False)
    by = forms.ChoiceField(choices=[(each, each) for each in get_args(Grouping)], required=False)
    sort = forms.ChoiceField(choices=[(sign + each,) * 2 for each in COLUMNS for sign in ("", "-")], required=False)

    carried = ("by", "sort", "repository", "person", "agent", "model")

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.fields = {name: self.fields[name] for name in ("since", "until", "range", "by", "sort", *_FILTERS)}

    def clean(self) -> None:
        super().clean()
        if self.errors:
            return
        since, until, today = self.cleaned_data["since"], self.cleaned_data["until"], timezone.localdate()
        if since:
            self.days = Days(since, until or max(since, today))
        elif until:
            self.days = Days.ending(until, _USUAL_DAYS)
        else:
            self.days = RANGES[self.cleaned_data["range"] or "14d"][1](today)
        if len(self.days) > MOST_DAYS:
            self.add_error("since", f"Choose at most {MOST_DAYS:,} days.")

    @property
    def range_name(self) -> str:
        is_dated = self.data.get("since") or self.data.get("until")
        return "Dates" if is_dated or self.errors else RANGES[self.cleaned_data["range"] or "14d"][0]

    @property
    def labels(self) -> dict[str, str]:
        """The filters that are set, as the sessions list takes them."""
        return {name: value for name in _FILTERS if (value := self.cleaned_data.get(name))}

    def _chosen(self) -> dict[str, Any]:
        labels = {name: value for name, value in self.labels.items() if name != "project"}
        return {"since": self.days.first, "until": self.days.last, **labels}
