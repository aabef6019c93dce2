"""Records retellings: a feed's later report of a finished call that contradicts its first."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import timedelta

import orjson

from sessions.actions import log_entries
from sessions.log_entries.base import entry_of
from sessions.log_entries.erasure import CallRetold
from sessions.models import AgentSession, ApiKey, LogEvent
from sessions.privacy.patterns import Redactor
from sessions.projections import notifications, rebuild
from sessions.queries.calls import records_of_calls
from todoboard.events import feeds
from todoboard.events.payloads import DERIVED_ID, payload_of
from todoboard.events.retelling import differences
from todoboard.events.types import CallEvent, ToolCallEvent, ToolResultEvent

_MAX_ACCOUNTS = 20
_SAME_MOMENT = timedelta(milliseconds=1)


@dataclass(frozen=True, slots=True)
class Resend:
    """An event that came again with another payload, or a result that has no id to tell whether it did."""

    session: AgentSession
    later: ToolCallEvent | ToolResultEvent
    key: ApiKey
    redactor: Redactor | None

    def repeats(self, record: LogEvent) -> bool:
        if self.later.id:
            return record.source_id == self.later.id
        first = record.as_event(self.later.session) if record.source_id.startswith(DERIVED_ID) else None
        return isinstance(first, CallEvent) and first.has_result

    def contradictions_of(self, first: LogEvent) -> list[str]:
        return self.differences_from(first.as_event(self.later.session)) if self._is_same_occurrence(first) else []

    def differences_from(self, other: object) -> list[str]:
        if not isinstance(other, CallEvent):
            return []
        return differences(other, self.later, self.redactor.text if self.redactor else str)

    def _is_same_occurrence(self, first: LogEvent) -> bool:
        later = self.later
        if later.id and later.feed not in feeds.OBSERVED:
            return True
        return later.at is None or first.at == first.received_at or abs(later.at - first.at) < _SAME_MOMENT


def note(resends: Collection[Resend]) -> None:
    """Log each resend that is a retelling. Call it after projecting, as the first report may be in the same batch."""
    for resend, first in _with_first_accounts(resends):
        if parts := resend.contradictions_of(first):
            _keep(resend, first, parts)


def _with_first_accounts(resends: Collection[Resend]) -> Iterator[tuple[Resend, LogEvent]]:
    call_ids, sessions = defaultdict(set), {}
    for resend in resends:
        call_ids[resend.session.pk].add(resend.later.call_id)
        sessions[resend.session.pk] = resend.session
    records = defaultdict(list)
    for record in records_of_calls(call_ids):
        record.session = sessions[record.session_id]
        records[record.session_id, record.agent, record.feed, record.call_id].append(record)
    for resend in resends:
        later = resend.later
        of_call = records[resend.session.pk, later.agent or "", later.feed, later.call_id]
        if first := next(filter(resend.repeats, of_call), None):
            yield resend, first


def _keep(resend: Resend, first: LogEvent, parts: list[str]) -> None:
    later = resend.later
    agents = AgentSession.objects.filter(project=resend.key.project_id, name=later.session, agent=first.agent)
    if resend.session.is_rebuilding:
        agent = _caller_by_the_log(first)
    else:
        agent = agents.filter(calls__call_id=first.call_id, calls__finished_at__isnull=False).first()
    if agent is None:
        return
    told = [entry_of(row.record) for row in first.retellings.select_related("record")]
    accounts = [entry.as_event(first, later.session) for entry in told if isinstance(entry, CallRetold)]
    if len(accounts) < _MAX_ACCOUNTS and all(map(resend.differences_from, accounts)):
        entry = CallRetold(of=first.seq, parts=parts, event_type=later.type, account=orjson.loads(payload_of(later)))
        # One rewritten transcript can change hundreds of calls.
        is_news = not resend.session.log.entries().filter(type=CallRetold.type, agent=first.agent).exists()
        log_entries.record(agent, entry, by=resend.key)
        if is_news and resend.session.is_rebuilding:
            rebuild.leave_changed_history(first.session_id, first.agent)
        elif is_news:
            notifications.queue_changed_history(resend.session, [first.agent])


def _caller_by_the_log(first: LogEvent) -> AgentSession | None:
    """The agent of a call that has finished, while neither may have a row yet."""
    root = first.session
    events = (record.as_event(root.name) for record in root.log.filter(call_id=first.call_id, agent=first.agent))
    if any(isinstance(event, CallEvent) and event.has_result for event in events):
        return AgentSession(parent=root, agent=first.agent)
    return None
