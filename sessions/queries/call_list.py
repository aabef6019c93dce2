"""The calls that the audit view shows."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery, prefetch_related_objects

from sessions.db.sizes import in_batches
from sessions.models import AgentSession, ToolCall
from sessions.queries.calls import logged_events
from sessions.queries.finding_calls import findings_citing_the_call, findings_of_kind
from sessions.queries.paging import Page, decode, newest, newest_first
from sessions.queries.polls import name_polled_commands
from todoboard.events.calls import merge_call
from todoboard.events.headline import subject_of

_CALLS_AT_ONCE = 50
_COMMANDS = (ToolCall.Family.SHELL, ToolCall.Family.SCRIPT)


@dataclass(frozen=True, kw_only=True)
class CallFilters:
    """An empty value lets everything through."""

    projects: frozenset[int]
    session: str = ""
    """A name or an id."""
    repository: str = ""
    family: str = ""
    tool: str = ""
    outcome: str = ""
    finding: str = ""
    since: datetime | None = None
    before: datetime | None = None

    def page(self, cursor: str | None, size: int) -> Page[ToolCall]:
        calls = self._calls()
        if self.session:
            page = newest_first(calls.filter(session__in=self._agents()), "started_at", cursor, size)
        elif self.finding or self.repository:
            page = self._page_by_sessions(calls, cursor, size)
        else:
            page = newest_first(calls.filter(project__in=self.projects), "started_at", cursor, size, self.projects)
        prefetch_related_objects(page.items, "session")
        prefetch_related_objects([call.session for call in page.items if call.session.parent_id], "parent")
        name_polled_commands(page.items)
        return page

    def finding_titles(self, calls: Sequence[ToolCall]) -> list[str]:
        """For each call, the finding that brought it through the filter."""
        if not self.finding:
            return [""] * len(calls)
        title = Subquery(findings_citing_the_call(self.finding).order_by("at").values("title")[:1])
        titles = dict(ToolCall.objects.filter(pk__in=[call.pk for call in calls]).values_list("pk", title))
        return [titles.get(call.pk) or "" for call in calls]

    def _calls(self) -> QuerySet[ToolCall]:
        """Of any project, so that the caller can start from the narrowest index."""
        wanted = {
            "tool": self.tool,
            "family": self.family,
            "shown_outcome": self.outcome,
            "started_at__gte": self.since,
            "started_at__lt": self.before,
        }
        calls = ToolCall.objects.filter(**{lookup: value for lookup, value in wanted.items() if value})
        if self.outcome not in ("", ToolCall.Outcome.OK):
            # SQLite uses a partial index only on its very words.
            calls = calls.exclude(shown_outcome=ToolCall.Outcome.OK)
        return calls.filter(Exists(findings_citing_the_call(self.finding))) if self.finding else calls

    def _agents(self) -> QuerySet[AgentSession]:
        """The session with its subagents."""
        named = Q(name=self.session, project__in=self.projects)
        with suppress(ValueError):
            by_id = AgentSession.objects.filter(uid=UUID(self.session), project__in=self.projects)
            named |= Q(pk__in=by_id) | Q(parent__in=by_id)
        if self.repository:
            named &= Q(parent=None, repository=self.repository) | Q(parent__repository=self.repository)
        return AgentSession.objects.filter(named)

    def _page_by_sessions(self, calls: QuerySet[ToolCall], cursor: str | None, size: int) -> Page[ToolCall]:
        """Look in the latest sessions that have the finding and the repository, and in more if that is too few."""
        sessions = AgentSession.objects.top_level().filter(project__in=self.projects)
        if self.finding:
            sessions = sessions.filter(Exists(findings_of_kind(self.finding).filter(root=OuterRef("pk"))))
        if self.repository:
            sessions = sessions.filter(repository=self.repository)
        if cursor:
            sessions = sessions.filter(started_at__lte=decode(cursor)[0])
        limit = size + 2
        while True:
            ends = dict(newest(sessions, "updated_at", limit, self.projects).values_list("pk", "updated_at"))
            page = newest_first(calls.filter(root__in=ends), "started_at", cursor, size)
            # No call of the sessions that were left out is later than the earliest of these ends.
            if len(ends) < limit or (page.next and page.items[-1].started_at > min(ends.values())):
                return page
            limit *= 4


def whole_summaries(calls: Sequence[ToolCall]) -> list[str]:
    """Each call's gist, with nothing cut off and a command's lines kept. For a poll, the command that it is about."""
    named = [call.polled.call if call.polled else call for call in calls]
    abridged = [
        call for call in named if not call.plan_note and (call.family in _COMMANDS or call.headline[-1:] == "…")
    ]
    whole = {}
    for some in in_batches(abridged, _CALLS_AT_ONCE):  # Their events hold their outputs, which can be large.
        for key, events in logged_events(some).items():
            whole[key] = subject_of(merge_call(events).input)
    texts = (whole.get((call.session_id, call.call_id), call.gist) for call in named)
    return [call.gist_of_poll(text) if call.polled else text for call, text in zip(calls, texts, strict=True)]
