"""The same call keeps failing the same way, with no change between."""

from collections import defaultdict
from collections.abc import Sequence

from todoboard.audit.findings import Finding, code
from todoboard.audit.scopes import LATEST_CALLS, LatestCallsRule
from todoboard.audit.timeline import CallRecord

REPEATS = 4


def find(latest: Sequence[CallRecord]) -> Finding | None:
    """The longest streak of identical failures. A change, or a different result, ends a streak."""
    streaks: dict[str, list[CallRecord]] = defaultdict(list)
    moved_on: set[tuple[str, str] | str] = set()
    for record in latest:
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
    times = f"{'at least ' * (streak[-1] is latest[-1] and len(latest) >= LATEST_CALLS)}{len(streak)} times"
    message = f"{code(call)} failed {times} in a row" + (f": {failure.complaint}" if failure.complaint else ".")
    return Finding.of(RULE.kind, "Stuck", message, evidence=streak[::-1], key=f"{failure.request}:{failure.manner}")


def _has_enough_failures(latest: Sequence[CallRecord]) -> bool:
    return sum(record.facts.failure is not None for record in latest) >= REPEATS


RULE = LatestCallsRule(
    kind="stuck",
    label="Stuck",
    find=find,
    is_triggered_by=lambda facts: facts.failure is not None,
    keeps_watching=_has_enough_failures,
)
