"""Logs the OpenTelemetry spans that have waited in vain for the rest of their trace, and forgets old traces."""

import asyncio
from contextlib import suppress
from datetime import timedelta

from sessions.actions import traces
from sessions.ingest import otlp
from sessions.jobs.runner import every
from sessions.problems import Problem


@every(timedelta(seconds=2))
def log_held_spans() -> None:
    for key, trace_ids in traces.holding().items():
        if (placed := traces.place_held(key, trace_ids)).spans:
            with suppress(Problem):  # The writer is busy, so they stay held; or the key has just been revoked.
                asyncio.run(otlp.log(key, placed))


@every(timedelta(minutes=1))
def forget_old_traces() -> None:
    traces.forget_old()
