"""The hub: one subscriber per process, which renders each change once and sends it to the open sockets.

A channel group per socket would cost several times the CPU, and the in-memory layer drops messages silently.
"""

import asyncio
import contextvars
import logging
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from django.db import connection

from sessions import metrics
from sessions.live import frames
from sessions.live.sweep import Sweep, outdated_viewers
from sessions.live.watchers import Update, Watcher
from sessions.queries.faults import DATABASE_OUTAGE
from sessions.queries.presence import absent_people
from sessions.signals import Changes, committed

logger = logging.getLogger(__name__)

_Outgoing = dict[Watcher, list[str] | None]
"""Each watcher's frames, or None to close its socket."""


class Hub:
    """Pushes changes in rounds, one at a time, so a page never gets an older state after a newer one."""

    def __init__(self) -> None:
        self._watchers: set[Watcher] = set()
        self._changes = Changes()
        self._wake = asyncio.Event()
        self._task: asyncio.Task[None] | None = None
        # Its own thread: Channels' shared one would make every push wait behind any slow query.
        self._thread = ThreadPoolExecutor(1, "hub")
        committed.connect(self.notify)

    def join(self, watcher: Watcher) -> None:
        """Subscribe a watcher. Its first state is read afterwards, so no change can fall between the two."""
        self._watchers.add(watcher)
        metrics.OPEN_SOCKETS.set(len(self._watchers))
        if self._task is None or self._task.done():
            self._wake = asyncio.Event()
            self._task = asyncio.create_task(self._run(), context=contextvars.Context())
        self._wake.set()

    def leave(self, watcher: Watcher) -> None:
        self._watchers.discard(watcher)
        metrics.OPEN_SOCKETS.set(len(self._watchers))

    def notify(self, changes: Changes, **signal: Any) -> None:
        """Queue changes for the next round. Safe to call from any thread."""
        if self._task and self._watchers:
            self._task.get_loop().call_soon_threadsafe(self._add_changes, changes)

    def _add_changes(self, changes: Changes) -> None:
        self._changes |= changes
        self._wake.set()

    async def _run(self) -> None:
        loop, sweep = asyncio.get_running_loop(), Sweep()
        while self._watchers:
            with suppress(TimeoutError):
                async with asyncio.timeout(sweep.due_in):
                    await self._wake.wait()
            self._wake.clear()
            changes, self._changes = self._changes, Changes()
            await self._deliver(await loop.run_in_executor(self._thread, _round, list(self._watchers), changes, sweep))

    async def _deliver(self, outgoing: _Outgoing) -> None:
        for watcher, to_send in outgoing.items():
            try:
                if to_send is None:
                    self.leave(watcher)
                    await watcher.socket.close()
                for frame in to_send or ():
                    await watcher.socket.send(frame)
            except Exception:  # The socket was closing. That must not cost the others their frames.
                self.leave(watcher)


def _round(watchers: list[Watcher], changes: Changes, sweep: Sweep) -> _Outgoing:
    try:
        return _frames_for_all(watchers, changes, sweep)
    except Exception:
        logger.exception("Could not update any open page. Trying again at the next sweep.")
        connection.close()
        return {watcher: _mark_stale(watcher) for watcher in watchers}


def _frames_for_all(watchers: list[Watcher], changes: Changes, sweep: Sweep) -> _Outgoing:
    viewers = {watcher.viewer for watcher in watchers}
    session_ids = changes.session_ids
    if sweeping := not sweep.due_in:
        session_ids |= sweep.changed_sessions({pk for viewer in viewers for pk in viewer.project_ids})
    outdated = outdated_viewers(viewers) if sweeping or changes.access or changes.unknown else set()
    update, absent = Update(session_ids, sweep.collisions), absent_people() if sweeping else set()
    heartbeats = {is_away: [frames.heartbeat(is_away=is_away)] if sweeping else [] for is_away in (False, True)}
    outgoing: _Outgoing = {}
    for watcher in watchers:
        try:
            if watcher.viewer in outdated:
                outgoing[watcher] = None
            elif watcher.is_stale and not sweeping:
                continue
            elif watcher.is_new or watcher.is_stale or changes.unknown:
                outgoing[watcher] = [frames.greeting(watcher.viewer.project_ids), *watcher.catch_up(update)]
                watcher.is_new = watcher.is_stale = False
            else:
                outgoing[watcher] = watcher.follow(update) + heartbeats[watcher.viewer.user_id in absent]
        except DATABASE_OUTAGE:
            raise  # Every other page would wait for the same timeout.
        except Exception:
            if not watcher.is_stale:
                logger.exception("Could not update an open page. Trying again at each sweep.")
            outgoing[watcher] = _mark_stale(watcher)
    return outgoing


def _mark_stale(watcher: Watcher) -> list[str]:
    """Warn the page but keep its socket. If it were closed, the page would reconnect into the same fault."""
    watcher.is_stale = True
    return [frames.stale()]


hub = Hub()
