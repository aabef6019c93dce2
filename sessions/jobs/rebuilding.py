"""Rebuilds the sessions whose projections are out of date, as they are after a fault in a stage."""

import time
from datetime import timedelta
from typing import NamedTuple

from sessions.jobs.runner import every
from sessions.projections.rebuild import outdated_sessions, rebuild_each

_PAUSE = timedelta(seconds=3)
_LONGEST_DELAY = timedelta(hours=1)


class _Retry(NamedTuple):
    delay: float
    due: float
    """By `time.monotonic`."""


_retries: dict[int, _Retry] = {}
"""By session. One that keeps failing is tried ever more rarely, as each try holds up the writer."""


@every(_PAUSE)
def rebuild_outdated_sessions() -> None:
    not_yet = [pk for pk, retry in _retries.items() if retry.due > time.monotonic()]
    for session, worked in rebuild_each(outdated_sessions().exclude(pk__in=not_yet)):
        last = _retries.pop(session.pk, None)
        if not worked:
            delay = min(4 * (last.delay if last else _PAUSE.total_seconds()), _LONGEST_DELAY.total_seconds())
            _retries[session.pk] = _Retry(delay, time.monotonic() + delay)
