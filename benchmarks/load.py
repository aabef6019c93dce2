"""An HTTP client light enough to share two cores with the server that it loads."""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

import orjson

_LENGTH = re.compile(rb"content-length: (\d+)", re.IGNORECASE)
_STEPS = ["Read the code", "Reproduce the bug", "Write the fix", "Add a test", "Run the tests"]


@dataclass(frozen=True)
class Poster:
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter
    key: str

    async def post(self, path: str, body: object) -> int:
        return (await self.exchange(path, body))[0]

    async def exchange(self, path: str, body: object) -> tuple[int, bytes]:
        content = orjson.dumps(body)
        head = f"POST {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {self.key}\r\n"
        self.writer.write(f"{head}Content-Length: {len(content)}\r\n\r\n".encode() + content)
        answer = await self.reader.readuntil(b"\r\n\r\n")
        length = _LENGTH.search(answer)
        return int(answer[9:12]), await self.reader.readexactly(int(length[1]) if length else 0)


@asynccontextmanager
async def poster(port: int, key: str) -> AsyncIterator[Poster]:
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    try:
        yield Poster(reader, writer, key)
    finally:
        writer.close()


def progress(agent: str, number: int) -> dict[str, object]:
    """An agent's nth write. It works through a five-step plan, one tick a write, and then starts a new session."""
    session, done = divmod(number, len(_STEPS) + 1)
    statuses = ["completed"] * done + ["in_progress"] + ["pending"] * len(_STEPS)
    todos = [{"content": step, "status": status} for step, status in zip(_STEPS, statuses, strict=False)]
    return {"session": f"{agent}-{session}", "id": str(number), "todos": todos}
