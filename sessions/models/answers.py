"""Answering agents from the board. Only `Answer` comes from the log. The rest says who is listening right now."""

from datetime import datetime
from typing import Self

from django.db import models
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from sessions.models.log import LogEvent
from sessions.models.people import User
from sessions.models.review import Signed
from sessions.models.session import AgentSession


class Lease(models.Model):
    """The presence of a program on the agent's machine. Its polls renew it, and a dropped connection ends it."""

    who = models.CharField(max_length=8, help_text="Whom the machine lets answer: `me` or `team`.")
    accepts = models.JSONField(default=list, help_text="Of `message` and `stop`.")
    holder = models.CharField(max_length=64, blank=True, help_text="Names the latest poll.")
    held_until = models.DateTimeField(null=True, blank=True, db_index=True)

    class Meta:
        abstract = True

    @property
    def is_held(self) -> bool:
        return _is_ahead(self.held_until)


class Listener(Lease):
    """What takes messages for a session: a poll that is open, or a working agent's next hook."""

    root = models.OneToOneField(AgentSession, models.CASCADE, primary_key=True, related_name="+")
    later = models.JSONField(default=list, help_text="What the next hook takes.")
    later_until = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return f"Listener of session {self.root_id}"

    @property
    def takes_later(self) -> list[str]:
        return self.later if _is_ahead(self.later_until) else []


class Prompt(Lease):
    """A prompt that an agent has offered to the board. Once closed it keeps no content, and never opens again."""

    root = models.ForeignKey(AgentSession, models.CASCADE, related_name="prompts", db_index=False)
    agent = models.CharField(max_length=256, blank=True)
    request_id = models.CharField(max_length=64)
    digest = models.CharField(max_length=64)
    kind = models.CharField(max_length=16)
    tool = models.CharField(max_length=256, blank=True)
    input = models.JSONField(null=True, blank=True)
    questions = models.JSONField(default=list)
    is_whole = models.BooleanField(default=False)
    actions = models.JSONField(default=list)
    hides_prompt = models.BooleanField(default=False)
    call_id = models.CharField(max_length=256, blank=True)
    wait_id = models.CharField(max_length=256, blank=True)
    wait_key = models.CharField(max_length=32, blank=True, help_text="Empty until its wait has been reported.")
    offered_at = models.DateTimeField(default=timezone.now, db_index=True)
    is_closed = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["root", "request_id"], name="one_prompt_per_request")]
        indexes = [models.Index(fields=["root"], condition=Q(is_closed=False), name="open_prompts")]

    def __str__(self) -> str:
        return f"Prompt {self.request_id}"

    @property
    def described_options(self) -> list[tuple[str, str]]:
        """A lone question's options that have a description, each with it."""
        if len(self.questions) != 1:
            return []
        pairs = zip(self.questions[0]["options"], self.questions[0]["descriptions"], strict=False)
        return [(option, description) for option, description in pairs if description]

    @property
    def plan(self) -> str:
        """The text of the plan that it asks about, or "" if it did not bring one."""
        plan = self.input.get("plan") if isinstance(self.input, dict) else self.input
        return plan.strip() if isinstance(plan, str) else ""


class Action(models.TextChoices):
    ALLOW = "allow", "Allowed"
    DENY = "deny", "Denied"
    ANSWER = "answer", "Answered"
    APPROVE = "approve", "Approved the plan"
    SEND_BACK = "send_back", "Sent the plan back"
    MESSAGE = "message", "Sent a message"
    STOP = "stop", "Asked it to stop"


class Result(models.TextChoices):
    DELIVERED = "delivered", "Delivered"
    UNCERTAIN = "uncertain", "Sent, but the terminal may have answered first"
    TOO_LATE = "too_late", "Not delivered: it came too late"
    REFUSED = "refused", "Not delivered: the agent's machine refused it"
    UNCOLLECTED = "uncollected", "Not delivered: the agent never fetched it"
    WITHDRAWN = "withdrawn", "Not delivered: its author had lost the right to answer"
    UNACKNOWLEDGED = "unacknowledged", "Sent, but never acknowledged"


ENDS_ITS_PROMPT = (Result.DELIVERED, Result.UNCERTAIN)
"""After these, the prompt has been answered in one place or the other."""


class AnswerQuerySet(models.QuerySet["Answer"]):
    def with_progress(self) -> Self:
        """Give each an `is_on_its_way`, which its `status` needs."""
        return self.annotate(is_on_its_way=Exists(Dispatch.objects.filter(pk=OuterRef("pk"))))


class Answer(Signed):
    """What a person told an agent from the board, and what became of it."""

    session = models.ForeignKey(AgentSession, models.CASCADE, related_name="answers")
    root = models.ForeignKey(AgentSession, models.CASCADE, related_name="all_answers", db_index=False)
    seq = models.PositiveBigIntegerField(help_text="Its position in the log.")
    answer_id = models.CharField(max_length=64)
    action = models.CharField(max_length=16, choices=Action)
    authority = models.CharField(max_length=8)
    request_id = models.CharField(max_length=64, blank=True)
    digest = models.CharField(max_length=64, blank=True)
    wait_key = models.CharField(max_length=32, blank=True)
    call_id = models.CharField(max_length=256, blank=True)
    text = models.TextField(blank=True)
    choices = models.JSONField(default=list)
    result = models.CharField(max_length=16, choices=Result, blank=True)
    settled_at = models.DateTimeField(null=True, blank=True)

    objects = AnswerQuerySet.as_manager()
    is_on_its_way: bool
    subject = ""
    """What it answered, in a line, once a query has filled that in."""

    class Meta:
        constraints = [models.UniqueConstraint(fields=["root", "seq"], name="one_answer_per_position")]
        indexes = [models.Index(fields=["at"], name="answers_by_time")]

    def __str__(self) -> str:
        return f"{self.author}: {self.get_action_display().lower()}"

    def get_absolute_url(self) -> str:
        return self.session.url_at(event=self.seq)

    @property
    def status(self) -> str:
        """An answer that a restore found on its way has no result, and never gets one."""
        return self.get_result_display() or ("On its way" if self.is_on_its_way else "Never acknowledged")

    @property
    def has_failed(self) -> bool:
        return self.result != Result.DELIVERED and not self.is_on_its_way


class Dispatch(models.Model):
    """An answer on its way. Only an answer with this row is served, so no rebuild or restore serves one again."""

    record = models.OneToOneField(LogEvent, models.CASCADE, primary_key=True, related_name="+")
    root = models.ForeignKey(AgentSession, models.CASCADE, related_name="dispatches")
    action = models.CharField(max_length=16, choices=Action)
    request_id = models.CharField(max_length=64, blank=True)
    turn_changed_at = models.DateTimeField(null=True, blank=True, help_text="Names the turn that a stop is for.")
    is_served = models.BooleanField(default=False)
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"Dispatch of {self.action}"


class Absence(models.Model):
    """A person has said that they are away from their terminals."""

    user = models.OneToOneField(User, models.CASCADE, primary_key=True, related_name="+")
    until = models.DateTimeField()

    def __str__(self) -> str:
        return f"{self.user} is away"


def _is_ahead(moment: datetime | None) -> bool:
    return moment is not None and moment > timezone.now()
