"""An agent's timeline in the database, as the audit's rules read it."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime

import orjson

from sessions.models import AgentSession, AuditState, Message
from sessions.queries.audit import calls_of, records_of
from todoboard.audit.evidence import WINDOW
from todoboard.audit.timeline import MAX_MESSAGES, CallRecord, Weakening

_FIRST_PAGE = 50

TimeSpan = tuple[datetime, datetime]
"""Both ends are included."""


class StoredTimeline:
    """Keeps the calls that it has read, so things that are judged latest first share their queries."""

    def __init__(self, session: AgentSession, state: AuditState) -> None:
        self.session = session
        self._state = state
        self._until: datetime | None = None
        self._read: list[CallRecord] = []
        """The calls up to `_until`, newest first."""
        self._has_more = True

    @property
    def reports_calls(self) -> bool:
        return self._state.reports_calls

    @property
    def is_forked(self) -> bool:
        return bool(self.session.summary.label("forked_from"))

    @property
    def weakenings(self) -> Sequence[Weakening]:
        return self._state.weakenings

    def calls_until(self, moment: datetime) -> Iterator[CallRecord]:
        if not (self._until and self._read and self._read[-1].at <= moment <= self._until):
            self._until, self._read, self._has_more = moment, [], True
        position = bisect_left(self._read, True, key=lambda record: record.at <= moment)
        while position < len(self._read) or self._read_more():
            yield self._read[position]
            position += 1

    def calls_from(self, moment: datetime, limit: int) -> list[CallRecord]:
        calls = calls_of(self.session).filter(started_at__gte=moment)
        return records_of(calls.order_by("started_at", "seq")[:limit], self.session)

    def calls_within(self, start: datetime, end: datetime) -> list[CallRecord]:
        """Latest first, both ends included."""
        calls = calls_of(self.session).filter(started_at__range=(start, end))
        return records_of(calls.order_by("-started_at", "-seq"), self.session)

    def spans_that_see(
        self, moments: Iterable[datetime], limit: datetime | None, all_from: datetime | None = None
    ) -> list[TimeSpan]:
        """The times up to `limit` from which a rule that reads `WINDOW` calls sees back to one of these moments.

        They include every time since `all_from`, and no two spans overlap. With no limit, there are none.
        """
        if limit is None:
            return []
        spans: list[TimeSpan] = []
        pending = sorted(moment for moment in {*moments, all_from} if moment and moment <= limit)
        while pending:
            start = pending[0]
            end = limit if all_from and start >= all_from else self._reach_of(start, limit)
            spans.append((spans.pop()[0] if spans and start <= spans[-1][1] else start, end))
            # Of the other moments in this span, only the last can lengthen it.
            pending = pending[max(bisect_right(pending, end) - 1, 1) :] if end < limit else []
        return spans

    def prompts_between(self, start: datetime, end: datetime) -> list[str]:
        return self._texts([Message.Kind.USER], start, end)

    def replies_between(self, start: datetime, end: datetime) -> list[str]:
        return self._texts([Message.Kind.ASSISTANT], start, end)

    def notes_between(self, start: datetime, end: datetime) -> list[str]:
        return self._texts([Message.Kind.SYSTEM, *Message.MARKERS], start, end)

    def _reach_of(self, moment: datetime, limit: datetime) -> datetime:
        if moment >= limit:
            return limit
        later = calls_of(self.session).filter(started_at__gt=moment, started_at__lte=limit).order_by("started_at")
        return next(iter(later.values_list("started_at", flat=True)[WINDOW : WINDOW + 1]), limit)

    def _texts(self, kinds: Collection[str], start: datetime, end: datetime) -> list[str]:
        messages = self.session.messages.filter(kind__in=kinds, at__gt=start, at__lte=end)
        latest = messages.order_by("-at", "-seq").values("seq")[:MAX_MESSAGES]
        payloads = self.session.root.log.filter(seq__in=latest).values_list("payload", flat=True)
        return [orjson.loads(payload or "{}").get("text", "") for payload in payloads]

    def _read_more(self) -> bool:
        if not self._has_more:
            return False
        calls = calls_of(self.session).filter(started_at__lte=self._until).order_by("-started_at", "-seq")
        start = len(self._read)
        size = min(max(2 * start, _FIRST_PAGE), WINDOW)
        page = records_of(calls[start : start + size], self.session)
        self._read += page
        self._has_more = len(page) == size
        return bool(page)
