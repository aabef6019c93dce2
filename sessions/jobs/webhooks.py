from datetime import timedelta

from sessions.actions import webhooks
from sessions.jobs.runner import every


@every(timedelta(seconds=2))
def deliver_notifications() -> None:
    webhooks.deliver_due()


@every(timedelta(hours=1))
def forget_old_notifications() -> None:
    webhooks.forget_old()
