"""Notices the listeners that have gone without a word, and the answers that were never collected or acknowledged."""

from datetime import timedelta

from django.conf import settings

from sessions.actions.answers import settling
from sessions.actions.answers.polling import THIS_PROCESS
from sessions.jobs.runner import every


@every(timedelta(seconds=2))
def settle_answers() -> None:
    settling.end_leases(only_process=None if settings.CONFIG.redis_url else THIS_PROCESS)
    settling.settle_lapsed()


@every(timedelta(minutes=1))
def forget_old_prompts() -> None:
    settling.forget_old_prompts()
