"""What `Reporter` needs to put a question to the board, and to take messages from it."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

from todoboard.client.errors import DeliveryError
from todoboard.client.remote.channel import POLL_SECONDS, Channel
from todoboard.client.remote.line import await_answer, pause
from todoboard.client.remote.request import ALLOW, ANSWER, APPROVE, MESSAGE, STOP, Answer, Request


@dataclass(frozen=True, slots=True)
class Reply:
    """What a person did on the board. It is true only for `allow`, `approve` and `answer`."""

    action: str
    by: str
    text: str = ""
    """The reason for a refusal, the message, or the answer with its choices joined by commas."""
    choices: Sequence[str] = ()

    def __bool__(self) -> bool:
        return self.action in (ALLOW, APPROVE, ANSWER)

    @classmethod
    def of(cls, answer: Answer) -> Self:
        choices = tuple(answer.choices[0]) if answer.action == ANSWER else ()
        return cls(answer.action, answer.by, ", ".join(choices) or answer.text, choices)


def ask(channel: Channel, request: Request, is_over: Callable[[], bool]) -> Reply | None:
    """The reply to a prompt, or None if nobody answered or the server is away."""
    if (answer := await_answer(channel, request, is_over, is_shown=False)) is None:
        return None
    channel.acknowledge([answer])
    return Reply.of(answer)


def receive(channel: Channel, seconds: float) -> list[Reply]:
    """The messages and stops that have come, or else the first to come within `seconds`."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            poll = channel.poll(accepts=(MESSAGE, STOP), wait=min(max(deadline - time.monotonic(), 0), POLL_SECONDS))
        except DeliveryError:
            poll = None
        if poll and poll.answers:
            channel.acknowledge(poll.answers)
            return list(map(Reply.of, poll.answers))
        if not (poll and poll.is_open):
            pause(1, lambda: time.monotonic() >= deadline)
        if time.monotonic() >= deadline:
            return []
