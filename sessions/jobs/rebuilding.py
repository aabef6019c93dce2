"""Rebuilds the sessions whose projections are out of date, as they are after an upgrade or a fault in a stage."""

import logging
import time
from datetime import timedelta
from typing import NamedTuple

from sessions.actions.outdated import mark_outdated
from sessions.actions.rebuilding import Progress, advance
from sessions.jobs.runner import every
from sessions.models import AgentSession
from sessions.projections.rebuild import outdated_sessions

logger = logging.getLogger(__name__)

_PAUSE = timedelta(seconds=1)
_FIRST_DELAY = timedelta(seconds=12)
_LONGEST_DELAY = timedelta(hours=1)
_SECONDS_BETWEEN_REPORTS = 10


class _Retry(NamedTuple):
    delay: float
    due: float
    """By `time.monotonic`."""


_retries: dict[int, _Retry] = {}
"""By session. One that keeps failing is tried ever more rarely, as each try holds up the writer."""


@every(_PAUSE)
def rebuild_outdated_sessions() -> None:
    if not outdated_sessions().exists():
        return
    mark_outdated()
    reported_at = None
    while session := _next():
        is_due = reported_at is None or time.monotonic() > reported_at + _SECONDS_BETWEEN_REPORTS
        if is_due and session.is_rebuilding:
            left, reported_at = AgentSession.objects.rebuilding().count(), time.monotonic()
            logger.info("Rebuilding sessions from their logs, newest first: %d left.", left)
        _note(session, advance(session))
    if reported_at is not None:
        logger.info("Rebuilding has finished.")


def _next() -> AgentSession | None:
    """Chosen anew for each piece, so that a session which gets an event goes to the front."""
    not_yet = [pk for pk, retry in _retries.items() if retry.due > time.monotonic()]
    sessions = outdated_sessions().exclude(pk__in=not_yet).only("uid", "parent", "is_rebuilding")
    return sessions.order_by("-updated_at").first()


def _note(session: AgentSession, progress: Progress) -> None:
    if progress is Progress.DONE:
        _retries.pop(session.pk, None)
    elif progress is Progress.FAILED:
        last = _retries.get(session.pk)
        delay = min(4 * last.delay, _LONGEST_DELAY.total_seconds()) if last else _FIRST_DELAY.total_seconds()
        _retries[session.pk] = _Retry(delay, time.monotonic() + delay)
