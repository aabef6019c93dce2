"""What a process starts once its port is open. Daphne sends no lifespan events, so our server calls this."""

import gc
import logging
import os
from collections.abc import Iterator
from functools import cache

from django.conf import settings
from django.template import engines

from sessions import lazy
from sessions.jobs import runner
from sessions.signals import Changes

logger = logging.getLogger(__name__)

WARM_UP_AFTER_SECONDS = 0.5
"""Imports hold the interpreter's lock, so whoever was waiting for the port is served first."""


@cache
def start_relay() -> None:
    """Pass changes to and from the other processes, if Redis is configured. Later calls do nothing."""
    if not settings.CONFIG.redis_url:
        return
    from sessions.ingest.waiters import waiters
    from sessions.live.hub import hub
    from sessions.live.relay import Relay  # Needs the `postgres` extra.

    def pass_on(changes: Changes) -> None:
        hub.notify(changes)
        waiters.notify(changes)

    Relay(settings.CONFIG.redis_url, pass_on).start()


def warm_up() -> Iterator[None]:
    """Start the jobs, and import what no request has needed yet. It yields wherever requests may have a turn."""
    try:
        yield from _warm_up()
    except Exception:  # Twisted would keep it to itself.
        logger.exception("A part of todoboard could not be loaded. Install it again, and restart the server.")


def _warm_up() -> Iterator[None]:
    runner.start()
    yield
    # These two add the views and the tags to the expected modules.
    lazy.load(settings.ROOT_URLCONF)
    engines.all()
    for module in lazy.expected_modules:
        lazy.load(module)
        yield
    _let_the_writer_use_a_second_core()
    gc.freeze()  # As the server did with the earlier imports.


def _let_the_writer_use_a_second_core() -> None:
    from sessions.ingest.commit_process import CommitProcess
    from sessions.ingest.writer import writer

    if (os.cpu_count() or 1) > 1 and not writer.process:
        writer.process = CommitProcess()
