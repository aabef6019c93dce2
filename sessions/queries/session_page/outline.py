"""The outline of a conversation: prompts, final replies and markers, with the work between grouped by step."""

from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import pairwise
from typing import ClassVar

from django.db.models import OuterRef, QuerySet, Subquery

from sessions.models import AgentSession, Message, PlanStep
from sessions.models.answers import Action
from sessions.queries.outcome import pauses_of
from sessions.queries.session_page.counts import PLANNING, Counts, count_files, count_in
from sessions.queries.session_page.positions import END, START, Position, Span
from sessions.queries.session_page.steps import StepWork
from sessions.queries.session_page.stream import AnswerItem, Chunk, MessageItem, Stream, add_texts, is_repeat
from todoboard.audit.outcome.working_time import Pause, worked_between

LANDMARKS = 40
"""How many prompts, markers and finished steps a page opens with. It takes half as many again as they arrive."""


@dataclass
class Part:
    """A collapsible section of the outline: the work in one span, with the steps that it belongs to."""

    template: ClassVar[str] = "session/part.html"

    stream: Stream
    steps: Sequence[StepWork]
    counts: Counts
    files: int = 0
    is_continued: bool = False
    is_before_plan: bool = False
    is_open: bool = False
    chunk: Chunk | None = None
    pauses: Sequence[Pause] = ()

    @property
    def span(self) -> Span:
        return self.stream.span

    @property
    def is_slight(self) -> bool:
        """Whether it holds only messages and todo calls, and so needs no heading."""
        return not self.steps and not self.counts.calls

    @property
    def label(self) -> str:
        """The heading for work that belongs to no step."""
        if self.is_before_plan:
            return "Before the plan"
        return "Outside any step" if self.stream.session.plan.revision else "Work"

    @property
    def duration(self) -> timedelta | None:
        if self.steps and self.steps[0].calls == self.counts.calls:
            return self.steps[0].duration
        first, last = self.counts.first_call_at, self.counts.last_call_at
        return worked_between(first, last, self.pauses) if first and last else None


Entry = MessageItem | AnswerItem | Part


