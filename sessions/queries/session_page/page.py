"""Everything on one session page. Each piece is read when the template first asks for it."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import ClassVar

from django.core.paginator import Page, Paginator
from django.db.models import Q

from sessions.models import AgentSession, Finding, Message, TodoSnapshot
from sessions.queries.checklist import Checklist
from sessions.queries.collisions import Collision, collisions_with
from sessions.queries.needs import Need, Trouble, needs_of, shown_state, stuck_findings_of
from sessions.queries.session_page import files
from sessions.queries.session_page.family import Family
from sessions.queries.session_page.findings import SHOWN, FindingWithEvidence, findings_and_notices
from sessions.queries.session_page.outline import Entry, Part, Window, outline_of
from sessions.queries.session_page.places import Place
from sessions.queries.session_page.positions import END, START, Position
from sessions.queries.session_page.resuming import resume_command
from sessions.queries.session_page.steps import StepWork, load_steps
from sessions.queries.session_page.stream import ITEMS, Chunk, MessageItem, Stream, read
from sessions.queries.session_page.timeline import Timeline, timeline_of
from sessions.queries.spending import spending_of
from todoboard.audit.changes.files import ChangedFile
from todoboard.events.limits import MAX_TODOS
from todoboard.events.types import SessionState
from todoboard.pricing.spending import Spending

_ITEMS_AHEAD_OF_FOCUS = 15
_FEW_CALLS = 15
_REVISIONS = 25
_FILES = 100
_SUBAGENTS = 100
_NEARBY_STEPS = 30


@dataclass
class SessionPage:
    family: Family
    tab: str = ""
    place: Place | None = None
    start: Position | None = None
    """Where the window begins, if the reader has chosen or the page is already open."""
    number: int = 1
    """Which page of files, revisions or subagents."""
    only_failed: bool = False
    with_bodies: bool = True
    """False for a page that is already open, and fetches the bodies that it has in view."""

    beginning: ClassVar[Position] = START

    @property
    def session(self) -> AgentSession:
        return self.family.session

    @cached_property
    def waits(self) -> list[Need]:
        """Why the agent or its subagents need a person, as the board words it, the oldest first."""
        return needs_of(self.session, self.family.below, self._stuck_findings)

    @cached_property
    def collisions(self) -> list[Collision]:
        return collisions_with(self.session)

    @property
    def state(self) -> SessionState | Trouble:
        return shown_state(self.session, self._stuck_findings)

    @cached_property
    def _stuck_findings(self) -> list[Finding]:
        return stuck_findings_of([self.session])[self.session.pk]

    @cached_property
    def window(self) -> Window:
        if self.start:
            return Window.starting(self.session, self.start)
        return Window.around(self.session, self.place.position if self.place else None)

    @cached_property
    def earlier(self) -> Position | None:
        return self.window.earlier(self.session)

    @cached_property
    def steps(self) -> dict[str, StepWork]:
        """Those of the plan that is shown, and those that may have a part in the window."""
        session, (after, until) = self.session, self.window.span
        if not session.plan.revision:
            return {}
        listed = [row.step.id for row in Checklist.of((self.snapshot or session).plan).rows]
        listed += [step.id for step in session.plan.steps if step.departure == "cleared" and not step.finished_at]
        by_time = session.steps.order_by("settled_at")
        within = by_time.filter(settled_at__gt=after.at, settled_at__lte=until.at)[:MAX_TODOS]
        next_up = by_time.filter(settled_at__gt=until.at)[:_NEARBY_STEPS]
        unsettled = session.steps.filter(settled_at=None).order_by("-number")[:_NEARBY_STEPS]
        return load_steps(session, Q(step_id__in=listed) | Q(pk__in=within) | Q(pk__in=next_up) | Q(pk__in=unsettled))

    @property
    def snapshot(self) -> TodoSnapshot | None:
        return self.place.snapshot if self.place else None

    @property
    def revision(self) -> int:
        return self.snapshot.revision if self.snapshot else self.session.plan.revision

    @property
    def is_past(self) -> bool:
        return self.revision < self.session.plan.revision

    @cached_property
    def checklist(self) -> Checklist:
        # Verdicts were reached later, so an earlier revision goes without.
        if self.snapshot and self.is_past:
            return Checklist.of(self.snapshot.plan)
        return Checklist.of(self.session.plan, self.steps)

    @cached_property
    def earlier_steps(self) -> list[StepWork]:
        """The steps in this window that the agent has since taken off its list."""
        listed = {row.step.id for row in self.checklist.rows}
        left = [work for work in self.steps.values() if work.step.departure and work.step.id not in listed]
        # A step that was merged or replaced is quoted under the one that stands for it.
        shown = [work for work in left if work.spans or work.step.departure in ("cleared", "dropped")]
        return [] if self.is_past else shown

    @property
    def unfinished_earlier_steps(self) -> int:
        return sum(work.row.look in ("removed", "dropped") for work in self.earlier_steps)

    @cached_property
    def outline(self) -> list[Entry]:
        return outline_of(self.session, self.window.span, self.steps.values())

    @cached_property
    def conversation(self) -> list[Entry]:
        """The outline, opened at the place that was asked for, or else where the agent is at work."""
        parts = [entry for entry in self.outline if isinstance(entry, Part)]
        for part in parts:
            is_disputed = any(work.row.look == "disputed" for work in part.steps)
            part.is_open = part.is_slight or self.call_count <= _FEW_CALLS or (is_disputed and not self.place)
        if self.place:
            for part in parts:
                if part.span.holds(self.place.position):
                    self._open(part, self.place.position, _ITEMS_AHEAD_OF_FOCUS)
        elif parts and self.window.later is None and self.session.current_state() in ("working", "waiting"):
            self._open(parts[-1], END, ITEMS // 3)
        elif len(parts) == 1:
            self._open(parts[0], parts[0].span.after, 0)
        return self.outline

    @property
    def focus(self) -> Position | None:
        """The message or call to point out. For a step with work, that is its whole part instead."""
        return None if self.place is None or self.focused_part else self.place.position

    @cached_property
    def focused_part(self) -> Part | None:
        if self.place is None or not self.place.step_id or self.place.call:
            return None
        parts = (entry for entry in self.outline if isinstance(entry, Part))
        return next((part for part in parts if part.span.holds(self.place.position)), None)

    @cached_property
    def marked_steps(self) -> set[str]:
        """The step that was asked for, or those that the revision changed."""
        if self.snapshot:
            return {change.step_id for change in self.snapshot.changes}
        return {self.place.step_id} if self.place else set()

    @cached_property
    def timeline(self) -> Timeline | None:
        after, until = self.window.span
        shown = [
            work
            for work in self.steps.values()
            if after.at < (work.record.settled_at or END.at) and work.step.planned_at <= until.at
        ]
        entries = [entry for entry in self.outline if not isinstance(entry, Part) or entry.counts.calls]
        waits = [
            (first.position.at, second.position.at)
            for first, second in pairwise(entries)
            if isinstance(first, MessageItem)
            and isinstance(second, MessageItem)
            and second.message.kind == Message.Kind.USER
        ]
        return timeline_of(shown, waits, self.session.updated_at)

    @cached_property
    def _findings_and_notices(self) -> list[FindingWithEvidence]:
        return findings_and_notices(self.family, [work.step for work in self.steps.values()])

    @property
    def findings(self) -> list[FindingWithEvidence]:
        return [each for each in self._findings_and_notices if not each.is_quiet]

    @property
    def notices(self) -> list[FindingWithEvidence]:
        return [each for each in self._findings_and_notices if each.is_quiet]

    @cached_property
    def finding_count(self) -> int:
        return (self.session.findings if self.session.parent_id else self.session.all_findings).raised().count()

    @cached_property
    def has_more_findings(self) -> bool:
        return len(self.findings) == SHOWN

    @cached_property
    def calls(self) -> Stream:
        return Stream(self.session, only="failed" if self.only_failed else "calls")

    @cached_property
    def first_calls(self) -> Chunk | None:
        return read(self.calls, self.family) if self.with_bodies else None

    @property
    def call_count(self) -> int:
        return sum(agent.call_count for agent in (self.session, *self.family.below))

    @cached_property
    def file_count(self) -> int:
        return files.file_count(self.session)

    @cached_property
    def files(self) -> Page[ChangedFile]:
        return Paginator(files.files_of(self.session), _FILES).get_page(self.number)

    @cached_property
    def subagents(self) -> Page[AgentSession]:
        return Paginator(self.family.below, _SUBAGENTS).get_page(self.number)

    @cached_property
    def history(self) -> Page[int]:
        """Revision numbers, oldest first, so that a new revision moves none to another page."""
        number = (self.snapshot.revision - 1) // _REVISIONS + 1 if self.snapshot else self.number
        return Paginator(range(1, self.session.plan.revision + 1), _REVISIONS).get_page(number)

    @cached_property
    def revisions(self) -> list[TodoSnapshot]:
        snapshots = self.session.snapshots.filter(revision__in=list(self.history)).defer("plan_data")
        found = list(snapshots.select_related("call").order_by("revision"))
        for snapshot in found:
            snapshot.call.session = self.family.member(snapshot.call.session_id)
        return found

    @cached_property
    def spending(self) -> Spending:
        return spending_of([self.session, *self.family.below])

    @cached_property
    def resume_command(self) -> str:
        return resume_command(self.session)

    @property
    def fork_name(self) -> str:
        return self.session.summary.label("forked_from")

    @cached_property
    def forked_from(self) -> AgentSession | None:
        sessions = AgentSession.objects.filter(project=self.session.project_id, agent="")
        return sessions.filter(name=self.fork_name).first() if self.fork_name else None

    @property
    def origin_url(self) -> str:
        """For a subagent, where it was started."""
        root = self.family.root
        if self.session in self.family.unclaimed:
            return root.get_absolute_url()
        return root.url_at(call=self.session.summary.label("parent_call_id"))

    def _open(self, part: Part, position: Position, lead: int) -> None:
        part.is_open = True
        if self.with_bodies:
            part.chunk = read(part.stream, self.family, part.stream.start_for(position, lead))
