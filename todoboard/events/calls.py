"""One tool call, merged from everything that any feed said about it."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import orjson

from todoboard.events import board_words, feeds
from todoboard.events.timing import time_of
from todoboard.events.types import CallEvent, ToolCallEvent, ToolResultEvent


@dataclass(frozen=True, slots=True, kw_only=True)
class Call:
    call_id: str
    tool: str
    """Empty while only the result has arrived."""
    started_at: datetime
    input: Any = None
    finished_at: datetime | None = None
    output: str = ""
    is_error: bool = False
    refused: bool = False
    """Its sender said that a person refused it. `refusals.is_refused` also reads the output."""
    exit_code: int | None = None
    data: Any = None
    withheld: bool = False
    parent_list: bool = False
    amended_at: datetime | None = None
    """When a later account added to its result."""

    @property
    def finished(self) -> bool:
        return self.finished_at is not None

    @property
    def failed(self) -> bool:
        return self.is_error or bool(self.exit_code)


def merge_call(events: Iterable[CallEvent]) -> Call:
    """Merge the events of one call id. Their order and any repetition make no difference."""
    events = _first_use(sorted(events, key=time_of))
    ranked = sorted(events, key=lambda e: (e.withheld, e.feed != feeds.COMPLETE, e.feed, time_of(e), e.id or ""))
    starts = [event for event in ranked if isinstance(event, ToolCallEvent)]
    results = [event for event in ranked if event.has_result]
    amendments = [event for event in results if isinstance(event, ToolResultEvent) and event.amends]
    output = _first(result.output for result in amendments + results if result.output != "")
    text = output if isinstance(output, str) else "" if output is None else orjson.dumps(output).decode()
    exit_code = _first(result.exit_code for result in amendments + results)
    errors = [result for result in results if result.is_error or result.refused]
    if errors and exit_code is None and board_words.is_an_answer(text):
        errors = []
    return Call(
        call_id=ranked[0].call_id,
        tool=starts[0].tool if starts else "",
        input=_first(start.input for start in starts),
        started_at=min(map(time_of, starts or ranked)),
        finished_at=min(map(time_of, results), default=None),
        output=text,
        is_error=bool(errors),
        refused=any(result.refused for result in errors),
        exit_code=exit_code,
        data=_first(result.data for result in results),
        withheld=any(group[0].withheld for group in (starts, results) if group),
        parent_list=any(start.parent_list for start in starts),
        amended_at=max(map(time_of, amendments), default=None),
    )


def _first_use(events: list[CallEvent]) -> list[CallEvent]:
    """The events of the first call with this id. If a feed starts a finished call again, the model reused the id."""
    starts = [event for event in events if isinstance(event, ToolCallEvent)]
    for feed in {start.feed for start in starts[1:]}:
        answers = (time_of(event) for event in events if event.feed == feed and event.has_result and event.output)
        answered = next(answers, None)
        began = [time_of(start) for start in starts if start.feed == feed]
        if answered and began[0] <= answered < began[-1]:
            anew = next(time for time in began if time > answered)
            events = [event for event in events if event.feed != feed or time_of(event) < anew]
    return events


def _first(values: Iterable[Any]) -> Any:
    return next((value for value in values if value is not None), None)
