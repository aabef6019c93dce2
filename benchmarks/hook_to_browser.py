"""The time from an agent starting its hook to the new step arriving on a board's websocket. The target is 300 ms.

Run `.venv/bin/python -m benchmarks.hook_to_browser`. Between hooks, the same step is posted straight to the server,
which shows how much of the time is the client's.
"""

import random
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median, quantiles

from websockets.sync.client import ClientConnection, connect

from tests.client.machine import Machine, scratch_machine, todo_write
from tests.support.server import Project, Server

ROUNDS = 60
TARGET_SECONDS = 0.3


def by_hook(machine: Machine, step: str) -> None:
    machine.hook("claude-code", todo_write("hooked", step, (step, "in_progress")))


def by_post(project: Project, step: str) -> None:
    project.post("/api/v1/todo_write", {"session": "posted", "todos": [{"content": step, "status": "in_progress"}]})


def time_to_board(board: ClientConnection, send: Callable[[str], None], step: str) -> float:
    started = time.perf_counter()
    send(step)
    while step not in str(board.recv(timeout=30)):
        pass
    return time.perf_counter() - started


def measure(server: Server, machine: Machine) -> float:
    project = server.project()
    machine.use(server.url, project.write_key)
    cookie = "; ".join(f"{name}={value}" for name, value in server.signed_in().cookies.items())
    options = {"origin": server.url, "additional_headers": {"Cookie": cookie}, "proxy": None}
    ways = {"hook": partial(by_hook, machine), "post": partial(by_post, project)}
    times: dict[str, list[float]] = {name: [] for name in ways}
    pauses = random.Random(0)  # Uneven, so that no round is in step with the sender's polling.
    with connect(f"ws://127.0.0.1:{server.port}/ws/board", **options) as board:
        first = time_to_board(board, ways["hook"], "first-step")
        for number in range(ROUNDS):
            for name, send in ways.items():
                time.sleep(pauses.uniform(0.15, 0.3))
                times[name].append(time_to_board(board, send, f"step-{name}-{number:04}"))
    print(f"first hook, which starts the sender: {first * 1000:.0f} ms")
    for name, seconds in times.items():
        middle, slow = median(seconds), quantiles(seconds, n=20)[-1]
        print(f"{name}: median {middle * 1000:.0f} ms, 95th percentile {slow * 1000:.0f} ms")
    print(f"a hook takes {median(times['hook']) / median(times['post']):.1f} times as long as a post")
    return median(times["hook"])


def main() -> int:
    with tempfile.TemporaryDirectory() as folder, scratch_machine(Path(folder, "agent")) as machine:
        server = Server(folder).start()
        try:
            return int(measure(server, machine) > TARGET_SECONDS)
        finally:
            server.stop()


if __name__ == "__main__":
    sys.exit(main())
