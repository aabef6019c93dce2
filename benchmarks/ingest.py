"""Single `todo_write` posts from 32 clients, beside the same requests to an empty ASGI application on Daphne."""

import asyncio
import sys
import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.load import poster, progress
from benchmarks.measure import cpu_seconds, report, running_server
from benchmarks.peers import serving
from tests.support.server import scratch_environment
from tests.support.waiting import free_port

CLIENTS = 32
ROUNDS = 3
SECONDS = 4


async def empty(scope: Any, receive: Callable[[], Awaitable[Any]], send: Callable[[Any], Awaitable[None]]) -> None:
    await receive()
    await send({"type": "http.response.start", "status": 200, "headers": [(b"content-length", b"2")]})
    await send({"type": "http.response.body", "body": b"{}"})


async def rate(port: int, key: str, run: int) -> float:
    async def client(agent: int) -> int:
        number = 0
        async with poster(port, key) as http:
            while time.perf_counter() < started + SECONDS:
                if (status := await http.post("/api/v1/todo_write", progress(f"{run}-{agent}", number))) != 200:
                    raise RuntimeError(f"a post was answered {status}")
                number += 1
        return number

    started = time.perf_counter()
    return sum(await asyncio.gather(*map(client, range(CLIENTS)))) / (time.perf_counter() - started)


def main() -> None:
    port = free_port()
    daphne = [sys.executable, "-m", "daphne", "-v0", "-b", "127.0.0.1", "-p", str(port), "benchmarks.ingest:empty"]
    with running_server() as server:
        key, cpu_before = server.project().write_key, cpu_seconds(server.process.pid)
        with serving(daphne, scratch_environment(server.home, PYTHONPATH=str(Path(__file__).parents[1])), port):
            rounds = [[asyncio.run(rate(to, key, run)) for to in (server.port, port)] for run in range(ROUNDS)]
        cpu = (cpu_seconds(server.process.pid) - cpu_before) / (sum(ours for ours, _ in rounds) * SECONDS)
    ours, ceiling = map(median, zip(*rounds, strict=True))
    figures = f"{ours:.0f}/s at {cpu * 1000:.2f} ms of CPU each", f"an empty application's {ceiling:.0f}/s"
    report("todo_write posts", *figures, ours / ceiling, at_least=0.25)


if __name__ == "__main__":
    main()
