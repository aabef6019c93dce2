"""Loading many sessions' rows so that one corrupt session costs only its own."""

import logging
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from django.db import InterfaceError, OperationalError

logger = logging.getLogger(__name__)

Item = TypeVar("Item")
Loaded = TypeVar("Loaded")

DATABASE_OUTAGE = (OperationalError, InterfaceError)
"""Errors that are not the fault of any one session or page."""


def load_around_faults(
    items: Sequence[Item],
    load: Callable[[Sequence[Item]], Iterable[Loaded]],
    instead: Callable[[Item], Iterable[Loaded]],
    what: str,
) -> list[Loaded]:
    """Load items in bulk. If that fails, bisect to find those at fault, log each as `what`, and use `instead`."""
    try:
        return list(load(items))
    except DATABASE_OUTAGE:
        raise
    except Exception:
        if middle := len(items) // 2:
            halves = (items[:middle], items[middle:])
            return [loaded for half in halves for loaded in load_around_faults(half, load, instead, what)]
        logger.exception("Could not load %s %s.", what, [getattr(item, "pk", item) for item in items])
        return [loaded for item in items for loaded in instead(item)]
