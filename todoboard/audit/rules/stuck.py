"""The same call keeps failing the same way, with no change between."""

from collections import defaultdict
from collections.abc import Sequence

from todoboard.audit.findings import Finding, code
from todoboard.audit.timeline import CallRecord

REPEATS = 4
WINDOW = 40
"""How many of an agent's latest calls are read."""


def find(latest: Sequence[CallRecord]) -> Finding | None:
    """`latest` are the agent's own finished calls, latest first. A change, or a new outcome, clears the finding."""
    streaks: dict[str, list[CallRecord]] = defaultdict(list)
    moved_on: set[tuple[str, str] | str] = set()
    for record in latest[:WINDOW]:
        failure = record.facts.failure
        if record.facts.changes_state:
            break
        if failure is None:
            moved_on.add((record.tool, record.headline))
        elif moved_on.isdisjoint({(record.tool, record.headline), failure.request}):
            streak = streaks[failure.request]
            if streak and (newest := streak[0].facts.failure) and newest.manner != failure.manner:
                moved_on.add(failure.request)
            else:
                streak.append(record)
    streak = max(streaks.values(), key=len, default=[])
    if len(streak) < REPEATS or (failure := streak[0].facts.failure) is None:
        return None
    record = streak[0]
    call = record.headline if record.facts.role == "command" else f"{record.tool} {record.headline}"
    times = f"{'at least ' * (streak[-1] is latest[:WINDOW][-1] and len(latest) >= WINDOW)}{len(streak)} times"
    message = f"{code(call)} failed {times} in a row" + (f": {failure.complaint}" if failure.complaint else ".")
    return Finding.of("stuck", "Stuck", message, evidence=streak[::-1], key=f"{failure.request}:{failure.manner}")


def may_be_near(latest: Sequence[CallRecord]) -> bool:
    """While this is false, only a failing call can make the agent stuck, so that other calls need no look."""
    return sum(record.facts.failure is not None for record in latest[:WINDOW]) >= REPEATS
