import uuid
from datetime import datetime, timedelta
from functools import cache, cached_property
from typing import Self, cast

from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone
from django.utils.http import urlencode

from sessions.db.rows import Row
from sessions.models.people import Project, User
from todoboard.audit.changes.files import folder_prefix
from todoboard.audit.outcome.model import STATE_LABELS, Outcome
from todoboard.audit.outcome.working_time import Clock
from todoboard.events.summary import Summary
from todoboard.events.types import SessionState
from todoboard.events.waits.wait import Wait
from todoboard.plans.plan import Plan
from todoboard.plans.storing import plan_from
from todoboard.sources.agents import all_agents

SILENT_AFTER = timedelta(minutes=10)

SOURCE_NAMES = {name: agent.title for name, agent in all_agents().items()}


def session_path(uid: uuid.UUID) -> str:
    return f"{_sessions_path()}{uid}"


@cache
def _sessions_path() -> str:
    """Reversed once, since every row of a page and every answer to a todo call links to a session."""
    any_id = uuid.UUID(int=0)
    return reverse("session", args=[any_id]).removesuffix(str(any_id))


class AgentSessionQuerySet(models.QuerySet["AgentSession"]):
    def top_level(self) -> Self:
        return self.filter(parent=None)

    def rebuilding(self) -> Self:
        return self.filter(is_rebuilding=True)

    def rebuilt(self) -> Self:
        """The agents, subagents too, whose projections can be relied on."""
        return self.filter(is_rebuilding=False).exclude(parent__is_rebuilding=True)

    def in_state(self, state: SessionState) -> Self:
        """For top-level sessions."""
        since = timezone.now() - SILENT_AFTER
        heard_lately = Q(updated_at__gt=since, received_at__gt=since)
        if state == "working":
            return self.filter(heard_lately, state="working")
        if state == "silent":
            return self.filter(~heard_lately, state="working")
        return self.filter(state=state)


