"""What one event costs in a session of 20,000 calls, as a multiple of its cost in a new one.

The two sessions take turns, so other load falls on both alike.
"""

import time
from collections import defaultdict
from collections.abc import Iterator
from statistics import median

from benchmarks.measure import report, running_server
from tests.support.events import call, message, plan
from tests.support.server import Project
from todoboard.events.types import RawEvent

CALLS = 20_000
CALLS_PER_STEP = 50
ROUNDS = 40
TARGET = 1.5


def round_of_work(session: str, number: int) -> Iterator[tuple[str, RawEvent]]:
    """One of each kind of event that makes the audit read history."""
    yield "prompt", message(session, "user", f"Now part {number}.")
    yield "new plan", plan(session, f"> Run the tests of part {number}", f"Document {number:x}z")
    yield "edit", call(session, "Edit", {"file_path": "app.py"})
    yield "failing check", call(session, "Bash", {"command": "pytest"}, "3 failed in 1.0s", exit_code=1)
    yield "tick and drop", plan(session, f"x Run the tests of part {number}")
    yield "cleared plan", plan(session)


def fill(project: Project, session: str, calls: int, calls_per_step: int) -> None:
    for number in range(calls // calls_per_step):
        work = [event for _, event in round_of_work(session, number)]
        reads = [call(session, "Read", {"file_path": f"{index}.py"}) for index in range(calls_per_step - 5)]
        project.send(*work, *reads)


def main() -> None:
    times: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    with running_server() as server:
        project = server.project()
        fill(project, "long", CALLS, CALLS_PER_STEP)
        for number in range(CALLS, CALLS + ROUNDS):
            for session in ("long", f"new-{number}"):
                project.send(call(session, "Edit", {"file_path": "app.py"}))
                for kind, event in round_of_work(session, number):
                    started = time.perf_counter()
                    project.send(event)
                    times[kind][session.partition("-")[0]].append(time.perf_counter() - started)
    for kind, by_session in times.items():
        long, new = median(by_session["long"]), median(by_session["new"])
        report(kind, f"{long * 1000:.1f} ms", f"a new session's {new * 1000:.1f} ms", long / new, at_most=TARGET)


if __name__ == "__main__":
    main()
