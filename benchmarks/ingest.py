"""Single `todo_write` posts from 32 clients, beside the same requests to an empty ASGI application on Daphne.

On PostgreSQL, also with several workers.
"""

import asyncio
import os
import sys
import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.load import poster, progress
from benchmarks.measure import cpu_seconds, family_of, report, running_server, scratch
from benchmarks.peers import serving
from tests.support.database import ON_POSTGRESQL
from tests.support.server import Server, scratch_environment
from tests.support.services import Redis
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


def cpu_of(server: Server) -> float:
    """Its workers count too, and the load starts one."""
    return sum(map(cpu_seconds, family_of(server.process.pid)))


def compare(server: Server, label: str) -> float:
    """Returns our rate."""
    port = free_port()
    daphne = [sys.executable, "-m", "daphne", "-v0", "-b", "127.0.0.1", "-p", str(port), "benchmarks.ingest:empty"]
    key = server.project().write_key
    with serving(daphne, scratch_environment(server.home, PYTHONPATH=str(Path(__file__).parents[1])), port):
        cpu_before = cpu_of(server)
        rounds = [[asyncio.run(rate(to, key, run)) for to in (server.port, port)] for run in range(ROUNDS)]
    cpu = (cpu_of(server) - cpu_before) / (sum(ours for ours, _ in rounds) * SECONDS)
    ours, ceiling = map(median, zip(*rounds, strict=True))
    figures = f"{ours:.0f}/s at {cpu * 1000:.2f} ms of CPU each", f"an empty application's {ceiling:.0f}/s"
    report(label, *figures, ours / ceiling, at_least=0.25)
    return float(ours)


def main() -> None:
    with running_server() as server:
        alone = compare(server, "todo_write posts")
    for workers in sorted({2, os.cpu_count() or 2} - {1}) if ON_POSTGRESQL else ():
        with Redis() as redis, scratch() as folder, Server(folder, TODOBOARD_REDIS_URL=redis.url) as server:
            together = compare(server.start("--workers", str(workers)), f"todo_write posts, {workers} workers")
        print(f"     {together / alone:.2f} times the rate of one process, with PostgreSQL on the same cores")


if __name__ == "__main__":
    main()
