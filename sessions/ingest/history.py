"""Hands the history in a large request to a worker process. Whatever a worker cannot store is left for the writer."""

import logging
import os
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import partial

from django.db import OperationalError, connection

from sessions import metrics
from sessions.actions import history, plan_handles
from sessions.actions.log import Submission
from sessions.db.scratch import Ids, OutOfIdsError
from sessions.ingest.http import Request
from sessions.ingest.pool import Pool
from sessions.ingest.reading import items_in, valid_events
from sessions.ingest.worker import WorkerDiedError
from sessions.ingest.writer import writer
from sessions.models import ApiKey
from sessions.problems import Problem
from todoboard.events.limits import MIB

logger = logging.getLogger(__name__)

BODY_BYTES = range(MIB // 2, 10 * MIB)
"""Less is not worth a worker's start, and more would take too much of its memory."""

# One writer inserts about as fast as this many workers fold.
_MOST_WORKERS = 6

pool = Pool(min(os.cpu_count() or 1, _MOST_WORKERS))


@dataclass(frozen=True, slots=True)
class Taken:
    """The part of a request that a worker took."""

    indexes: Collection[int] = ()
    is_all: bool = False
    folded: history.Folded = field(default_factory=lambda: history.Folded(0, 0, []))
    sightings: Collection[plan_handles.Sighting] = ()


def is_offered_in(request: Request) -> bool:
    """Size alone does not tell: a live agent's large output must not wait for a worker to start."""
    return "todoboard-history" in request.headers and len(request.raw_body) in BODY_BYTES and not request.is_encoded


async def store(key: ApiKey, body: bytes) -> Taken:
    """Returns once what it took is committed."""
    ids = await writer.run(history.reserve_ids) if connection.vendor == "sqlite" else {}
    try:
        taken = await pool.run(partial(_fold, key, body, ids))
    except (WorkerDiedError, OSError) as error:
        logger.error("A worker process failed (%s). The server stores its events instead.", error)
        return Taken()
    try:
        await writer.run(partial(_commit, key, taken.folded), size=len(body))
    except history.OvertakenError:
        return Taken()
    except Problem:
        raise
    except Exception:
        logger.exception("Could not insert a worker's rows. The server stores its events instead.")
        return Taken()
    if taken.sightings:
        await writer.run(partial(plan_handles.link, key, taken.sightings))
    return taken


def _fold(key: ApiKey, body: bytes, ids: Ids) -> Taken:
    """Runs in a worker. After any fault it takes nothing, since the writer knows how to handle each."""
    try:
        items = items_in(body)
        count, (events, _) = len(items), valid_events(enumerate(items))
        del items
        submission = Submission(key, list(events.values()))
        if not (names := history.sessions_to_fold(submission)):
            return Taken()
        taken = {index: event for index, event in events.items() if event.session in names}
        if len(taken) < len(events):
            submission = Submission(key, list(taken.values()))
        sightings = plan_handles.sightings_in(submission)
        return Taken(set(taken), len(taken) == count, history.fold(submission, ids), sightings)
    except (Problem, history.OvertakenError, OutOfIdsError, OperationalError):
        return Taken()  # The last comes of a write beyond the scratch database, such as a notification.
    except Exception:
        logger.exception("A worker could not fold some history. The server stores its events instead.")
        return Taken()
    finally:
        connection.close()


def _commit(key: ApiKey, folded: history.Folded) -> None:
    if folded.rows:
        history.store(key, folded.rows)
    history.announce_sessions(folded.session_ids)
    metrics.EVENTS.inc(folded.accepted)
    metrics.EVENTS_BY_WORKERS.inc(folded.accepted)
