"""Starting a process's background services. Daphne sends no lifespan events, so our server calls this."""

from functools import cache

from django.conf import settings

from sessions.ingest.waiters import waiters
from sessions.jobs import runner
from sessions.live.hub import hub
from sessions.signals import Changes


@cache
def start_services() -> None:
    """Start the job runner and, if Redis is configured, the relay. Later calls do nothing."""
    runner.start()
    if settings.CONFIG.redis_url:
        from sessions.live.relay import Relay  # Needs the `postgres` extra.

        Relay(settings.CONFIG.redis_url, _pass_on).start()


def _pass_on(changes: Changes) -> None:
    hub.notify(changes)
    waiters.notify(changes)
