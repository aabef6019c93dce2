"""Computes a whole session's waits in memory, for `todoboard check`."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import datetime

from todoboard.events.calls import Call
from todoboard.events.headline import headline
from todoboard.events.refusals import is_refused
from todoboard.events.summary import Summary
from todoboard.events.types import Event
from todoboard.events.waits.matching import KnownCall
from todoboard.events.waits.tracker import CALLS_SEARCHED, track
from todoboard.events.waits.wait import Wait


def settle_waits(
    events: Iterable[Event], calls: Iterable[tuple[str, Call]], summaries: Mapping[str, Summary]
) -> list[Wait]:
    """Return all of a session's waits, and note them in its agents' summaries.

    `calls` come with their agents' names, in order of their start.
    """
    waits = track(events, _MemoryHistory(calls, summaries))
    for name, summary in summaries.items():
        summary.set_waits(name, waits)
    for name in filter(None, summaries):
        summaries[""].note_subagent(name, summaries[name])
    return waits


class _MemoryHistory:
    def __init__(self, calls: Iterable[tuple[str, Call]], summaries: Mapping[str, Summary]) -> None:
        self._summaries = summaries
        self._calls: dict[str, list[Call]] = defaultdict(list)
        self._by_id: dict[tuple[str, str], Call] = {}
        for agent, call in calls:
            self._calls[agent].append(call)
            self._by_id[agent, call.call_id] = call

    def open_calls(self, agent: str, at: datetime) -> list[KnownCall]:
        end = bisect_right(self._calls[agent], at, key=lambda call: call.started_at)
        return [
            KnownCall(call.call_id, call.tool, headline(call.input), call.started_at)
            for call in self._calls[agent][max(end - CALLS_SEARCHED, 0) : end]
            if not self.has_finished(agent, call.call_id, at)
        ]

    def has_finished(self, agent: str, call_id: str, at: datetime) -> bool:
        call = self._by_id.get((agent, call_id))
        return bool(call and call.finished_at and call.finished_at <= at)

    def runs_in_background(self, subagent: str, at: datetime) -> bool:
        call = self._by_id.get(("", self._summaries[subagent].label("parent_call_id")))
        return call is not None and self.has_finished("", call.call_id, at) and not (call.failed or is_refused(call))

    def had_wait(self, key: str) -> bool:
        return False
