"""Filter forms for the sessions list, search and the audit page. Times are in the browser's zone."""

import re
from collections.abc import Collection
from datetime import date, datetime, timedelta
from typing import Any, get_args

from django import forms
from django.core.exceptions import ValidationError
from django.utils import timezone
from django.utils.http import urlencode

from sessions.models import Finding, Passage, Project, ToolCall
from sessions.queries.call_list import CallFilters
from sessions.queries.finding_calls import ANY_FINDING
from sessions.queries.overview.selection import Period
from sessions.rendering.formats import state_name
from sessions.search.filters import Filters
from sessions.search.listing import ORDER_NAMES
from todoboard.audit.outcome.model import STATE_LABELS
from todoboard.events.cleaning import valid_text
from todoboard.events.types import SessionState

PLAUSIBLE_YEARS = range(1970, 9000)

_ALL = ("", "All")
_PRICES = {"unknown": "Tokens with no price", "no_tokens": "No tokens reported"}
_CLOCK = re.compile(r"\d[T ]\d\d?:?\d\d(?P<seconds>:?\d\d)?")


class TextField(forms.CharField):
    """An optional text field, cleaned the same way as stored text so that the two compare equal."""

    def __init__(self, placeholder: str = "", *, choices_in: str = "", **options: Any) -> None:
        attributes = {"placeholder": placeholder or "Any", "autocomplete": "off", "list": choices_in or False}
        super().__init__(required=False, widget=forms.TextInput(attributes), **options)

    def to_python(self, value: Any) -> str:
        return valid_text(super().to_python(value) or "")


def _plausible(moment: date) -> None:
    if moment.year not in PLAUSIBLE_YEARS:
        raise ValidationError(f"Enter a year from {PLAUSIBLE_YEARS[0]} to {PLAUSIBLE_YEARS[-1]}.")


def _day(label: str) -> forms.DateField:
    widget = forms.DateInput({"type": "date"})
    return forms.DateField(label=label, required=False, widget=widget, validators=[_plausible])


class MomentField(forms.DateTimeField):
    def __init__(self, label: str) -> None:
        widget = forms.DateTimeInput({"type": "datetime-local"})
        super().__init__(label=label, required=False, widget=widget, validators=[_plausible])


class EndField(MomentField):
    """The end of a period. It gives the first moment after the day, minute or second that was named."""

    def clean(self, value: Any) -> datetime | None:
        start: datetime | None = super().clean(value)
        if start is None:
            return None
        clock = _CLOCK.search(value)
        length = timedelta(days=1) if clock is None else timedelta(seconds=1 if clock["seconds"] else 60)
        return start + length


class _FilterForm(forms.Form):
    project = forms.ChoiceField(required=False)
    tool = TextField("Such as Bash", choices_in="tool-choices")
    finding = forms.ChoiceField(required=False)

    folded: Collection[str] = ()
    """The fields under "More filters"."""
    carried: Collection[str] = ()
    """The fields that only links set."""

    def __init__(self, data: Any, projects: Collection[Project]) -> None:
        super().__init__(data, label_suffix="")
        self.projects = projects
        self._offer("project", [(project.name, project.name) for project in projects])
        self._offer("finding", [(ANY_FINDING, "Any finding"), *Finding.KIND_CHOICES], everything="With or without")

    def usual_fields(self) -> list[forms.BoundField]:
        return [field for field in self.visible_fields() if field.name not in ("q", *self.folded, *self.carried)]

    def folded_fields(self) -> list[forms.BoundField]:
        return [field for field in self if field.name in self.folded]

    def carried_fields(self) -> list[forms.BoundField]:
        return [field for field in self if field.name in self.carried and field.data]

    @property
    def folded_count(self) -> int:
        return sum(bool(field.data) for field in self.folded_fields())

    @property
    def filter_count(self) -> int:
        return sum(bool(field.data) for field in self.visible_fields() if field.name not in ("q", "sort"))

    @property
    def narrowed_by(self) -> list[tuple[str, str]]:
        """Each filter that has no box, in words, with the query that is left without it."""
        return [
            (
                _PRICES.get(field.data, "Price") if field.name == "price" else f"{field.label}: {field.data}",
                self._without(field.name),
            )
            for field in self.carried_fields()
            if field.name not in ("by", "sort")
        ]

    @property
    def is_filtered(self) -> bool:
        return any(field.data for field in self)

    @property
    def project_ids(self) -> frozenset[int]:
        """The ids of the selected projects. Empty while the form has an error."""
        chosen = self.cleaned_data["project"] if self.is_valid() else None
        return frozenset(project.pk for project in self.projects if chosen in ("", project.name))

    def _without(self, name: str) -> str:
        return urlencode({field.name: field.data for field in self if field.data and field.name != name})

    def _chosen(self) -> dict[str, Any]:
        return {name: value for name, value in self.cleaned_data.items() if name not in ("project", "sort")}

    def _offer(self, name: str, choices: list[tuple[str, str]], everything: str = "All") -> None:
        self.fields[name].choices = [("", everything), *choices]  # type: ignore[attr-defined]


