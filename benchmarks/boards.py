"""Open boards, as websockets that keep what they were last told."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from websockets.asyncio.client import connect
from websockets.exceptions import WebSocketException

from tests.support.server import Server


class Board:
    """Reconnects, as the page does."""

    def __init__(self, server: Server, cookie: str) -> None:
        self.server, self.cookie = server, cookie
        self.ready = asyncio.Event()
        self._awaited: dict[str, asyncio.Future[float]] = {}

    def arrival_of(self, text: str) -> asyncio.Future[float]:
        """The time at which a frame with this text comes."""
        return self._awaited.setdefault(text, asyncio.get_running_loop().create_future())

    async def listen(self) -> None:
        url, headers = f"ws://127.0.0.1:{self.server.port}/ws/board", {"Cookie": self.cookie}
        while True:
            with suppress(OSError, WebSocketException):
                options = {"origin": self.server.url, "additional_headers": headers, "open_timeout": 60}
                async with connect(url, proxy=None, max_size=None, ping_interval=None, **options) as socket:
                    async for frame in socket:
                        self._take(str(frame))
            self.ready.clear()
            await asyncio.sleep(1)

    def _take(self, frame: str) -> None:
        if frame.startswith('{"type":"board"'):
            self.ready.set()
        for text in [text for text in self._awaited if text in frame]:
            if not (arrival := self._awaited.pop(text)).done():
                arrival.set_result(time.perf_counter())


@asynccontextmanager
async def open_boards(server: Server, count: int) -> AsyncIterator[list[Board]]:
    cookie = "; ".join(f"{name}={value}" for name, value in server.signed_in().cookies.items())
    boards = [Board(server, cookie) for _ in range(count)]
    listening = [asyncio.create_task(board.listen()) for board in boards]
    try:
        await asyncio.wait_for(asyncio.gather(*(board.ready.wait() for board in boards)), 120)
        yield boards
    finally:
        for task in listening:
            task.cancel()
        await asyncio.gather(*listening, return_exceptions=True)
