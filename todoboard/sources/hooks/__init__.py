"""The shared code that translates hook payloads into events. Each agent's own is in its `hooks.py`.

The hook runs these on every tool call, so they import only the standard library, and little of that.
"""

from __future__ import annotations

from todoboard.sources.agents import load
from todoboard.sources.hooks.report import Report

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any


def translate(agent: str, payload: dict[str, Any], now: int, environment: Mapping[str, str]) -> Report:
    """Translate one of an agent's hook payloads into events.

    `now` is in microseconds since the epoch; `environment` is the one that the agent gave its hook.
    """
    report = Report(agent, now)
    load(agent, "todoboard.sources.{}.hooks", "translate")(payload, report, environment)
    return report
