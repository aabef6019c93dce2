"""`POST /api/v1/answers`: an agent offers a prompt to the board, and waits for a person's answer or message."""

import asyncio
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from pydantic import ValidationError

from sessions import problems
from sessions.actions.answers import polling
from sessions.actions.answers.polling import Heard, Poll
from sessions.answering.wire import AnswersQuery, AnswersReply
from sessions.ingest.http import Reply, Request, json_object
from sessions.ingest.waiters import waiters
from sessions.ingest.writer import writer
from sessions.problems import Problem
from todoboard.events.types import describe
from todoboard.events.waits.tracker import MAX_OPEN

MAX_POLLS = 5000
MAX_POLLS_OF_SESSION = MAX_OPEN + 10

_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 2
_open_polls: Counter[tuple[int, str]] = Counter()


async def handle(request: Request) -> Reply:
    poll = Poll(request.key, await request.parse(_read))
    if not poll.query.seconds:
        return _reply((await writer.run(partial(polling.begin, poll))).reply)
    with _counted(poll):
        hung_up = asyncio.ensure_future(request.disconnection())
        try:
            return _reply(await _LongPoll(poll, hung_up).run())
        finally:
            hung_up.cancel()


class _LongPoll:
    def __init__(self, poll: Poll, hung_up: asyncio.Future[object]) -> None:
        self._poll, self._hung_up = poll, hung_up
        self._clock = asyncio.get_running_loop().time
        self._deadline = self._clock() + poll.query.seconds

    async def run(self) -> AnswersReply:
        first = heard = await self._begin()
        if first.root_id is None:
            return first.reply
        with waiters.entered(self._poll, first.root_id) as waiter:
            while not _has_news(heard, first) and await self._goes_on_after(waiter.woken):
                heard = await writer.run(partial(polling.collect, self._poll))
        if self._hung_up.done() or waiters.is_closing:
            await writer.run(partial(polling.hang_up, self._poll, first.root_id))
        return heard.reply.model_copy(update={"open": heard.reply.open and not heard.has_ended})

    async def _begin(self) -> Heard:
        """A poll can arrive before its session's first events, which are spooled."""
        pause = _FIRST_PAUSE
        while (heard := await writer.run(partial(polling.begin, self._poll))).root_id is None:
            await asyncio.wait([self._hung_up], timeout=min(pause, self._deadline - self._clock()))
            pause = min(pause * 1.5, _LONGEST_PAUSE)
            if self._is_over:
                break
        return heard

    async def _goes_on_after(self, woken: asyncio.Event) -> bool:
        if not self._is_over:
            waking: asyncio.Future[object] = asyncio.ensure_future(woken.wait())
            left = self._deadline - self._clock()
            await asyncio.wait([waking, self._hung_up], timeout=left, return_when=asyncio.FIRST_COMPLETED)
            waking.cancel()
        was_woken = woken.is_set()
        woken.clear()
        return was_woken and not self._is_over

    @property
    def _is_over(self) -> bool:
        return self._hung_up.done() or waiters.is_closing or self._clock() >= self._deadline


def _has_news(heard: Heard, first: Heard) -> bool:
    """A session that had ended from the start may be resuming, with its events still in the spool."""
    reply = heard.reply
    return bool(reply.answers) or not reply.open or reply.away != first.reply.away or heard.has_ended > first.has_ended


@contextmanager
def _counted(poll: Poll) -> Iterator[None]:
    session = (poll.key.project_id, poll.query.session)
    if _open_polls[session] >= MAX_POLLS_OF_SESSION:
        raise Problem(429, f"This session has {MAX_POLLS_OF_SESSION} polls open. Let one end first.")
    if _open_polls.total() >= MAX_POLLS:
        raise problems.unavailable("Too many agents are waiting for answers.")
    _open_polls[session] += 1
    try:
        yield
    finally:
        _open_polls[session] -= 1
        if not _open_polls[session]:
            del _open_polls[session]


def _read(body: bytes) -> AnswersQuery:
    try:
        return AnswersQuery.model_validate(json_object(body))
    except ValidationError as error:
        raise Problem(422, describe(error)) from None


def _reply(reply: AnswersReply) -> Reply:
    return Reply(reply.model_dump_json().encode())
