from typing import Any
from uuid import UUID

from django import forms
from django.db.models import Q, QuerySet

from sessions.models import AgentSession, Project, ToolCall


class CallFilterForm(forms.Form):
    """The audit view's filters. Times are in the browser's zone."""

    project = forms.ModelChoiceField(Project.objects.none(), to_field_name="name", required=False, empty_label="All")
    session = forms.CharField(required=False, strip=False, widget=forms.TextInput({"placeholder": "Name or id"}))
    tool = forms.CharField(required=False, widget=forms.TextInput({"placeholder": "Such as Bash"}))
    outcome = forms.ChoiceField(choices=[("", "All"), *ToolCall.Outcome.choices], required=False)
    since = forms.DateTimeField(label="From", required=False, widget=forms.DateTimeInput({"type": "datetime-local"}))
    until = forms.DateTimeField(label="To", required=False, widget=forms.DateTimeInput({"type": "datetime-local"}))

    def __init__(self, data: Any, projects: QuerySet[Project]) -> None:
        super().__init__(data, label_suffix="")
        self.projects = projects
        self.fields["project"].queryset = projects  # type: ignore[attr-defined]

    def calls(self) -> QuerySet[ToolCall]:
        if not self.is_valid():
            return ToolCall.objects.none()
        chosen = {name: value for name, value in self.cleaned_data.items() if value}
        lookups = {"since": "started_at__gte", "until": "started_at__lte"}
        if name := chosen.pop("session", None):
            chosen["session__in"] = self._sessions(name)
        matching = {lookups.get(name, name): value for name, value in chosen.items()}
        return ToolCall.objects.filter(project__in=self.projects, **matching)

    def _sessions(self, name_or_id: str) -> QuerySet[AgentSession]:
        """The session with its subagents."""
        named = Q(name=name_or_id)
        try:
            uid = UUID(name_or_id)
        except ValueError:
            pass
        else:
            named |= Q(uid=uid) | Q(parent__in=AgentSession.objects.filter(uid=uid))
        return AgentSession.objects.filter(named, project__in=self.projects)
