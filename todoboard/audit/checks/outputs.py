"""Finds the summary lines in a command's output that say whether a check passed."""

import re
from collections.abc import Container, Iterator
from functools import lru_cache

from pydantic import BaseModel, ConfigDict

from todoboard.audit.checks.tables import Kind, Marker, Tables
from todoboard.regex import regex

_HEAD_CHARS = 16_000
_TAIL_CHARS = 48_000
_LINE_CHARS = 300
_COLOUR = regex(r"\x1b\[[\d;?]*[A-Za-z]")
# As mise, Turborepo, pnpm and Docker Compose put before each line of a task.
_RUNNER_PREFIX = regex(r"\[[\w:./@ -]+\] +|[\w@/.-]+[: ][\w:-]+: +|[\w-]+ +\| +")


class Signal(BaseModel):
    """A pass or failure that output reports for one kind of check, with its count."""

    model_config = ConfigDict(frozen=True)

    kind: Kind
    passed: bool
    count: int | None = None
    times: int = 1
    """How many lines said so."""
    partial: bool = False
    """Such a line comes for each suite or package, so more may follow."""


def signals_in(output: str, tables: Tables, ignoring: Container[str | None] = ()) -> tuple[Signal, ...]:
    """Return one signal for each kind and outcome in the output, in the order in which they were last seen."""
    seen: dict[tuple[Kind, bool], tuple[int | None, int, bool]] = {}
    for line, marker, match in _marked_lines(output, tables):
        if line in ignoring:
            continue
        key = (marker.kind, marker.passed)
        earlier, times, _ = seen.pop(key, (None, 0, False))
        digits, partial = next(filter(None, match.groups()), ""), line.startswith(tables.per_suite)
        count = int(digits) if digits.isdecimal() and len(digits) < 10 else None
        if count and earlier and partial:
            count += earlier
        seen[key] = count or earlier, times + 1, partial
    return tuple(
        Signal(kind=kind, passed=passed, count=count, times=times, partial=partial)
        for (kind, passed), (count, times, partial) in seen.items()
    )


def plain_lines(output: str) -> list[str]:
    """Return the non-blank lines of output without colour codes. Long lines and long output are truncated."""
    return list(_plain_lines(output))


@lru_cache(maxsize=2)  # Several readers go over one call's output in turn.
def _plain_lines(output: str) -> list[str]:
    if len(output) > _HEAD_CHARS + _TAIL_CHARS:
        output = f"{output[:_HEAD_CHARS]}\n{output[-_TAIL_CHARS:]}"
    return [text for line in _COLOUR.sub("", output).splitlines() if (text := line.strip()[:_LINE_CHARS])]


def _marked_lines(output: str, tables: Tables) -> Iterator[tuple[str, Marker, re.Match[str]]]:
    for line in plain_lines(output):
        found = tables.marker_of(line)
        if not found and (prefix := _RUNNER_PREFIX.match(line)):
            found = tables.marker_of(line := line[prefix.end() :])
        if found:
            yield line, *found
