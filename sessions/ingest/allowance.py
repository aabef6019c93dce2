"""Bounds the bytes of the requests that are being worked on. A body takes about seven times its size in memory."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from sessions import problems
from todoboard.events.limits import MIB

_MAX_WAITING_BYTES = 512 * MIB


class Allowance:
    """Requests take their shares in the order in which they came, and wait while too little is left."""

    def __init__(self, total: int) -> None:
        self._left = total
        self._waiting = 0
        self._front_of_queue = asyncio.Lock()
        self._returned = asyncio.Event()

    @asynccontextmanager
    async def share(self, size: int) -> AsyncIterator[None]:
        """`size` must be within the total."""
        await self._take(size)
        try:
            yield
        finally:
            self._left += size
            self._returned.set()

    async def _take(self, size: int) -> None:
        if self._waiting + size > _MAX_WAITING_BYTES:
            from sessions import metrics  # A start imports this module, and Prometheus's client is slow to load.

            metrics.WRITES_TURNED_AWAY.labels("queue").inc()
            raise problems.unavailable("Too many large requests are waiting.")
        self._waiting += size
        try:
            async with self._front_of_queue:
                while self._left < size:
                    self._returned.clear()
                    await self._returned.wait()
                self._left -= size
        finally:
            self._waiting -= size
