"""Runs the recurring jobs in `sessions.jobs`, each in a thread of its own so that a slow one delays no other."""

import logging
import pkgutil
import threading
import time
from collections.abc import Callable
from datetime import timedelta
from functools import cache
from typing import TypeVar

from django.db import InterfaceError, OperationalError, connection

from sessions import jobs, lazy

logger = logging.getLogger(__name__)

Job = TypeVar("Job", bound=Callable[[], object])

_FIRST_RUN_WITHIN = timedelta(seconds=5)
_schedule: dict[Callable[[], object], timedelta] = {}


def every(pause: timedelta) -> Callable[[Job], Job]:
    """Run a function again and again. Every server process does, so it must be safe to run twice at once."""

    def register(job: Job) -> Job:
        _schedule[job] = pause
        return job

    return register


@cache
def start() -> None:
    for module in pkgutil.iter_modules(jobs.__path__):
        lazy.load(f"{jobs.__name__}.{module.name}")
    for job, pause in _schedule.items():
        threading.Thread(target=_repeat, args=[job, pause], name=job.__name__, daemon=True).start()


def _repeat(job: Callable[[], object], pause: timedelta) -> None:
    time.sleep(min(pause, _FIRST_RUN_WITHIN).total_seconds())
    is_waiting = False
    while True:
        try:
            job()
            is_waiting = False
        except (OperationalError, InterfaceError):
            if not is_waiting:
                logger.warning("%s waits for the database", job.__name__)
            is_waiting = True
        except Exception:
            logger.exception("%s failed, and will run again", job.__name__)
        finally:
            connection.close()
        time.sleep(pause.total_seconds())