@dataclass(frozen=True)
class Window:
    """The stretch of a long session that one page shows."""

    span: Span = field(default_factory=Span)

    @classmethod
    def around(cls, session: AgentSession, focus: Position | None) -> "Window":
        before = _landmarks_before(session, focus or END, LANDMARKS if focus is None else LANDMARKS // 2)
        return cls.starting(session, before)

    @classmethod
    def starting(cls, session: AgentSession, after: Position) -> "Window":
        limit = LANDMARKS * 3 // 2
        said = _landmarks(session).filter(Span(after).condition("at")).order_by("at", "seq")
        settled = _settlings(session).filter(settled_at__gt=after.at).order_by("settled_at")
        found = _positions(said.values_list("at", "seq")[: limit + 1], settled[: limit + 1])
        return cls(Span(after, found[limit - 1] if len(found) > limit else END))

    def earlier(self, session: AgentSession) -> Position | None:
        return None if self.span.after == START else _landmarks_before(session, self.span.after, LANDMARKS)

    @property
    def later(self) -> Position | None:
        return None if self.span.until == END else self.span.until


def outline_of(session: AgentSession, window: Span, steps: Collection[StepWork]) -> list[Entry]:
    """Build the outline of one window of a session."""
    unfolded: list[MessageItem | AnswerItem] = [*_always_shown(session, window), *_instructions(session, window)]
    said = {item.position: item for item in unfolded}
    owned = [(span, work) for work in steps for span in work.spans]
    planned = next((Position(work.step.planned_at) for work in steps if work.step.planned_in == 1), START)
    fixed = {planned, *said, *(position.just_before for position in said)}
    edges = fixed | {edge for span, _ in owned for edge in span}
    cuts = [window.after, *sorted(edge for edge in edges if window.after < edge < window.until), window.until]
    stretches = _joined(cuts, _owners(cuts, owned), fixed)
    work = [(span, owners) for span, owners in stretches if span.until not in said]
    parts = {
        span: Part(Stream(session, span), _worth_naming(owners, counts), counts, is_before_plan=span.until <= planned)
        for (span, owners), counts in zip(work, count_in(session, [span for span, _ in work]), strict=True)
    }
    entries = _tidied([parts.get(span) or said[span.until] for span, _ in stretches])
    shown = {number: part for number, part in enumerate(entries) if isinstance(part, Part)}
    for number, files in count_files(session, [(number, part.span) for number, part in shown.items()]).items():
        shown[number].files = files
    pauses = pauses_of(session, window.after.at, window.until.at)
    for part in shown.values():
        part.pauses = pauses
    return entries


def _worth_naming(steps: list[StepWork], counts: Counts) -> list[StepWork]:
    """The steps to name in a heading. A part with no calls omits steps that have calls elsewhere."""
    return steps if counts.calls else [work for work in steps if not work.calls]


def _landmarks(session: AgentSession) -> QuerySet[Message]:
    return session.messages.filter(is_landmark=True)


def _settlings(session: AgentSession) -> QuerySet[PlanStep, datetime | None]:
    """When steps were ticked or dropped. One call may settle many."""
    return session.steps.values_list("settled_at", flat=True).distinct()


def _landmarks_before(session: AgentSession, position: Position, count: int) -> Position:
    said = _landmarks(session).filter(Span(until=position).condition("at")).order_by("-at", "-seq")
    settled = _settlings(session).filter(settled_at__lt=position.at).order_by("-settled_at")
    found = _positions(said.values_list("at", "seq")[: count + 1], settled[: count + 1])
    return found[-count - 1] if len(found) > count else START


def _positions(said: Iterable[tuple[datetime, int]], settled: Iterable[datetime | None]) -> list[Position]:
    """A page may begin just ahead of a prompt, or just after a step."""
    before_said = (Position(*each).just_before for each in said)
    return sorted([*before_said, *(Position(at) for at in settled if at)])


def _always_shown(session: AgentSession, window: Span) -> list[MessageItem]:
    replies = session.messages.filter(kind=Message.Kind.ASSISTANT).order_by("-at", "-seq")
    work = (
        session.calls.exclude(facts_json=PLANNING).order_by("-started_at", "-seq").values_list("started_at", flat=True)
    )
    landmarks = list(
        _landmarks(session)
        .filter(window.condition("at"))
        .annotate(
            reply=Subquery(replies.filter(at__lt=OuterRef("at")).values("pk")[:1]),
            last_work=Subquery(work.filter(started_at__lt=OuterRef("at"))[:1]),
        )
    )
    # The reply that closes a turn is the last before a prompt, with no work after it.
    closing = {message.reply: message.last_work for message in landmarks if not message.is_marker}
    if window.until == END and session.current_state() != "working":
        closing[replies.values_list("pk", flat=True).first()] = work.first()
    messages = session.messages.filter(window.condition("at"), pk__in=[pk for pk in closing if pk])
    closers = [reply for reply in messages if (closing[reply.pk] or reply.at) <= reply.at]
    items = [MessageItem(message) for message in (*landmarks, *closers)]
    add_texts(session, items)
    return items


def _instructions(session: AgentSession, window: Span) -> list[AnswerItem]:
    """Messages and stops from the board steer the work as prompts do. Any past the limit stay in their parts."""
    answers = Stream(session, window).answers().filter(action__in=(Action.MESSAGE, Action.STOP))
    return [AnswerItem(answer) for answer in answers.order_by("-at", "-seq")[:LANDMARKS]]


def _owners(cuts: Sequence[Position], owned: Sequence[tuple[Span, StepWork]]) -> list[list[StepWork]]:
    """For each stretch between two cuts, the steps that were begun last among those active in it."""
    owners: list[list[StepWork]] = [[] for _ in cuts[1:]]
    began = [START] * len(owners)
    for span, work in sorted(owned, key=lambda pair: pair[0].after):
        for index in range(bisect_left(cuts, span.after), min(bisect_left(cuts, span.until), len(owners))):
            owners[index] = [*owners[index], work] if began[index] == span.after else [work]
            began[index] = span.after
    return owners


def _joined(
    cuts: Sequence[Position], owners: Sequence[list[StepWork]], fixed: Collection[Position]
) -> list[tuple[Span, list[StepWork]]]:
    """Join neighbouring stretches that have the same steps, except across the `fixed` cuts."""
    stretches: list[tuple[Span, list[StepWork]]] = []
    for (after, until), steps in zip(pairwise(cuts), owners, strict=True):
        if stretches and stretches[-1][1] == steps and after not in fixed:
            after = stretches.pop()[0].after
        stretches.append((Span(after, until), steps))
    return stretches


def _tidied(entries: Sequence[Entry]) -> list[Entry]:
    kept: list[Entry] = []
    seen: set[StepWork] = set()
    for entry in _not_empty(entries):
        previous = kept[-1] if kept else None
        if isinstance(entry, Part) and isinstance(previous, Part) and _belong_together(previous, entry):
            kept[-1] = _merged(previous, entry)
        elif not is_repeat(entry, previous):
            kept.append(entry)
    for part in (entry for entry in kept if isinstance(entry, Part)):
        part.is_continued = bool(part.steps) and seen.issuperset(part.steps)
        seen.update(part.steps)
    return kept


def _not_empty(entries: Sequence[Entry]) -> Iterator[Entry]:
    for entry in entries:
        if not isinstance(entry, Part) or entry.counts.calls or entry.counts.todo_calls or entry.counts.messages:
            yield entry


def _belong_together(first: Part, second: Part) -> bool:
    is_same_work = first.steps == second.steps and first.is_before_plan == second.is_before_plan
    return first.is_slight or second.is_slight or is_same_work


def _merged(first: Part, second: Part) -> Part:
    one, other = first.counts, second.counts
    counts = Counts(
        one.calls + other.calls,
        one.todo_calls + other.todo_calls,
        one.failed + other.failed,
        one.messages + other.messages,
        one.first_call_at or other.first_call_at,
        other.last_call_at or one.last_call_at,
        one.refused + other.refused,
    )
    span = Span(first.span.after, second.span.until)
    heading = second if first.is_slight else first
    return Part(Stream(first.stream.session, span), heading.steps, counts, is_before_plan=heading.is_before_plan)
