import uuid
from urllib.parse import urlsplit

from django.db import models
from django.utils import timezone

from sessions.models.people import Project
from sessions.models.session import AgentSession


class Topic(models.TextChoices):
    WAITING = "waiting", "An agent waits for a person"
    FINDING = "finding", "The audit has a new finding"
    REVIEW_REQUESTED = "review_requested", "A plan awaits review"
    TEST = "test", "Someone asked for a test message"


class Webhook(models.Model):
    project = models.OneToOneField(Project, models.CASCADE, related_name="webhook")
    url = models.CharField(max_length=2000)
    secret = models.CharField(max_length=64, help_text="Signs each message, so it cannot be stored hashed.")
    topics = models.JSONField(default=list)

    def __str__(self) -> str:
        return self.host

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""


class Notification(models.Model):
    """One message for a webhook. It is worded as it is sent, so that it holds no text that erasure would miss.

    The row outlasts the delivery by some days, and keeps the same news from being queued again.
    """

    class Status(models.TextChoices):
        PENDING = "pending"
        DELIVERED = "delivered"
        OVERTAKEN = "overtaken", "No longer true"
        FAILED = "failed", "Given up"

    WAIT = "wait:"
    """Starts the `subject` of a wait, whose topic is a request for review if the agent waits with a plan."""

    uid = models.UUIDField(default=uuid.uuid4, editable=False)
    webhook = models.ForeignKey(Webhook, models.CASCADE, related_name="notifications")
    session = models.ForeignKey(AgentSession, models.CASCADE, null=True, blank=True, related_name="+", db_index=False)
    topic = models.CharField(max_length=32, choices=Topic)
    subject = models.CharField(max_length=80, blank=True, help_text="Which wait, finding or request of that session.")
    created_at = models.DateTimeField(default=timezone.now)
    status = models.CharField(max_length=16, choices=Status, default=Status.PENDING)
    due_at = models.DateTimeField(default=timezone.now)
    attempts = models.PositiveSmallIntegerField(default=0)
    error = models.CharField(max_length=400, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["session", "topic", "subject"], name="one_notification_each")]
        indexes = [models.Index(fields=["due_at"], condition=models.Q(status="pending"), name="pending_notifications")]

    def __str__(self) -> str:
        return f"{self.topic} for {self.webhook}"

    @property
    def is_wait(self) -> bool:
        return self.subject.startswith(self.WAIT)
