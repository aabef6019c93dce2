"""Formats durations, counts, money and names, for templates and for the Markdown report."""

from datetime import date, timedelta
from decimal import Decimal
from typing import Any

import orjson

from sessions.models import AgentSession

_STATE_NAMES = {"waiting": "Needs you", "idle": "Your turn", "silent": "Quiet", "failed": "Turn failed"}
_UNITS = ((2 * 86400, 86400, "d"), (2 * 3600, 3600, "h"), (60, 60, "min"))


def span(length: timedelta) -> str:
    """Format a duration in one unit. `static/js/ages.js` words it the same."""
    seconds = max(int(length.total_seconds()), 0)
    return next((f"{seconds // size} {unit}" for least, size, unit in _UNITS if seconds >= least), f"{seconds} s")


def fine_span(length: timedelta) -> str:
    """Format a duration, with tenths of a second when it is under ten seconds."""
    seconds = round(length.total_seconds(), 1)
    return f"{seconds:.1f} s" if seconds < 10 else span(timedelta(seconds=seconds))


def state_name(state: str) -> str:
    """Return the label that pages show for a session's state."""
    return _STATE_NAMES.get(state, state.capitalize())


def as_text(value: Any) -> str:
    """Return a string as it is, and any other value as indented JSON."""
    return value if isinstance(value, str) else orjson.dumps(value, option=orjson.OPT_INDENT_2).decode()


def tokens(count: int) -> str:
    """Format a token count, such as `12k` or `1.5M`."""
    if count < 1000:
        return str(count)
    return f"{count / 1000:.0f}k" if count < 999_500 else f"{count / 1_000_000:.1f}M"


def dollars(cost: Decimal | None) -> str:
    """Format a cost in dollars, or "" if it is unknown."""
    if cost is None:
        return ""
    return "<$0.01" if 0 < cost < Decimal("0.005") else f"${cost:,.2f}"


def verdict_name(verdict: str) -> str:
    """Return the label that pages show for a step's verdict."""
    return verdict.replace("_", " ")


def within(text: str, session: AgentSession) -> str:
    """Make the paths in a text relative to the session's working folder."""
    prefix = session.folder_prefix
    return text.removeprefix(f"cd {prefix[:-1]} && ").replace(prefix, "") if prefix else text


def short_date(day: date, *, with_year: bool) -> str:
    return f"{day.day} {day:%b} {day.year}" if with_year else f"{day.day} {day:%b}"
