"""Waits until the server has all that an agent has done, for a question whose answer depends on that."""

import time

from todoboard.client.spool import Spool
from todoboard.client.waking import wake_sender

CATCH_UP_SECONDS = 4


def catch_up(spool: Spool, transcript: str | None) -> bool:
    """Whether all that was spooled, and all of `transcript`, was delivered in time."""
    awaited = spool.records() + ([spool.ask_to_catch_up(transcript)] if transcript else [])
    if awaited:
        wake_sender(spool)
    deadline = time.monotonic() + CATCH_UP_SECONDS
    while awaited and time.monotonic() < deadline:
        if spool.size(awaited[-1]):
            time.sleep(0.02)
        else:
            awaited.pop()
    return not awaited
