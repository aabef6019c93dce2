"""The filters of the session list and the search page, turned into queries."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, prefetch_related_objects

from sessions.models import AgentSession, ToolCall
from sessions.models.session import SOURCE_NAMES, AgentSessionQuerySet
from sessions.queries.commits import linked_to_commit, worked_on_branch
from sessions.queries.finding_calls import findings_of_kind
from sessions.queries.paging import Page, newest_first
from sessions.search import terms
from sessions.search.backends.base import ID_BITS, LAST_PLACE, Lookup, second_of
from sessions.search.hits import Search
from sessions.search.snippets import Highlighter
from todoboard.audit.documents import SessionState
from todoboard.audit.outcome.model import OutcomeState

_FEW_CALLS = 1000
_SOURCES = {label.lower(): source for source, label in SOURCE_NAMES.items()}


@dataclass(frozen=True, kw_only=True)
class Filters:
    """The values to filter by. An empty value lets everything through."""

    projects: frozenset[int]
    q: str = ""
    kind: str = ""
    tool: str = ""
    file: str = ""
    since: datetime | None = None
    before: datetime | None = None
    # The rest concern a session as a whole.
    uid: UUID | None = None
    name: str = ""
    repository: str = ""
    branch: str = ""
    commit: str = ""
    agent: str = ""
    person: str = ""
    state: Literal[SessionState, ""] = ""
    outcome: Literal[OutcomeState, ""] = ""
    finding: str = ""

    def page(self, order: Literal["started_at", "updated_at"], cursor: str | None, size: int) -> Page[AgentSession]:
        """The top-level sessions that pass every filter but `q`."""
        page = newest_first(self._listed(), order, cursor, size, self.projects)
        prefetch_related_objects(page.items, "project")
        return page

    def search(self) -> Search:
        """Build a search for `q`, in the sessions that changed `file`; or without `q`, for the calls that did."""
        roots = None
        if (tests := self._session_tests()) or self.state:
            roots = set(self._sessions(tests).values_list("pk", flat=True))
        changes = terms.changed_file(self.file)
        if self.q and self.file:
            roots = Search(Lookup(changes, self.projects, roots)).roots()
        wanted = terms.parse(self.q) if self.q else changes
        tags = [terms.tagged(name, value) for name, value in _given(kind=self.kind, tool=self.tool).items()]
        return Search(
            Lookup(
                (*wanted, *tags) if wanted else (),
                self.projects,
                roots,
                first_place=second_of(self.since) << ID_BITS if self.since else 0,
                last_place=(second_of(self.before) << ID_BITS) - 1 if self.before else LAST_PLACE,
            )
        )

    def highlighter(self) -> Highlighter:
        return Highlighter(terms.parse(self.q) if self.q else terms.phrase(self.file))

    def _listed(self) -> AgentSessionQuerySet:
        sessions = self._sessions(self._session_tests())
        if self.file:
            return sessions.filter(pk__in=replace(self, q="").search().roots())
        if self.tool:
            return sessions.filter(self._used_the_tool())
        return sessions.filter(**_given(updated_at__gte=self.since, started_at__lt=self.before))

    def _sessions(self, tests: Q) -> AgentSessionQuerySet:
        sessions = AgentSession.objects.top_level().filter(tests, project__in=self.projects)
        return sessions.in_state(self.state) if self.state else sessions

    def _session_tests(self) -> Q:
        source = _SOURCES.get(self.agent.lower(), self.agent)
        labels = _given(repository=self.repository, source=source, person=self.person)
        tests = Q(**labels, **_given(uid=self.uid, outcome_state=self.outcome))
        if self.name:
            tests &= Q(name=self.name, agent="")  # With the project, this is a unique key.
        if self.branch:
            tests &= worked_on_branch(self.branch)
        if self.commit:
            tests &= linked_to_commit(self.commit)
        if self.finding:
            tests &= Q(Exists(findings_of_kind(self.finding).filter(root=OuterRef("pk"))))
        return tests

    def _used_the_tool(self) -> Q:
        calls = ToolCall.objects.filter(
            tool=self.tool, **_given(started_at__gte=self.since, started_at__lt=self.before)
        )
        # A rare tool is quickest to find by its calls, and a common one by trying each session in turn.
        roots = list(calls.filter(project__in=self.projects).values_list("root", flat=True)[:_FEW_CALLS])
        return Q(pk__in=set(roots)) if len(roots) < _FEW_CALLS else Q(Exists(calls.filter(root=OuterRef("pk"))))


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value}
