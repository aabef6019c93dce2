"""The overview's table: its rows' names and their order."""

from collections.abc import Callable
from typing import Any

from sessions.models.session import SOURCE_NAMES
from sessions.queries.overview.totals import Totals
from todoboard.audit.usage import Grouping

_FIGURES: dict[str, Callable[[Totals], Any]] = {
    "sessions": lambda totals: totals.sessions,
    "commits": lambda totals: totals.commits,
    "checked": lambda totals: totals.checked_share,
    "findings": lambda totals: totals.findings,
    "waiting": lambda totals: totals.waited_at_most,
    "tokens": lambda totals: totals.tokens,
    "cost": lambda totals: totals.cost,
}
COLUMNS = ("name", *_FIGURES)


def name_of(key: str, grouping: Grouping) -> str:
    if not key:
        return f"No {grouping} named"
    return SOURCE_NAMES.get(key, key) if grouping == "agent" else key


def groups_in_order(totals: Totals, grouping: Grouping, sort: str) -> list[tuple[str, Totals]]:
    """`sort` is a column, after a minus for the highest first. What is not known comes last either way."""
    column, descends = sort.removeprefix("-"), sort.startswith("-")
    groups = sorted(totals.by(grouping).items(), key=lambda group: name_of(group[0], grouping).casefold())
    if column == "name":
        return groups[::-1] if descends else groups
    figure = _FIGURES[column]
    known = [group for group in groups if figure(group[1]) is not None]
    known.sort(key=lambda group: figure(group[1]), reverse=descends)
    return known + [group for group in groups if figure(group[1]) is None]