class SessionFilterForm(_FilterForm):
    since = _day("From")
    until = _day("To")
    repository = TextField(choices_in="repository-choices")
    branch = TextField(choices_in="branch-choices")
    agent = TextField(choices_in="agent-choices")
    person = TextField(choices_in="person-choices")
    model = TextField(choices_in="model-choices")
    file = TextField("Such as src/app.py", label="File changed")
    state = forms.ChoiceField(
        choices=[_ALL, *((state, state_name(state)) for state in get_args(SessionState))], required=False
    )
    outcome = forms.ChoiceField(choices=[_ALL, *STATE_LABELS.items()], required=False)
    failure = TextField(label="Failed")
    permission = TextField(label="Permission for")
    price = forms.ChoiceField(choices=list(_PRICES.items()), required=False)

    field_order = ["since", "until", "repository", "person", "outcome", "project", "agent", "model", "branch", "state"]
    folded = ("project", "agent", "model", "branch", "state", "tool", "finding", "file")
    carried: Collection[str] = ("failure", "permission", "price")

    def clean(self) -> None:
        since, until = self.cleaned_data.get("since"), self.cleaned_data.get("until")
        if since and until and until < since:
            self.add_error("until", "This is before the first day.")

    def filters(self) -> Filters:
        if not self.is_valid():
            return Filters(projects=frozenset())
        chosen = self._chosen()
        period = Period.of_days(chosen.pop("since"), chosen.pop("until"), timezone.get_current_timezone())
        return Filters(
            projects=self.project_ids,
            since=period.since,
            before=period.before,
            uid=chosen.pop("session", None),
            **chosen,
        )


class SessionListForm(SessionFilterForm):
    sort = forms.ChoiceField(label="Sort by", choices=list(ORDER_NAMES.items()), required=False)

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        # The usual order is sent as no value, which keeps it out of the address.
        self.fields["sort"].widget.choices = [("", ORDER_NAMES["active"]), *list(ORDER_NAMES.items())[1:]]


class SearchForm(SessionFilterForm):
    q = TextField()
    kind = forms.ChoiceField(label="Look in", choices=[("", "Everything"), *Passage.Kind.choices], required=False)
    session = forms.UUIDField(required=False, widget=forms.HiddenInput)


class CallFilterForm(_FilterForm):
    session = TextField("Name or id", strip=False)
    repository = TextField(choices_in="repository-choices")
    family = forms.ChoiceField(choices=[_ALL, *ToolCall.Family.choices], required=False)
    outcome = forms.ChoiceField(choices=[_ALL, *ToolCall.Outcome.choices], required=False)
    since = MomentField("From")
    until = EndField("To")

    field_order = ["project", "repository", "session", "family", "tool", "outcome", "finding"]

    def filters(self) -> CallFilters:
        if not self.is_valid():
            return CallFilters(projects=frozenset())
        chosen = self._chosen()
        return CallFilters(projects=self.project_ids, before=chosen.pop("until"), **chosen)
