"""A session of 20,000 calls beside one of 2,000: opening its page, and taking an event. The target is 2.

Two shapes are timed: many prompts and plans, and five steps that hold every call. The sessions are asked in turn,
so that a busy machine slows both alike.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from statistics import median

import httpx

from benchmarks.measure import report, running_server, seconds_of
from tests.support.events import call
from tests.support.server import Project
from tests.support.stories import long_session

SHORT, LONG = 2_000, 20_000
ROUNDS = 21
EVENTS_A_REQUEST = 2_000
SHAPES: dict[str, Callable[[int], int]] = {"many plans": lambda calls: 50, "one plan": lambda calls: calls // 5}


@dataclass
class Session:
    project: Project
    browser: httpx.Client
    name: str
    calls: int
    url: str = ""

    def fill(self, calls_a_step: int) -> None:
        events = long_session(self.name, self.calls, calls_a_step)
        for start in range(0, len(events), EVENTS_A_REQUEST):
            self.project.send(*events[start : start + EVENTS_A_REQUEST])
        self.url = self.project.get("/api/v1/sessions", session=self.name)["items"][0]["url"]

    def get(self, query: str = "") -> None:
        self.browser.get(self.url + query).raise_for_status()

    def take_event(self) -> None:
        self.project.send(call(self.name, "Read", {"file_path": "/work/web/README.md"}, "text"))


WORK: dict[str, Callable[[Session], None]] = {
    "open": Session.get,
    "open at a call in the middle": lambda session: session.get(f"?call=call-{session.calls // 2 + 1}"),
    "open the files": lambda session: session.get("?tab=files"),
    "open the failed calls": lambda session: session.get("?tab=calls&failed"),
    "take an event": Session.take_event,
    "refresh an open page": lambda session: session.get("?refresh"),
}


def milliseconds(work: Callable[[Session], None], sessions: list[Session]) -> Iterator[float]:
    rounds = [[seconds_of(lambda: work(session)) for session in sessions] for _ in range(ROUNDS)]  # noqa: B023
    return (median(times) * 1000 for times in zip(*rounds, strict=True))


def main() -> None:
    with running_server() as server:
        project, browser = server.project(), server.signed_in()
        for shape, calls_a_step in SHAPES.items():
            sessions = [Session(project, browser, f"{shape} {calls}", calls) for calls in (SHORT, LONG)]
            for session in sessions:
                session.fill(calls_a_step(session.calls))
            for name, work in WORK.items():
                short, long = milliseconds(work, sessions)
                ours, theirs = f"{long:.0f} ms with {LONG:,} calls", f"{short:.0f} ms with {SHORT:,}"
                report(f"{shape}, {name}", ours, theirs, long / short, at_most=2)


if __name__ == "__main__":
    main()
