import uuid
from urllib.parse import urlsplit

from django.db import models
from django.utils import timezone

from sessions.models.people import Project, User
from sessions.models.session import AgentSession


class Topic(models.TextChoices):
    WAITING = "waiting", "An agent waits for a person"
    FINDING = "finding", "The audit has a new finding"
    REVIEW_REQUESTED = "review_requested", "A plan awaits review"
    TEST = "test", "Someone asked for a test message"


class Webhook(models.Model):
    """An address that gets messages: a project's, or a person's own, which hears only of their agents' waits."""

    class Format(models.TextChoices):
        NTFY = "ntfy", "ntfy"
        SLACK = "slack", "Slack, or another service that takes its format"

    project = models.OneToOneField(Project, models.CASCADE, null=True, blank=True, related_name="webhook")
    user = models.OneToOneField(User, models.CASCADE, null=True, blank=True, related_name="webhook")
    url = models.CharField(max_length=2000)
    secret = models.CharField(max_length=64, help_text="Signs each message, so it cannot be stored hashed.")
    topics = models.JSONField(default=list)
    format = models.CharField(max_length=16, choices=Format, default=Format.SLACK)
    # Someone at the terminal answers most prompts in five seconds, and late events clear most passing findings.
    delay = models.PositiveIntegerField(default=5, help_text="The seconds for which a message is held back.")
    quotes_agents = models.BooleanField(default=True, help_text="Messages hold titles, questions and commands.")

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=models.Q(project=None) ^ models.Q(user=None), name="webhook_of_project_or_person"
            )
        ]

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
        constraints = [
            models.UniqueConstraint(fields=["session", "topic", "subject", "webhook"], name="one_notification_each")
        ]
        indexes = [models.Index(fields=["due_at"], condition=models.Q(status="pending"), name="pending_notifications")]

    def __str__(self) -> str:
        return f"{self.topic} for {self.webhook}"

    @property
    def is_wait(self) -> bool:
        return self.subject.startswith(self.WAIT)
