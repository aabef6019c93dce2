"""Answering for a process that outlives its prompts: a plugin's relay, a lovia run, or someone's own agent."""

import time
from collections.abc import Callable, Iterator, Sequence

from todoboard.client.errors import DeliveryError, ServerAwayError
from todoboard.client.remote.channel import POLL_SECONDS, TOO_LATE, Channel
from todoboard.client.remote.request import Answer, Request

RESTART_SECONDS = 30
"""How long a prompt that nobody else can answer waits for a server that has gone away in mid-wait."""

_FIRST_PAUSE, _LONGEST_PAUSE = 0.5, 10
_LOOK_SECONDS = 0.1


def await_answer(channel: Channel, request: Request, is_over: Callable[[], bool], *, is_shown: bool) -> Answer | None:
    """Offer a prompt until it is answered or over. The caller must acknowledge the answer.

    One that `is_shown` elsewhere too keeps nobody waiting, so it is offered again after an outage of any length.
    """
    pauses, wait, gives_up_at = _Pauses(is_over), 0, 0.0
    while request.actions and not is_over():
        try:
            poll = channel.poll(request, wait=wait, is_over=is_over)
        except ServerAwayError:
            if wait:
                wait, gives_up_at = 0, time.monotonic() + RESTART_SECONDS
            if not is_shown and time.monotonic() >= gives_up_at:
                return None
            pauses.take()
            continue
        except DeliveryError:
            return None
        if poll.answers and not is_over():
            channel.acknowledge(poll.answers[1:], TOO_LATE)
            return poll.answers[0]
        channel.acknowledge(poll.answers, TOO_LATE)
        if not poll.is_open:
            break
        pauses, wait = _Pauses(is_over), POLL_SECONDS
    channel.withdraw(request)
    return None


def instructions(channel: Channel, accepts: Sequence[str], is_over: Callable[[], bool]) -> Iterator[Answer]:
    """Messages and stops as they come, across outages, until `is_over`. The caller must acknowledge each."""
    pauses = _Pauses(is_over)
    while not is_over():
        try:
            poll = channel.poll(accepts=accepts, wait=POLL_SECONDS, is_over=is_over)
        except DeliveryError:
            pauses.take()
            continue
        yield from poll.answers
        if poll.is_open:
            pauses = _Pauses(is_over)
        else:  # Answering is off for now, or the session has ended and may resume.
            pauses.take()


def pause(seconds: float, is_over: Callable[[], bool]) -> None:
    """Sleep, but no longer than until `is_over`."""
    until = time.monotonic() + seconds
    while time.monotonic() < until and not is_over():
        time.sleep(_LOOK_SECONDS)


class _Pauses:
    def __init__(self, is_over: Callable[[], bool]) -> None:
        self._is_over = is_over
        self._seconds = _FIRST_PAUSE

    def take(self) -> None:
        pause(self._seconds, self._is_over)
        self._seconds = min(self._seconds * 2, _LONGEST_PAUSE)
