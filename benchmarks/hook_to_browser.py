"""The time from an agent starting its hook to the new step arriving on a board's websocket.

A session's first step finds no sender running, and has to start one. Between hooks, the same step is posted straight
to the server, which shows how much of the time is the client's.
"""

import random
import time
from collections.abc import Callable
from functools import partial
from statistics import median, quantiles

from websockets.sync.client import ClientConnection, connect

from benchmarks.measure import report, running_server, scratch
from tests.client.machine import Machine, scratch_machine, todo_write
from tests.support.server import Project, Server

ROUNDS = 60
FIRST_STEPS = 15
TARGET_SECONDS = 0.3


def by_hook(machine: Machine, session: str, step: str) -> None:
    machine.hook("claude-code", todo_write(session, step, (step, "in_progress")))


def by_post(project: Project, step: str) -> None:
    project.post("/api/v1/todo_write", {"session": "posted", "todos": [{"content": step, "status": "in_progress"}]})


def time_to_board(board: ClientConnection, send: Callable[[str], None], step: str) -> float:
    started = time.perf_counter()
    send(step)
    while step not in str(board.recv(timeout=30)):
        pass
    return time.perf_counter() - started


def measure(server: Server, machine: Machine) -> None:
    project = server.project()
    machine.use(server.url, project.write_key)
    cookie = "; ".join(f"{name}={value}" for name, value in server.signed_in().cookies.items())
    options = {"origin": server.url, "additional_headers": {"Cookie": cookie}, "proxy": None}
    ways = {"hook": partial(by_hook, machine, "hooked"), "post": partial(by_post, project)}
    times: dict[str, list[float]] = {name: [] for name in ways}
    pauses = random.Random(0)  # Uneven, so that no round is in step with the sender's polling.
    with connect(f"ws://127.0.0.1:{server.port}/ws/board", **options) as board:
        firsts = []
        for number in range(FIRST_STEPS):
            machine.stop_senders()
            firsts.append(time_to_board(board, partial(by_hook, machine, f"new-{number}"), f"first-{number:04}"))
            machine.drained()
        for number in range(ROUNDS):
            for name, send in ways.items():
                time.sleep(pauses.uniform(0.15, 0.3))
                times[name].append(time_to_board(board, send, f"step-{name}-{number:04}"))
    print(f"     the first step that this server ever got: {firsts[0] * 1000:.0f} ms")
    for name, seconds in times.items():
        middle, slow = median(seconds), quantiles(seconds, n=20)[-1]
        print(f"     by {name}: median {middle * 1000:.0f} ms, 95th percentile {slow * 1000:.0f} ms")
    first, later = median(firsts), median(times["hook"])
    report("a later step", f"{later * 1000:.0f} ms", "the 300 ms allowed", later / TARGET_SECONDS, at_most=1)
    figures = f"{first * 1000:.0f} ms", f"a later one's {later * 1000:.0f} ms"
    report("a session's first step", *figures, first / later, at_most=3)


def main() -> None:
    with running_server() as server, scratch() as folder, scratch_machine(folder / "agent") as machine:
        measure(server, machine)


if __name__ == "__main__":
    main()
