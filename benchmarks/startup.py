"""From starting the command to its first page, and memory a little later, beside agentsview and Phoenix."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from statistics import median

from benchmarks import peers
from benchmarks.measure import memory_mb, report, scratch
from tests.support.server import TODOBOARD, scratch_environment
from tests.support.waiting import free_port

Start = Callable[[Path], AbstractContextManager[peers.Running]]

IDLE_SECONDS = 6  # Long enough for our background jobs to have run once.


def todoboard(home: Path) -> AbstractContextManager[peers.Running]:
    port = free_port()
    return peers.serving([TODOBOARD, "serve", "--port", str(port)], scratch_environment(home), port)


def measure(start: Start, home: Path) -> tuple[float, float]:
    with start(home) as running:
        time.sleep(IDLE_SECONDS)
        return running.seconds_to_first_page, memory_mb(running.pid)


def first_and_later(start: Start, times: int) -> list[float]:
    """Seconds for a first start, seconds for a later one, and idle MB after that."""
    runs = []
    for _ in range(times):
        with scratch() as home:
            runs.append((measure(start, home)[0], *measure(start, home)))
    return list(map(median, zip(*runs, strict=True)))


def main() -> None:
    ours, theirs = first_and_later(todoboard, 3), first_and_later(peers.agentsview, 3)
    phoenix = first_and_later(peers.phoenix, 1)
    rows = [("first start", "{:.2f} s", 1.5), ("later start", "{:.2f} s", 1.5), ("idle memory", "{:.0f} MB", 1)]
    for (work, unit, target), mine, agentsviews, phoenixes in zip(rows, ours, theirs, phoenix, strict=True):
        beside = f"agentsview's {unit.format(agentsviews)} (Phoenix: {unit.format(phoenixes)})"
        report(work, unit.format(mine), beside, mine / agentsviews, at_most=target)


if __name__ == "__main__":
    main()