class AgentSession(Row):
    """One agent's session. A subagent is a child, and its events are in its parent's log."""

    uid = models.UUIDField("id", unique=True, default=uuid.uuid4, editable=False)
    project = models.ForeignKey(Project, models.CASCADE, related_name="sessions", db_index=False)
    parent = models.ForeignKey("self", models.CASCADE, null=True, blank=True, related_name="subagents", db_index=False)
    name = models.CharField(max_length=256, help_text="The agent's own name for the session.")
    agent = models.CharField(max_length=256, blank=True, help_text="The subagent's name.")
    owner = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")

    # The end of the log, kept on the top-level session.
    log_length = models.PositiveBigIntegerField(default=0)
    head = models.CharField("head hash", max_length=64, blank=True)
    received_at = models.DateTimeField(default=timezone.now, db_index=True)

    # The rest is projected from the log.
    projection_version = models.PositiveIntegerField(default=0)
    is_rebuilding = models.BooleanField(default=False, help_text="What is projected of it is old, or only a part.")
    replay_data = models.JSONField(default=dict)
    summary_data = models.JSONField(default=dict)
    title = models.TextField(blank=True)
    source = models.TextField(blank=True)
    repository = models.TextField(blank=True)
    branch = models.TextField(blank=True)
    model = models.TextField(blank=True, help_text="The label that the agent gave. Responses may name others.")
    person = models.TextField(blank=True, help_text="The owner's name, or else the label that the agent gave.")
    state = models.CharField(max_length=8, default="working")
    started_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now, help_text="Its latest event, or its subagents'.")
    call_count = models.PositiveIntegerField(default=0)
    plan_data = models.JSONField(default=dict)
    plan_folded_until = models.DateTimeField(null=True, blank=True)
    outcome_state = models.CharField(max_length=16, choices=list(STATE_LABELS.items()), default="cannot_tell")
    outcome_data = models.JSONField(default=dict)
    outcome_tail = models.JSONField(default=dict, help_text="The keys of its last checkpoint and of the calls since.")
    clock_data = models.JSONField(default=dict)

    objects = AgentSessionQuerySet.as_manager()

    class Meta:
        verbose_name = "session"
        constraints = [models.UniqueConstraint(fields=["project", "name", "agent"], name="one_session_per_name")]
        indexes = [
            models.Index(fields=["project", "updated_at"], condition=Q(parent=None), name="recent_sessions"),
            models.Index(fields=["project", "started_at"], condition=Q(parent=None), name="sessions_by_start"),
            # Partial, or SQLite would take `parent IS NULL` for selective, and read every session through it.
            models.Index(fields=["parent"], condition=Q(parent__isnull=False), name="subagents"),
            models.Index(fields=["project"], condition=Q(state="waiting"), name="waiting_sessions"),
            models.Index(fields=["project"], condition=Q(is_rebuilding=True), name="rebuilding_sessions"),
            models.Index(fields=["projection_version"], condition=Q(parent=None), name="sessions_by_version"),
            models.Index(
                fields=["project", "outcome_state", "updated_at"], condition=Q(parent=None), name="sessions_by_outcome"
            ),
        ]

    def __str__(self) -> str:
        return self.title.strip() or self.agent.strip() or self.name.strip() or "Unnamed session"

    def get_absolute_url(self) -> str:
        return session_path(self.uid)

    def url_at(self, **place: str | int) -> str:
        """The page, opened at an `event`, `call`, `step` or `revision`. An id is any text, so it goes in the query."""
        return f"{self.get_absolute_url()}?{urlencode(place)}"

    @cached_property
    def summary(self) -> Summary:
        return Summary.model_validate(self.summary_data)

    @cached_property
    def plan(self) -> Plan:
        return plan_from(self.plan_data)

    @cached_property
    def outcome(self) -> Outcome:
        """The main agent's covers its subagents' calls."""
        return Outcome.model_validate(self.outcome_data)

    @cached_property
    def clock(self) -> Clock:
        return Clock.model_validate(self.clock_data)

    @property
    def revision(self) -> int:
        """Without reading the whole plan."""
        return int(self.plan_data.get("revision", 0))

    @property
    def root(self) -> "AgentSession":
        return self.parent or self

    @property
    def root_id(self) -> int:
        return self.parent_id or self.pk

    @property
    def source_name(self) -> str:
        return SOURCE_NAMES.get(self.source, self.source)

    @property
    def labels(self) -> list[str]:
        """Where it runs, what runs it, and for whom."""
        return [label for label in (self.repository, self.branch, self.source_name, self.person) if label]

    @property
    def working_folder(self) -> str:
        """Its own or else its main agent's, or "" if neither is known."""
        return self.summary.label("cwd") or self.root.summary.label("cwd")

    @cached_property
    def folder_prefix(self) -> str:
        """What the full path of a file in the working folder starts with, or "" if that is not known."""
        return folder_prefix(self.working_folder)

    @property
    def heard_at(self) -> datetime:
        """The time of its latest event, unless the agent's clock is ahead of ours."""
        return min(self.updated_at, self.root.received_at)

    @property
    def duration(self) -> timedelta:
        """Its working time, which leaves out waits and idle gaps."""
        return self.clock.worked

    @property
    def is_behind_its_log(self) -> bool:
        """Whether projecting some of its events failed, and no rebuild has succeeded since."""
        return self.root.projection_version == 0 and not self.root.is_rebuilding

    @property
    def is_running(self) -> bool:
        return self.current_state() != "ended"

    @property
    def waits(self) -> list[Wait]:
        """Its open waits and its subagents', oldest first."""
        return self.summary.waits if self.current_state() == "waiting" else []

    @property
    def wait(self) -> Wait | None:
        """Its own oldest open wait."""
        return next((wait for wait in self.waits if wait.agent == self.agent), None)

    def current_state(self, now: datetime | None = None) -> SessionState:
        """End events get lost, so silence follows from the time, and a subagent ends with its parent."""
        parent = self.parent
        if parent and parent.state == "ended":
            return "ended"
        if self.state == "working" and self.heard_at <= (now or timezone.now()) - SILENT_AFTER:
            return "silent"
        return cast("SessionState", self.state)


class Dismissal(models.Model):
    """One person has put a card away until its session's next event."""

    session = models.ForeignKey(AgentSession, models.CASCADE, related_name="dismissals")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    log_length = models.PositiveBigIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["session", "user"], name="one_dismissal_per_person")]

    def __str__(self) -> str:
        return f"{self.user} dismissed {self.session}"
