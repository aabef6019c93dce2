"""Puts totals into words, in which nothing unknown reads as zero."""

from datetime import timedelta

from sessions.queries.overview.totals import Totals
from sessions.rendering.formats import dollars


def cost_in_words(totals: Totals) -> str:
    """A plus says that some tokens have no price, or were not reported."""
    if totals.cost is None:
        return "unknown" if totals.sessions else "–"
    return dollars(totals.cost) + "+" * (not totals.cost_is_whole)


def cost_in_brief(totals: Totals) -> str:
    if totals.cost is None:
        return "?"
    return cost_in_words(totals) if totals.cost < 10 else f"${totals.cost:,.0f}" + "+" * (not totals.cost_is_whole)


def waiting_in_words(totals: Totals) -> str:
    least, most = totals.waited_at_least, totals.waited_at_most
    if least is None or most is None:
        return "unknown" if totals.sessions else "–"
    if totals.open_waits:  # They have no length yet, so there is no upper figure.
        return f"{length_in_words(least)}+" if least.total_seconds() >= 1 else "still waiting"
    if not most:
        return "none"
    if length_in_words(least) == length_in_words(most):
        return length_in_words(most)
    return (
        f"{length_in_words(least)} to {length_in_words(most)}"
        if least.total_seconds() >= 1
        else f"up to {length_in_words(most)}"
    )


def length_in_words(length: timedelta) -> str:
    """Finer than an age, and never in days, since these are compared and added up."""
    seconds = length.total_seconds()
    if seconds < 60:
        return f"{seconds:.0f} s"
    if seconds < 3600:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:,.{1 if seconds < 36_000 else 0}f} h"


def checked_in_words(totals: Totals) -> str:
    """Rounding never makes it all or none."""
    share = totals.checked_share
    if share is None:
        return "–"
    return f"{min(max(share, 0.01), 0.99) if 0 < share < 1 else share:.0%}"
