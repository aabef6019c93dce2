"""Each page's time with 10,000 sessions and a million events stored, over its time with a tenth. The target is 2.

Run `.venv/bin/python -m benchmarks.scale [SESSIONS]`; with TODOBOARD_TEST_DATABASE=postgresql, on PostgreSQL.
Two real servers are filled through the API and then asked in turn, so that a busy machine slows both alike.
"""

import sys
import time
from datetime import UTC, datetime, timedelta
from statistics import median
from tempfile import TemporaryDirectory

import httpx

from benchmarks.scale_history import COMMON_WORD, EVENTS_EACH, RARE_PATH, session_events
from tests.support.server import Server

TARGET = 2
ROUNDS = 15
SESSIONS_A_REQUEST = 10
SMALL_PROJECT = range(50, 100)
WEEK_AGO = datetime.now(UTC).date() - timedelta(days=7)

PAGES = {
    "board": "/",
    "sessions list": "/sessions",
    "sessions list, by repository": "/sessions?repository=repo-3",
    "sessions list, by finding": "/sessions?finding=failed_check",
    "sessions list, by tool": "/sessions?tool=Edit",
    "sessions list, by file": f"/sessions?file={RARE_PATH}",
    "sessions list, by model": "/sessions?model=claude-opus-4-6",
    "sessions list, a week by cost": f"/sessions?since={WEEK_AGO}&sort=cost",
    "overview": "/overview",
    "overview, a week by person": "/overview?range=7d&by=person",
    "API, a week's usage": f"/api/v1/usage?since={WEEK_AGO}",
    "audit view": "/audit",
    "audit view, by tool": "/audit?tool=Bash",
    "audit view, failed calls": "/audit?outcome=failed",
    "audit view, by finding": "/audit?finding=failed_check",
    "audit view, small project": "/audit?project=small",
    "search, rare path": f"/search?q={RARE_PATH}",
    "search, common word": f"/search?q={COMMON_WORD}",
    "search, common word by repository": f"/search?q={COMMON_WORD}&repository=repo-3",
    "search, common word in a small project": f"/search?q={COMMON_WORD}&project=small",
    "API, sessions": "/api/v1/sessions",
    "API, rare path": f"/api/v1/sessions?q={RARE_PATH}",
    "API, common word": f"/api/v1/sessions?q={COMMON_WORD}",
}
# These total every session, so their time follows the history. They are shown, and have no target.
WHOLE_HISTORY = {"overview, a year": "/overview?range=365d", "sessions list, all by cost": "/sessions?sort=cost"}


def fill(server: Server, sessions: int, now: datetime) -> None:
    """Oldest first, into two large projects and a small one."""
    small, *large = (server.project(name) for name in ("small", "default", "second"))
    for first in reversed(range(0, sessions, SESSIONS_A_REQUEST)):
        project = small if first in SMALL_PROJECT else large[first // SESSIONS_A_REQUEST % 2]
        numbers = range(first, first + SESSIONS_A_REQUEST)
        project.send(*(event for number in numbers for event in session_events(number, now)))


def seconds_for(client: httpx.Client, path: str) -> float:
    started = time.perf_counter()
    client.get(path).raise_for_status()
    return time.perf_counter() - started


def compare(tenth: httpx.Client, whole: httpx.Client) -> bool:
    print(f"{'':40}{'a tenth':>10}{'whole':>10}{'ratio':>7}")
    ratios = []
    for name, path in (PAGES | WHOLE_HISTORY).items():
        rounds = [(seconds_for(tenth, path), seconds_for(whole, path)) for _ in range(ROUNDS if name in PAGES else 3)]
        small, large = map(median, zip(*rounds, strict=True))
        ratios += [large / small] * (name in PAGES)
        verdict = "  no target" if name in WHOLE_HISTORY else "  MISS" * (large / small > TARGET)
        print(f"{name:40}{small * 1000:7.0f} ms{large * 1000:7.0f} ms{large / small:7.2f}{verdict}")
    return bool(max(ratios) <= TARGET)


def main(sessions: int = 10_000) -> int:
    print(f"{sessions:,} sessions and {sessions * EVENTS_EACH:,} events; the median of {ROUNDS} requests", flush=True)
    with TemporaryDirectory() as one, TemporaryDirectory() as other, Server(one) as tenth, Server(other) as whole:
        now = datetime.now(UTC)
        fill(whole.start(), sessions, now)
        fill(tenth.start(), sessions // 10, now)
        return 0 if compare(tenth.signed_in(), whole.signed_in()) else 1


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
