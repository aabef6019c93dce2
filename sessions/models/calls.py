from datetime import timedelta
from functools import cached_property
from typing import NamedTuple

from django.db import models
from django.db.models import Q

from sessions.db.rows import Row
from sessions.models.answers import Answer
from sessions.models.people import Project
from sessions.models.session import AgentSession
from todoboard.audit.calls.facts import Facts
from todoboard.audit.runs import Run
from todoboard.audit.single_call import run_shown_by
from todoboard.audit.timeline import CallRecord


class PolledCommand(NamedTuple):
    """The call that started the command on which a poll reports."""

    call: "ToolCall"
    is_certain: bool


class ToolCall(Row):
    """What lists need to know of a call. Its input and result stay in the log."""

    class Outcome(models.TextChoices):
        RUNNING = "running", "No result"
        OK = "ok", "OK"
        FAILED = "failed"
        REFUSED = "refused"
        UNREADABLE = "unreadable"

    class Family(models.TextChoices):
        SHELL = "shell", "Shell commands"
        SCRIPT = "script", "Scripts"
        EDIT = "edit", "Edits"
        READ = "read", "Reads and searches"
        PLAN = "plan", "Todo lists"
        ASK = "ask", "Questions"
        DELEGATE = "delegate", "Subagents"
        OTHER = "other", "Other tools"

    session = models.ForeignKey(AgentSession, models.CASCADE, related_name="calls", db_index=False)
    root = models.ForeignKey(AgentSession, models.CASCADE, related_name="all_calls", db_index=False)
    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    call_id = models.CharField(max_length=256)
    seq = models.PositiveBigIntegerField(help_text="Its first event's position in the log, which breaks ties in time.")
    tool = models.CharField(max_length=256, blank=True)
    family = models.CharField(max_length=16, choices=Family, default=Family.OTHER)
    process = models.CharField(max_length=256, blank=True, help_text="The id of the command that it left running.")
    polls = models.CharField(max_length=256, blank=True, help_text="The id of the command that it reports on.")
    headline = models.TextField(blank=True)
    started_at = models.DateTimeField()
    finished_at = models.DateTimeField(null=True, blank=True)
    outcome = models.CharField(max_length=16, choices=Outcome)
    shown_outcome = models.CharField(
        max_length=16,
        choices=Outcome,
        default=Outcome.OK,
        help_text="What pages mark and filter it by. A check that failed counts, even if a pipe hid its exit code.",
    )
    exit_code = models.BigIntegerField(null=True, blank=True)
    plan_of = models.ForeignKey(
        AgentSession,
        models.CASCADE,
        null=True,
        blank=True,
        related_name="todo_calls",
        db_index=False,
        help_text="For a todo call, the agent whose list it addresses.",
    )
    plan_note = models.TextField(blank=True, help_text="What a todo call changed, or why it changed nothing.")
    # Text, not JSONField: pydantic reads it directly, and equal texts are parsed once.
    facts_json = models.TextField("facts", default="{}", help_text="What the audit's rules know of it.")
    bears_on_outcome = models.BooleanField(default=False, help_text="It did more than read or plan.")
    has_actions = models.BooleanField(default=False, help_text="It reached beyond the machine, or cannot be undone.")
    failure = models.TextField(blank=True, help_text="Its command and how it failed, worded alike in every session.")

    polled: PolledCommand | None = None
    """Set by `queries.polls.name_polled_commands`."""
    answer: Answer | None = None
    """Set by `queries.answers.add_answers`."""

    class Meta:
        constraints = [models.UniqueConstraint(fields=["session", "call_id"], name="one_call_per_id")]
        indexes = [
            models.Index(fields=["session", "started_at", "seq"], name="calls_of_session"),
            models.Index(fields=["root", "started_at", "seq"], name="calls_with_subagents"),
            models.Index(
                fields=["root", "started_at", "seq"],
                condition=Q(shown_outcome__in=["failed", "refused", "unreadable"]),
                name="failed_calls",
            ),
            models.Index(fields=["project", "started_at"], name="calls_by_time"),
            models.Index(
                fields=["project", "shown_outcome", "started_at"],
                condition=~Q(shown_outcome="ok"),
                name="calls_by_outcome",
            ),
            models.Index(fields=["project", "tool", "started_at"], name="calls_by_tool"),
            models.Index(fields=["project", "family", "started_at"], name="calls_by_family"),
            models.Index(fields=["session", "process", "started_at"], condition=~Q(process=""), name="process_starts"),
            models.Index(fields=["session", "polls", "started_at"], condition=~Q(polls=""), name="process_polls"),
            models.Index(fields=["plan_of", "started_at"], condition=Q(plan_of__isnull=False), name="todo_calls"),
            models.Index(
                fields=["root", "started_at", "seq"], condition=Q(bears_on_outcome=True), name="outcome_calls"
            ),
            models.Index(fields=["root", "started_at", "seq"], condition=Q(has_actions=True), name="action_calls"),
            models.Index(fields=["root", "started_at"], condition=~Q(failure=""), name="named_failures"),
        ]

    def __str__(self) -> str:
        return f"{self.tool} {self.gist}".strip() or self.call_id

    def get_absolute_url(self) -> str:
        return self.session.url_at(call=self.call_id)

    @cached_property
    def facts(self) -> Facts:
        return Facts.model_validate_json(self.facts_json)

    @property
    def run(self) -> Run | None:
        """The check whose result it shows."""
        return run_shown_by(CallRecord("", self.call_id, self.tool, self.headline, self.started_at, self.facts))

    @property
    def gist(self) -> str:
        return self.gist_of_poll(self.polled.call.headline) if self.polled else self.plan_note or self.headline

    def gist_of_poll(self, command: str) -> str:
        """The command that it reports on, and whatever it typed into it."""
        doubt = "" if self.polled and self.polled.is_certain else "probably "
        typed = "" if self.headline in ("", self.polls) else f" ← {self.headline}"
        return f"↳ {doubt}{command}{typed}"

    @property
    def is_awaited(self) -> bool:
        """Whether it waits for a person's permission or answer."""
        return not self.finished_at and any(wait.call_id == self.call_id for wait in self.session.waits)

    @property
    def duration(self) -> timedelta | None:
        return max(self.finished_at - self.started_at, timedelta()) if self.finished_at else None
