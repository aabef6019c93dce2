from ipaddress import ip_network

import pytest
from django.utils import timezone

from sessions.actions import webhooks
from sessions.models import Notification
from sessions.models.webhooks import Topic
from tests.sessions.webhooks.receiver import Receiver


@pytest.fixture
def receiver():
    with Receiver() as receiver:
        yield receiver


@pytest.fixture
def allow(settings):
    def set_networks(*networks):
        settings.CONFIG = settings.CONFIG.model_copy(update={"webhook_networks": list(map(ip_network, networks))})

    return set_networks


@pytest.fixture
def hook(team, receiver, allow):
    allow("127.0.0.1")
    return webhooks.set_webhook(team.project, receiver.url, Topic.values, by=team.owner)


@pytest.fixture
def deliver(receiver):
    """Makes one attempt at everything that is pending, without the waits. Returns all that has arrived."""

    def attempt_each():
        pending = Notification.objects.filter(status="pending")
        for _ in range(pending.update(due_at=timezone.now())):
            webhooks.deliver_due()
        return receiver.messages

    return attempt_each
