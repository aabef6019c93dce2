"""`POST /api/v1/events`: accepts a batch of events."""

import re
from collections.abc import Collection
from functools import partial
from typing import NamedTuple

from pydantic import BaseModel

from sessions.actions.imports import note_progress
from sessions.actions.log import NOT_YOURS, Submission
from sessions.ingest import history, plan_handles
from sessions.ingest.http import Reply, Request
from sessions.ingest.reading import Rejection, items_in, valid_events
from sessions.ingest.writer import writer
from sessions.models import ApiKey

_EVENTS_PER_PART = 500
_PROGRESS = re.compile(r"([0-9]{1,9})/([0-9]{1,9})")


class EventsAnswer(BaseModel):
    accepted: int
    duplicates: int
    rejected: list[Rejection]


class _Part(NamedTuple):
    """Events that are committed together."""

    submission: Submission
    indexes: list[int]
    """Where each stood in the request."""


async def handle(request: Request) -> Reply:
    is_bulk = history.is_offered_in(request)
    taken = await history.store(request.key, request.raw_body) if is_bulk else history.Taken()
    answer = EventsAnswer(accepted=taken.folded.accepted, duplicates=taken.folded.duplicates, rejected=[])
    if not taken.is_all:
        parts, answer.rejected = await request.parse(partial(_read, request.key, taken.indexes, is_bulk))
        for part in parts:
            await _write(part, answer)
    if progress := _PROGRESS.fullmatch(request.headers.get("todoboard-import", "")):
        await writer.run(partial(note_progress, request.key, int(progress[1]), int(progress[2])))
    answer.rejected.sort(key=lambda rejection: rejection.index)
    return Reply(answer.model_dump_json().encode())


async def _write(part: _Part, answer: EventsAnswer) -> None:
    receipt = await writer.write(part.submission)
    await plan_handles.link(part.submission)
    answer.accepted += receipt.accepted
    answer.duplicates += receipt.duplicates
    answer.rejected += [Rejection(index=part.indexes[position], error=NOT_YOURS) for position in receipt.refused]


def _read(key: ApiKey, taken: Collection[int], is_bulk: bool, body: bytes) -> tuple[list[_Part], list[Rejection]]:
    """The valid events that no worker took, and the invalid ones."""
    by_index, rejected = valid_events((index, item) for index, item in enumerate(items_in(body)) if index not in taken)
    indexes, events = list(by_index), list(by_index.values())
    # In parts, live agents get their turns between. But if a later part fails, a resend must be recognised.
    if is_bulk and events and all(event.id for event in events):
        parts = [slice(start, start + _EVENTS_PER_PART) for start in range(0, len(events), _EVENTS_PER_PART)]
    else:
        parts = [slice(None)]
    return [_Part(Submission(key, events[part]), indexes[part]) for part in parts], rejected
