"""The polls that wait for answers in this process. They hold no thread: a commit wakes those that it concerns.

One task reads the sessions that changed, all at once and without the writer, so a busy agent's poll costs little.
"""

import asyncio
import contextvars
import logging
from collections import defaultdict
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from django.db import connection
from django.db.models import Exists, OuterRef, QuerySet

from sessions.db.prepared import prepared
from sessions.models import AgentSession, Prompt, WaitPeriod
from sessions.queries.presence import dispatches_of, listeners_of
from sessions.signals import Changes, committed

if TYPE_CHECKING:  # The server imports this module at its start, and that one leads to every stage.
    from sessions.actions.answers.polling import Poll

logger = logging.getLogger(__name__)


@dataclass(eq=False)
class Waiter:
    poll: "Poll"
    root_id: int
    woken: asyncio.Event = field(default_factory=asyncio.Event)


class Waiters:
    def __init__(self) -> None:
        self.is_closing = False
        self._by_session: dict[int, set[Waiter]] = defaultdict(set)
        self._changed: set[int] = set()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._task: asyncio.Task[None] | None = None
        self._thread = ThreadPoolExecutor(1, "waiters")
        committed.connect(self.notify)

    @contextmanager
    def entered(self, poll: "Poll", root_id: int) -> Iterator[Waiter]:
        """Its session is read once more at the start, so no change can fall between the poll's own look and this."""
        self._loop = asyncio.get_running_loop()
        self._by_session[root_id].add(waiter := Waiter(poll, root_id))
        self._look_at(Changes(frozenset([root_id])))
        try:
            yield waiter
        finally:
            self._by_session[root_id].discard(waiter)
            if not self._by_session[root_id]:
                del self._by_session[root_id]

    def notify(self, changes: Changes, **signal: Any) -> None:
        """Safe to call from any thread."""
        if self._loop and self._by_session:
            self._loop.call_soon_threadsafe(self._look_at, changes)

    def close(self) -> None:
        """Answer every poll now, so that a shutdown need not wait for them."""
        self.is_closing = True
        for waiter in self._of(self._by_session):
            waiter.woken.set()

    def _of(self, session_ids: Collection[int]) -> list[Waiter]:
        return [waiter for pk in session_ids for waiter in self._by_session.get(pk, ())]

    def _look_at(self, changes: Changes) -> None:
        self._changed.update(pk for pk in changes.session_ids if pk in self._by_session)
        if changes.unknown:
            self._changed.update(self._by_session)
        if self._changed and (self._task is None or self._task.done()):
            self._task = asyncio.create_task(self._run(), context=contextvars.Context())

    async def _run(self) -> None:
        while waiting := self._of(self._changed):
            self._changed = set()
            for waiter in await asyncio.get_running_loop().run_in_executor(self._thread, _to_wake, waiting):
                waiter.woken.set()
        self._changed = set()


def _to_wake(waiting: list[Waiter]) -> list[Waiter]:
    try:
        return _with_news(waiting)
    except Exception:
        logger.exception("Could not look for answers. Each poll looks for itself.")
        connection.close()
        return waiting


def _with_news(waiting: list[Waiter]) -> list[Waiter]:
    """All but those that certainly have nothing to hear."""
    running = _running({waiter.root_id for waiter in waiting})
    asking = {waiter.root_id for waiter in waiting if waiter.poll.query.request}.intersection(running)
    listening = {waiter.root_id for waiter in waiting if waiter.poll.query.listens}.intersection(running)
    at_rest = {*_holders_of_open_waits(asking), *(listener.holder for listener in listeners_of(listening))}
    dispatches = defaultdict(list)
    for dispatch in dispatches_of(running):
        dispatches[dispatch.root_id].append(dispatch)
    return [
        waiter
        for waiter in waiting
        if waiter.poll.name not in at_rest or any(map(waiter.poll.wants, dispatches[waiter.root_id]))
    ]


@prepared
def _running(roots: Collection[int]) -> QuerySet[AgentSession, int]:
    return AgentSession.objects.filter(pk__in=roots).exclude(state="ended").values_list("pk", flat=True)


@prepared
def _holders_of_open_waits(roots: Collection[int]) -> QuerySet[Prompt, str]:
    """Leaves out those that hide the terminal's prompt, which must also hear that their person is back."""
    open_wait = WaitPeriod.objects.filter(root=OuterRef("root"), key=OuterRef("wait_key"), ended_at=None)
    prompts = Prompt.objects.filter(Exists(open_wait), root__in=roots, is_closed=False, hides_prompt=False)
    return prompts.values_list("holder", flat=True)


waiters = Waiters()
