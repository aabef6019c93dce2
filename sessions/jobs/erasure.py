from datetime import timedelta

from sessions.actions import erasure
from sessions.jobs.runner import every


@every(timedelta(hours=1))
def apply_retention() -> None:
    if erasure.erase_expired_sessions():
        erasure.scrub()


@every(timedelta(minutes=1))
def finish_erasures() -> None:
    erasure.scrub()
