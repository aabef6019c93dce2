"""One subscription per process, which hands ready frames to every open socket.

A channel group per socket would cost several times the CPU, and the in-memory layer drops messages silently.
"""

import asyncio
import contextvars
import logging
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from django.db import connection
from django.utils import timezone

from sessions.live import frames, sweep
from sessions.live.changes import sessions_changed
from sessions.live.watchers import News, Watcher

logger = logging.getLogger(__name__)

SWEEP_EVERY = timedelta(seconds=4)

_Mail = dict[Watcher, list[str] | None]
"""Each watcher's frames, or None to close its socket."""


class Hub:
    """Rounds run one at a time, so a page never gets an older state after a newer one."""

    def __init__(self) -> None:
        self._watchers: set[Watcher] = set()
        self._changed: set[int] = set()
        self._wake = asyncio.Event()
        self._task: asyncio.Task[None] | None = None
        # Its own thread: Channels' shared one would make every push wait behind any slow query.
        self._thread = ThreadPoolExecutor(1, "hub")
        sessions_changed.connect(self._on_change)

    def join(self, watcher: Watcher) -> None:
        """The watcher is subscribed before its first state is read, so no change can fall between the two."""
        self._watchers.add(watcher)
        if self._task is None or self._task.done():
            self._wake = asyncio.Event()
            self._task = asyncio.create_task(self._run(), context=contextvars.Context())
        self._wake.set()

    def leave(self, watcher: Watcher) -> None:
        self._watchers.discard(watcher)

    def _on_change(self, session_ids: Collection[int], **signal: Any) -> None:
        if self._task and self._watchers:
            self._task.get_loop().call_soon_threadsafe(self._note, session_ids)

    def _note(self, session_ids: Collection[int]) -> None:
        self._changed.update(session_ids)
        self._wake.set()

    async def _run(self) -> None:
        swept_at = timezone.now()
        while self._watchers:
            with suppress(TimeoutError):
                async with asyncio.timeout(min(swept_at + SWEEP_EVERY - timezone.now(), SWEEP_EVERY).total_seconds()):
                    await self._wake.wait()
            self._wake.clear()
            changed, self._changed = self._changed, set()
            now = timezone.now()
            span = (swept_at, now) if abs(now - swept_at) >= SWEEP_EVERY else None
            swept_at = now if span else swept_at
            loop = asyncio.get_running_loop()
            await self._deliver(await loop.run_in_executor(self._thread, _round, list(self._watchers), changed, span))

    async def _deliver(self, mail: _Mail) -> None:
        for watcher, letters in mail.items():
            try:
                if letters is None:
                    self.leave(watcher)
                    await watcher.socket.close()
                for frame in letters or ():
                    await watcher.socket.send(frame)
            except Exception:  # The socket was closing. That must not cost the others their frames.
                self.leave(watcher)


def _round(watchers: list[Watcher], changed: set[int], span: tuple[datetime, datetime] | None) -> _Mail:
    try:
        outdated = set()
        if span:
            viewers = {watcher.viewer for watcher in watchers}
            outdated = sweep.outdated_viewers(viewers)
            changed |= sweep.aged_sessions({pk for viewer in viewers for pk in viewer.project_ids}, *span)
        news, heartbeat = News(changed), frames.heartbeat()
        mail: _Mail = {}
        for watcher in watchers:
            if watcher.viewer in outdated:
                mail[watcher] = None
            elif watcher.is_new:
                watcher.is_new = False
                mail[watcher] = [heartbeat, *watcher.catch_up(news)]
            else:
                mail[watcher] = watcher.follow(news) + ([heartbeat] if span else [])
    except Exception:
        logger.exception("Could not push to open pages. They will reconnect and catch up.")
        connection.close()
        return dict.fromkeys(watchers)
    return mail


hub = Hub()
