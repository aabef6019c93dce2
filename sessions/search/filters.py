"""The filters of the session list and the search page, turned into queries."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, Literal
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, prefetch_related_objects
from django.db.models.lookups import Exact

from sessions.models import AgentSession, ToolCall
from sessions.models.session import SOURCE_NAMES, AgentSessionQuerySet
from sessions.queries.commits import linked_to_commit, worked_on_branch
from sessions.queries.finding_calls import findings_of_kind
from sessions.queries.overview.ledger import totals_of
from sessions.queries.overview.selection import (
    Period,
    Selection,
    activity_in,
    label_meant_by,
    named_failures,
    person_or_key,
    reports_tokens,
    used_model,
)
from sessions.queries.overview.waiting import waits_of
from sessions.queries.paging import Page, newest_first
from sessions.search import terms
from sessions.search.backends.base import ID_BITS, LAST_PLACE, Lookup, second_of
from sessions.search.hits import Search
from sessions.search.snippets import Highlighter
from todoboard.audit.outcome.model import OutcomeState
from todoboard.events.types import SessionState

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
    model: str = ""
    failure: str = ""
    permission: str = ""
    price: Literal["unknown", "no_tokens", ""] = ""

    @property
    def period(self) -> Period:
        return Period(self.since, self.before)

    @cached_property
    def selection(self) -> Selection:
        """The sessions that pass every filter but `q`, and the part of them that the filters name."""
        return Selection(self._listed(), self.period, self.model, self.permission)

    def page(self, order: Literal["started_at", "updated_at"], cursor: str | None, size: int) -> Page[AgentSession]:
        """The top-level sessions that pass every filter but `q`."""
        # The indexes that are in order of time need both conditions.
        sessions = self.selection.sessions.top_level().filter(project__in=self.projects)
        page = newest_first(sessions, order, cursor, size, self.projects)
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
        # Activity is in these projects and of top-level sessions. Saying so again would make SQLite walk them all.
        active = Q(pk__in=activity_in(self.period, self.projects).values("session")) if self.period else None
        sessions = self._sessions(self._session_tests(), among=active)
        if self.file:
            return sessions.filter(pk__in=replace(self, q="").search().roots())
        return sessions.filter(self._used_the_tool()) if self.tool else sessions

    def _sessions(self, tests: Q, among: Q | None = None) -> AgentSessionQuerySet:
        sessions = AgentSession.objects.filter(tests, among or Q(parent=None, project__in=self.projects))
        return sessions.in_state(self.state) if self.state else sessions

    def _session_tests(self) -> Q:
        source = _SOURCES.get(self.agent.lower(), self.agent)
        labels = _given(repository=self.repository, source=source)
        tests = Q(**{name: label_meant_by(value) for name, value in labels.items()})
        tests &= Q(**_given(uid=self.uid, outcome_state=self.outcome))
        if self.person:
            tests &= Q(Exact(person_or_key(), label_meant_by(self.person)))
        if self.name:
            tests &= Q(name=self.name, agent="")  # With the project, this is a unique key.
        if self.branch:
            tests &= worked_on_branch(self.branch)
        if self.commit:
            tests &= linked_to_commit(self.commit)
        if self.finding:
            # A search's days are those of its matches, which need not be those of the finding.
            on_these_days = Q() if self.q else self.period.holds("at")
            tests &= Q(Exists(findings_of_kind(self.finding).filter(on_these_days, root=OuterRef("pk"))))
        return tests & self._overview_tests()

    def _overview_tests(self) -> Q:
        """The tests behind the overview's links."""
        tests = Q()
        if self.model:
            tests &= used_model(label_meant_by(self.model), self.period)
        if self.failure:
            tests &= Q(Exists(named_failures(self.period).filter(root=OuterRef("pk"), failure=self.failure)))
        if self.permission:
            waits = waits_of(replace(self, permission="", price="").selection.ids, self.period)
            tests &= Q(pk__in={wait.root for wait in waits if wait.permission == self.permission})
        if self.price == "no_tokens":
            tests &= Q(~reports_tokens())
        elif self.price == "unknown":
            tests &= Q(pk__in=totals_of(replace(self, price="").selection, UTC).unpriced_ids)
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
