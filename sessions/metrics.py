"""The Prometheus metrics at `/metrics`. None names a project, a session or a person."""

import os

from prometheus_client import REGISTRY, CollectorRegistry, Counter, Gauge, Histogram, generate_latest, multiprocess

QUEUE_DEPTH = Gauge("todoboard_write_queue_depth", "Requests that wait for the writer.", multiprocess_mode="livesum")
OPEN_SOCKETS = Gauge("todoboard_open_sockets", "Pages that follow changes.", multiprocess_mode="livesum")
COMMIT_SECONDS = Histogram(
    "todoboard_commit_seconds",
    "The time to log, project and commit one group of requests.",
    buckets=(0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10),
)
EVENTS = Counter("todoboard_events", "Events committed.")
EVENTS_BY_WORKERS = Counter("todoboard_history_events", "Those of the events that worker processes folded.")
COMMITS_BY_PROCESS = Counter("todoboard_process_commits", "Groups that a second process committed, under load.")
WRITES_TURNED_AWAY = Counter("todoboard_writes_turned_away", "Requests that got 503.", ["cause"])


def exposition() -> bytes:
    """The metrics in Prometheus's text format, summed over all worker processes."""
    if "PROMETHEUS_MULTIPROC_DIR" not in os.environ:
        return generate_latest(REGISTRY)
    registry = CollectorRegistry()
    multiprocess.MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    return generate_latest(registry)
