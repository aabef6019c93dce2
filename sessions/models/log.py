from typing import Self

from django.db import models

from sessions.db.rows import Row
from sessions.models.people import Project
from sessions.models.session import AgentSession
from todoboard.events import feeds
from todoboard.events.payloads import event_from
from todoboard.events.types import Event

PERSON = "person:"
"""Starts the `writer` of a person's entry. No key's prefix holds a colon."""


class Link(Row):
    """One link of an append-only hash chain."""

    seq = models.PositiveBigIntegerField("position")
    type = models.CharField(max_length=32)
    at = models.DateTimeField()
    writer = models.CharField(max_length=200, help_text="A key's prefix, a person, or a part of todoboard.")
    # Text, not JSONField: the digest is over these exact bytes.
    payload = models.TextField(blank=True, help_text="Once erased, an event's has no content and an act's is empty.")
    salt = models.CharField(max_length=32, blank=True, help_text="Empty once erased.")
    digest = models.CharField(max_length=64)
    hash = models.CharField(max_length=64)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return f"{self.type} {self.seq}"

    @property
    def is_erased(self) -> bool:
        return not self.salt

    @property
    def author(self) -> str:
        return self.writer.removeprefix(PERSON)


class LogEventQuerySet(models.QuerySet["LogEvent"]):
    def by_agents(self) -> Self:
        return self.exclude(feed=feeds.LOG_ENTRY)

    def entries(self) -> Self:
        return self.filter(feed=feeds.LOG_ENTRY)


class LogEvent(Link):
    """An agent's event or a person's entry, in a session's log. Everything else about the session is projected."""

    session = models.ForeignKey(AgentSession, models.CASCADE, related_name="log", db_index=False)
    agent = models.CharField(max_length=256, blank=True)
    feed = models.CharField(max_length=64, blank=True, help_text="Empty for a person's act.")
    source_id = models.CharField(max_length=256, blank=True, help_text="Recognises a resend.")
    call_id = models.CharField(max_length=256, blank=True)
    received_at = models.DateTimeField()

    objects = LogEventQuerySet.as_manager()

    class Meta:
        verbose_name = "event"
        constraints = [models.UniqueConstraint(fields=["session", "seq"], name="one_event_per_position")]
        indexes = [
            models.Index(fields=["session", "source_id"], name="events_by_source_id"),
            models.Index(fields=["session", "call_id"], name="events_by_call"),
            models.Index(fields=["session", "at"], name="events_by_time"),
            models.Index(fields=["session", "seq"], condition=models.Q(feed=feeds.LOG_ENTRY), name="acts_by_session"),
        ]

    @property
    def is_entry(self) -> bool:
        return self.feed == feeds.LOG_ENTRY

    def as_event(self, session_name: str) -> Event:
        return event_from(session_name, self, self.payload)


class ProjectEvent(Link):
    """A change of a project's access or settings, or the erasure of one of its sessions."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="log", db_index=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "seq"], name="one_project_event_per_position")]


class EntryProjection(models.Model):
    """A row made from one entry. A rebuild deletes it, and makes it again under the same primary key."""

    record = models.OneToOneField(LogEvent, models.CASCADE, primary_key=True, related_name="+")

    class Meta:
        abstract = True
