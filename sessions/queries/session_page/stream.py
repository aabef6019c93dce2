"""Loading an agent's messages, calls and subagents in order, a chunk at a time."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar

from django.db.models import QuerySet
from django.urls import reverse
from django.utils.http import urlencode

from sessions.models import AgentSession, Answer, FileChange, Message, ToolCall
from sessions.queries.answers import add_answers, add_subjects
from sessions.queries.audit import calls_of
from sessions.queries.claims import LinkedClaim, claims_in
from sessions.queries.polls import name_polled_commands
from sessions.queries.session_page.family import Family
from sessions.queries.session_page.positions import END, START, Position, Span
from todoboard.events.refusals import words_with_refusal
from todoboard.events.types import CallEvent, MarkerEvent, MessageEvent

ITEMS = 100
PROBLEMS = (ToolCall.Outcome.FAILED, ToolCall.Outcome.REFUSED, ToolCall.Outcome.UNREADABLE)

# In characters and lines.
_PREVIEWS = {"user": (1_200, 14), "refusal": (1_200, 14), "assistant": (2_500, 24)}
_SHORT_PREVIEW = (300, 4)


@dataclass
class MessageItem:
    """A message or marker in the conversation."""

    template: ClassVar[str] = "session/message.html"

    message: Message
    text: str = ""
    is_withheld: bool = False
    is_erased: bool = False
    claims: Sequence[LinkedClaim] = ()

    @property
    def position(self) -> Position:
        return Position(self.message.at, self.message.seq)

    @property
    def speaker(self) -> str:
        if self.message.is_marker or not self.message.is_landmark:
            return self.message.get_kind_display()
        agent = self.message.session
        if self.message.kind == Message.Kind.REFUSAL:
            return f"{agent.root.person or 'The person'} refused a call"
        return "Task" if agent.parent_id else agent.person or "Prompt"

    @property
    def preview(self) -> str:
        """The first lines of the text. Shorter for generated text, such as a compaction summary."""
        chars, lines = _PREVIEWS.get(self.message.kind, _SHORT_PREVIEW)
        if len(self.text) <= chars * 1.5 and self.text.count("\n") <= lines * 1.5:
            return self.text
        head = "\n".join(self.text[:chars].split("\n")[:lines])
        return head[: max(head.rfind("\n"), len(head) * 2 // 3)].rstrip() + " …"

    @property
    def is_long(self) -> bool:
        return self.preview is not self.text


@dataclass
class CallItem:
    """A tool call in the conversation."""

    template: ClassVar[str] = "session/called.html"

    row: ToolCall
    added: int = 0
    removed: int = 0
    subagents: Sequence[AgentSession] = ()

    @property
    def position(self) -> Position:
        return Position(self.row.started_at, self.row.seq)


@dataclass
class SubagentItem:
    """A subagent that no known call started."""

    template: ClassVar[str] = "session/started.html"

    agent: AgentSession

    @property
    def position(self) -> Position:
        return Position(self.agent.started_at, 0)


@dataclass
class AnswerItem:
    """A person's answer or message from the board."""

    template: ClassVar[str] = "answers/item.html"

    answer: Answer

    @property
    def position(self) -> Position:
        return Position(self.answer.at, self.answer.seq)


Item = MessageItem | CallItem | SubagentItem | AnswerItem


@dataclass(frozen=True)
class Stream:
    """A selection of conversation items. Its URL serves the first chunk, or with `backwards` the last."""

    session: AgentSession
    span: Span = field(default_factory=Span)
    only: str = ""
    """`calls` or `failed`, which leave out messages and take in subagents' calls."""
    backwards: bool = False

    def get_absolute_url(self) -> str:
        after, until = self.span
        query = {"after": after != START and str(after), "until": until != END and str(until)}
        query |= {"only": self.only, "backwards": self.backwards and "1"}
        given = {name: value for name, value in query.items() if value}
        return f"{reverse('stream', args=[self.session.uid])}?{urlencode(given)}"

    def calls(self) -> QuerySet[ToolCall]:
        calls = calls_of(self.session) if self.only else self.session.calls.all()
        if self.only == "failed":
            calls = calls.filter(shown_outcome__in=PROBLEMS)
        return calls.filter(self.span.condition("started_at"))

    def messages(self) -> QuerySet[Message]:
        return Message.objects.none() if self.only else self.session.messages.filter(self.span.condition("at"))

    def answers(self) -> QuerySet[Answer]:
        answers = self.session.answers.with_progress().filter(self.span.condition("at"))
        return answers.none() if self.only else answers

    def start_for(self, position: Position, lead: int) -> Position:
        """Where to read from, so that `lead` items come before the one at a position."""
        before = replace(self, span=Span(self.span.after, min(position, self.span.until)))
        calls = before.calls().order_by("-started_at", "-seq").values_list("started_at", "seq")
        messages = before.messages().order_by("-at", "-seq").values_list("at", "seq")
        found = sorted([*calls[: lead + 2], *messages[: lead + 2]], reverse=True)
        return Position(*found[lead + 1]) if len(found) > lead + 1 else self.span.after


