"""`POST /api/v1/events`: accepts a batch of events."""

from pydantic import BaseModel

from sessions.actions.log import NOT_YOURS, Submission
from sessions.ingest import plan_handles
from sessions.ingest.http import Reply, Request, json_object
from sessions.ingest.writer import writer
from sessions.models import ApiKey
from sessions.problems import Problem
from todoboard.events.limits import MAX_EVENTS
from todoboard.events.types import InvalidEventError, parse_event


class Rejection(BaseModel):
    index: int
    error: str


class EventsAnswer(BaseModel):
    accepted: int
    duplicates: int
    rejected: list[Rejection]


async def handle(request: Request) -> Reply:
    submission, indexes, rejected = await request.parse(lambda body: _read(request.key, body))
    receipt = await writer.write(submission)
    await plan_handles.link(submission)
    rejected += [Rejection(index=indexes[position], error=NOT_YOURS) for position in receipt.refused]
    rejected.sort(key=lambda rejection: rejection.index)
    answer = EventsAnswer(accepted=receipt.accepted, duplicates=receipt.duplicates, rejected=rejected)
    return Reply(answer.model_dump_json().encode())


def _read(key: ApiKey, body: bytes) -> tuple[Submission, list[int], list[Rejection]]:
    """The valid events, where each stood in the request, and the invalid ones."""
    items = json_object(body).get("events")
    if not isinstance(items, list):
        raise Problem(422, 'events: must be a list. Send {"events": [...]}.')
    if len(items) > MAX_EVENTS:
        raise Problem(413, f"events: {len(items)} is over the limit of {MAX_EVENTS:,} a request. Send them in parts.")
    events, indexes, rejected = [], [], []
    for index, item in enumerate(items):
        try:
            events.append(parse_event(item))
            indexes.append(index)
        except InvalidEventError as error:
            rejected.append(Rejection(index=index, error=str(error)))
    return Submission(key, events), indexes, rejected
