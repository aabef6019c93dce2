"""Watches for the verdict that a held agent has given up its turn for, so that its listener can wake it."""

import time
from collections.abc import Callable

from todoboard.client.holding.gate import Gate
from todoboard.client.remote.line import pause

_LOOK_SECONDS = 2


class VerdictWatch:
    def __init__(self, gate: Gate) -> None:
        self._gate = gate
        self._news = ""
        self._next_look = 0.0

    def has_news(self) -> bool:
        """Cheap to call often: it asks the server every few seconds, and only while the agent is held."""
        if not self._news and time.monotonic() >= self._next_look:
            self._news = self._gate.new_verdict()
            self._next_look = time.monotonic() + _LOOK_SECONDS
        return bool(self._news)

    def wait(self, is_over: Callable[[], bool]) -> None:
        pause(float("inf"), lambda: is_over() or self.has_news())

    def take(self) -> str:
        """The words for the model, once, or ""."""
        news, self._news = self._news, ""
        return news