@dataclass(frozen=True)
class Chunk:
    """One page of a stream, with the streams before and after it."""

    items: list[Item]
    start: Position
    earlier: Stream | None
    later: Stream | None


def read(stream: Stream, family: Family, start: Position | None = None) -> Chunk:
    """Load one chunk of a stream. Items up to `start` are skipped, and offered as `earlier`."""
    after, until = stream.span
    if not (start and after < start <= until and _has_items(replace(stream, span=Span(after, start)), family)):
        start = after
    items = _first_items(replace(stream, span=Span(start, until)), family)
    has_more, items = len(items) > ITEMS, sorted(items[:ITEMS], key=lambda item: item.position)
    if has_more and stream.backwards:
        start = items[0].position.just_before
    add_texts(stream.session, [item for item in items if isinstance(item, MessageItem)])
    _describe_calls([item for item in items if isinstance(item, CallItem)], family, nest=not stream.only)
    add_subjects([item.answer for item in items if isinstance(item, AnswerItem)])
    if stream.only:  # Otherwise the answers stand among the calls.
        add_answers([item.row for item in items if isinstance(item, CallItem)])
    return Chunk(
        without_repeats(items),
        start,
        replace(stream, span=Span(after, start), backwards=True) if start != after else None,
        replace(stream, span=Span(items[-1].position, until)) if has_more and not stream.backwards else None,
    )


def add_texts(session: AgentSession, items: Sequence[MessageItem]) -> None:
    """Fill in the messages' texts from the log, and their claims."""
    claims = claims_in(session, [item.message for item in items])
    records = {record.seq: record for record in session.root.log.filter(seq__in=[i.message.seq for i in items])}
    for item in items:
        record = records[item.message.seq]
        event = record.as_event(session.name)
        item.message.session = session
        item.text = (event.text or "") if isinstance(event, MessageEvent | MarkerEvent) else ""
        if isinstance(event, CallEvent):
            item.text = words_with_refusal(event)
        item.is_withheld = isinstance(event, MessageEvent) and event.withheld
        item.is_erased = record.is_erased and not item.text
        item.claims = claims.get(item.message.seq, ())


def without_repeats(items: Iterable[Item]) -> list[Item]:
    kept: list[Item] = []
    for item in items:
        if not (kept and is_repeat(item, kept[-1])):
            kept.append(item)
    return kept


def is_repeat(item: object, previous: object) -> bool:
    """Whether a marker repeats the previous one. Hooks and transcripts both report a resume, with no shared id."""
    if not (isinstance(item, MessageItem) and isinstance(previous, MessageItem) and item.message.is_marker):
        return False
    return item.message.kind == previous.message.kind and item.text in ("", previous.text)


def _first_items(stream: Stream, family: Family) -> list[Item]:
    sign = "-" if stream.backwards else ""
    items: list[Item] = [
        *map(CallItem, stream.calls().order_by(f"{sign}started_at", f"{sign}seq")[: ITEMS + 1]),
        *map(MessageItem, stream.messages().order_by(f"{sign}at", f"{sign}seq")[: ITEMS + 1]),
        *map(AnswerItem, stream.answers().order_by(f"{sign}at", f"{sign}seq")[: ITEMS + 1]),
        *_unclaimed_subagents(stream, family),
    ]
    return sorted(items, key=lambda item: item.position, reverse=stream.backwards)


def _has_items(stream: Stream, family: Family) -> bool:
    stored = (stream.calls(), stream.messages(), stream.answers())
    return any(rows.exists() for rows in stored) or bool(_unclaimed_subagents(stream, family))


def _unclaimed_subagents(stream: Stream, family: Family) -> list[SubagentItem]:
    if stream.only or stream.session.parent_id is not None:
        return []
    return [item for item in map(SubagentItem, family.unclaimed) if stream.span.holds(item.position)]


def _describe_calls(items: Sequence[CallItem], family: Family, *, nest: bool) -> None:
    by_pk = {item.row.pk: item for item in items}
    for item in items:
        row = item.row
        row.session = family.member(row.session_id)
        item.subagents = family.started_by(row) if nest else ()
    name_polled_commands(item.row for item in items)
    for change in FileChange.objects.filter(call__in=[pk for pk, item in by_pk.items() if item.row.facts.files]):
        by_pk[change.call_id].added += change.added or 0
        by_pk[change.call_id].removed += change.removed or 0
