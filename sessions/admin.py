"""Read-only views of sessions and logs in Django's admin, limited to the projects that the user owns."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from sessions import access
from sessions.models import AgentSession, LogEvent, TodoSnapshot, ToolCall
from sessions.queries.calls import whole_call
from sessions.rendering.formats import as_text
from todoboard.events.shortening import shorten

_TITLE_CHARS = 60


class ReadOnlyAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    project_field = "project"
    show_full_result_count = False
    view_on_site = False
    ordering = ["-pk"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        rows: QuerySet[Any] = super().get_queryset(request)
        return rows.filter(**{f"{self.project_field}__in": access.owned_projects(request.user)})

    @admin.display(description="session")
    def session_title(self, row: ToolCall | TodoSnapshot | LogEvent) -> str:
        return shorten(str(row.session), _TITLE_CHARS)

    def has_module_permission(self, request: HttpRequest) -> bool:
        return True  # The site has already checked.

    def has_view_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return True

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return False


@admin.register(AgentSession)
class AgentSessionAdmin(ReadOnlyAdmin):
    list_display = ["short_title", "project", "repository", "source", "person", "state", "call_count", "updated_at"]
    list_filter = [("project", admin.RelatedOnlyFieldListFilter), "state", "source"]
    list_select_related = ["project"]
    search_fields = ["title", "name"]
    exclude = ["summary_data", "plan_folded_until", "projection_version", "replay_data"]

    @admin.display(description="session")
    def short_title(self, row: AgentSession) -> str:
        return shorten(str(row), _TITLE_CHARS)


@admin.register(ToolCall)
class ToolCallAdmin(ReadOnlyAdmin):
    list_display = ["tool", "gist", "session_title", "outcome", "started_at"]
    list_filter = [("project", admin.RelatedOnlyFieldListFilter), "outcome", "family", "tool", "started_at"]
    list_select_related = ["session"]
    search_fields = ["headline", "call_id"]
    readonly_fields = ["input", "result"]

    def input(self, row: ToolCall) -> str:
        return as_text(whole_call(row).input)

    def result(self, row: ToolCall) -> str:
        return whole_call(row).output


@admin.register(TodoSnapshot)
class TodoSnapshotAdmin(ReadOnlyAdmin):
    project_field = "session__project"
    list_display = ["__str__", "session_title", "at", "reason"]
    list_select_related = ["session"]
    exclude = ["plan_data"]
    readonly_fields = ["plan"]

    def plan(self, row: TodoSnapshot) -> str:
        return as_text(row.plan.model_dump(mode="json", exclude_defaults=True))


@admin.register(LogEvent)
class LogEventAdmin(ReadOnlyAdmin):
    project_field = "session__project"
    list_display = ["__str__", "session_title", "agent", "feed", "at", "writer"]
    list_select_related = ["session"]
    exclude = ["salt"]
