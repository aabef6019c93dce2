"""An agent's timeline in memory, and the rules on its single calls and replies."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from todoboard.audit.findings import Finding
from todoboard.audit.judging import judge_call, judge_reply
from todoboard.audit.replies.claims import Reply
from todoboard.audit.replies.statements import statements_in
from todoboard.audit.replies.verdicts import reply_of
from todoboard.audit.timeline import MAX_MESSAGES, CallRecord, Weakening
from todoboard.events.timing import time_of
from todoboard.events.types import MarkerEvent, MessageEvent

MessageOrMarker = MessageEvent | MarkerEvent


@dataclass
class MemoryTimeline:
    records: Sequence[CallRecord]
    """Oldest first."""
    messages: Sequence[MessageOrMarker] = ()
    """Oldest first."""
    reports_calls: bool = True
    is_forked: bool = False
    weakenings: list[Weakening] = field(default_factory=list)

    def calls_until(self, moment: datetime) -> Iterator[CallRecord]:
        end = bisect_right(self.records, moment, key=lambda record: record.at)
        return (self.records[place] for place in reversed(range(end)))

    def calls_from(self, moment: datetime, limit: int) -> Sequence[CallRecord]:
        start = bisect_left(self.records, moment, key=lambda record: record.at)
        return self.records[start : start + limit]

    def prompts_between(self, start: datetime, end: datetime) -> list[str]:
        return self._texts("user", start, end)

    def replies_between(self, start: datetime, end: datetime) -> list[str]:
        return self._texts("assistant", start, end)

    def notes_between(self, start: datetime, end: datetime) -> list[str]:
        return self._texts("system", start, end)

    def _texts(self, role: str, start: datetime, end: datetime) -> list[str]:
        first, last = (bisect_right(self.messages, moment, key=time_of) for moment in (start, end))
        return [message.text or "" for message in self.messages[first:last] if _role(message) == role][-MAX_MESSAGES:]


def judge_calls_and_replies(timeline: MemoryTimeline, *, is_main: bool) -> tuple[list[Finding], list[Reply]]:
    """Also gives the timeline its weakenings. Only the main agent speaks to the person, and has these findings."""
    judged = [(record.at, judge_call(record, timeline)) for record in timeline.records]
    timeline.weakenings = [weakening for _, judgement in judged for weakening in judgement.weakenings]
    if not is_main:
        return [], []
    replies = [
        reply_of(statements, time_of(message), timeline)
        for message in timeline.messages
        if _role(message) == "assistant" and (statements := statements_in(message.text or ""))
    ]
    of_calls = [(at, finding) for at, judgement in judged for finding in judgement.findings]
    of_replies = [(reply.at, finding) for reply in replies for finding in judge_reply(reply)]
    return _in_order([*of_calls, *of_replies]), replies


def _in_order(found: Iterable[tuple[datetime, Finding]]) -> list[Finding]:
    by_place = {(at, finding.id): finding for at, finding in found}
    return [by_place[place] for place in sorted(by_place)]


def _role(message: MessageOrMarker) -> str:
    return message.role if isinstance(message, MessageEvent) else "system"
