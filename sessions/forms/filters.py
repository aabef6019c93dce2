"""Filter forms for the sessions list, search and the audit page. Times are in the browser's zone."""

import re
from collections.abc import Collection, Iterator
from datetime import date, datetime, time, timedelta
from typing import Any, get_args

from django import forms
from django.core.exceptions import ValidationError
from django.utils import timezone

from sessions.models import Finding, Passage, Project, ToolCall
from sessions.queries.call_list import CallFilters
from sessions.queries.finding_calls import ANY_FINDING
from sessions.rendering.formats import state_name
from sessions.search.filters import Filters
from todoboard.audit.documents import SessionState
from todoboard.audit.outcome.model import STATE_LABELS
from todoboard.events.cleaning import valid_text

_ALL = ("", "All")
_CLOCK = re.compile(r"\d[T ]\d\d?:?\d\d(?P<seconds>:?\d\d)?")
_YEARS = range(1970, 9000)


class TextField(forms.CharField):
    """An optional text field, cleaned the same way as stored text so that the two compare equal."""

    def __init__(self, placeholder: str = "", *, choices_in: str = "", **options: Any) -> None:
        attributes = {"placeholder": placeholder or "Any", "autocomplete": "off", "list": choices_in or False}
        super().__init__(required=False, widget=forms.TextInput(attributes), **options)

    def to_python(self, value: Any) -> str:
        return valid_text(super().to_python(value) or "")


def _plausible(moment: date) -> None:
    if moment.year not in _YEARS:
        raise ValidationError(f"Enter a year from {_YEARS[0]} to {_YEARS[-1]}.")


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

    def __init__(self, data: Any, projects: Collection[Project]) -> None:
        super().__init__(data, label_suffix="")
        self.projects = projects
        self._offer("project", [(project.name, project.name) for project in projects])
        self._offer("finding", [(ANY_FINDING, "Any finding"), *Finding.KIND_CHOICES], everything="With or without")

    def filter_fields(self) -> Iterator[forms.BoundField]:
        return (field for field in self.visible_fields() if field.name != "q")

    @property
    def filter_count(self) -> int:
        return sum(bool(field.data) for field in self.filter_fields())

    @property
    def is_filtered(self) -> bool:
        return any(field.data for field in self)

    @property
    def project_ids(self) -> frozenset[int]:
        """The ids of the selected projects. Empty while the form has an error."""
        chosen = self.cleaned_data["project"] if self.is_valid() else None
        return frozenset(project.pk for project in self.projects if chosen in ("", project.name))

    def _chosen(self) -> dict[str, Any]:
        return {name: value for name, value in self.cleaned_data.items() if name != "project"}

    def _offer(self, name: str, choices: list[tuple[str, str]], everything: str = "All") -> None:
        self.fields[name].choices = [("", everything), *choices]  # type: ignore[attr-defined]


class SessionFilterForm(_FilterForm):
    since = _day("From")
    until = _day("To")
    repository = TextField(choices_in="repository-choices")
    branch = TextField(choices_in="branch-choices")
    agent = TextField(choices_in="agent-choices")
    person = TextField(choices_in="person-choices")
    file = TextField("Such as src/app.py", label="File changed")
    state = forms.ChoiceField(
        choices=[_ALL, *((state, state_name(state)) for state in get_args(SessionState))], required=False
    )
    outcome = forms.ChoiceField(choices=[_ALL, *STATE_LABELS.items()], required=False)

    field_order = [
        "since",
        "until",
        "project",
        "repository",
        "branch",
        "agent",
        "person",
        "tool",
        "file",
        "state",
        "outcome",
    ]

    def filters(self) -> Filters:
        if not self.is_valid():
            return Filters(projects=frozenset())
        chosen = self._chosen()
        since, until = chosen.pop("since"), chosen.pop("until")
        return Filters(
            projects=self.project_ids,
            since=_start_of(since) if since else None,
            before=_start_of(until + timedelta(days=1)) if until else None,
            uid=chosen.pop("session", None),
            **chosen,
        )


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


def _start_of(day: date) -> datetime:
    return datetime.combine(day, time.min, timezone.get_current_timezone())
