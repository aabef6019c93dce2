"""Time from the command to its first page, and idle memory, beside agentsview. `--phoenix` adds Phoenix."""

import sys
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

ROUNDS = 5
IDLE_SECONDS = 6  # Long enough for our background jobs to have run once.


def todoboard(home: Path) -> AbstractContextManager[peers.Running]:
    port = free_port()
    return peers.serving([TODOBOARD, "serve", "--port", str(port)], scratch_environment(home), port)


def first_and_later(start: Start) -> tuple[float, float, float]:
    """Seconds for a first start, seconds for a later one, and idle MB after that."""
    with scratch() as home:
        with start(home) as running:
            first = running.seconds_to_first_page
        with start(home) as running:
            time.sleep(IDLE_SECONDS)
            return first, running.seconds_to_first_page, memory_mb(running.pid)


def main() -> None:
    rounds = [(first_and_later(todoboard), first_and_later(peers.agentsview)) for _ in range(ROUNDS)]
    ours, theirs = ([median(values) for values in zip(*runs, strict=True)] for runs in zip(*rounds, strict=True))
    rows = [("first start", "{:.2f} s", 2.8), ("later start", "{:.2f} s", 2.8), ("idle memory", "{:.0f} MB", 1)]
    for (work, unit, target), mine, agentsviews in zip(rows, ours, theirs, strict=True):
        report(work, unit.format(mine), f"agentsview's {unit.format(agentsviews)}", mine / agentsviews, at_most=target)
    if "--phoenix" in sys.argv:
        print("     Phoenix: first start {:.1f} s, later {:.1f} s, {:.0f} MB".format(*first_and_later(peers.phoenix)))


if __name__ == "__main__":
    main()
