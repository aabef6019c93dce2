from datetime import timedelta

from sessions.actions import deletion, erasure
from sessions.jobs.runner import every


@every(timedelta(hours=1))
def apply_retention() -> None:
    if erasure.erase_expired_sessions():
        erasure.clear_leftovers()


@every(timedelta(minutes=1))
def finish_erasures() -> None:
    if deletion.finish():  # Perhaps retention's, for which no scrub is due.
        erasure.clear_leftovers()
    erasure.scrub()
