from django.db import models
from django.db.models import Q

from sessions.db.rows import Row
from sessions.models.calls import ToolCall
from sessions.models.session import AgentSession


class Message(Row):
    """Where a message or a marker stands in an agent's conversation. Its text stays in the log."""

    class Kind(models.TextChoices):
        USER = "user", "Prompt"
        ASSISTANT = "assistant", "Agent"
        SYSTEM = "system"
        REFUSAL = "refusal", "Refused a call"
        COMPACTION = "compaction", "Context compacted"
        RESUME = "resume", "Resumed"
        HANDOFF = "handoff", "Handed off"

    MARKERS = (Kind.COMPACTION, Kind.RESUME, Kind.HANDOFF)

    session = models.ForeignKey(AgentSession, models.CASCADE, related_name="messages", db_index=False)
    seq = models.PositiveBigIntegerField(help_text="Its event's position in the top-level session's log.")
    kind = models.CharField(max_length=16, choices=Kind)
    at = models.DateTimeField()
    is_landmark = models.BooleanField(default=False, help_text="A prompt or a marker, which is never folded away.")

    class Meta:
        indexes = [
            models.Index(fields=["session", "at", "seq"], name="messages_of_session"),
            models.Index(fields=["session", "at", "seq"], condition=Q(is_landmark=True), name="landmarks_of_session"),
        ]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} {self.seq}"

    def get_absolute_url(self) -> str:
        return self.session.url_at(event=self.seq)

    @property
    def is_marker(self) -> bool:
        return self.kind in self.MARKERS


class FileChange(Row):
    """One file that one call changed. It repeats the call's place, so that a step's files are counted in an index."""

    root = models.ForeignKey(AgentSession, models.CASCADE, related_name="+", db_index=False)
    session = models.ForeignKey(AgentSession, models.CASCADE, related_name="+")
    call = models.ForeignKey(ToolCall, models.CASCADE, related_name="file_changes")
    at = models.DateTimeField()
    seq = models.PositiveBigIntegerField()
    path = models.TextField()
    basename = models.CharField(max_length=100, default="", help_text="What all spellings of the path share.")
    folder = models.TextField(blank=True, default="", help_text="Where the call asked to run, if it did.")
    added = models.PositiveIntegerField(null=True, help_text="Lines. Null where the call does not say, as with `sed`.")
    removed = models.PositiveIntegerField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["root", "at", "seq", "path"], name="files_of_session"),
            models.Index(fields=["basename", "at"], name="files_by_name"),
        ]

    def __str__(self) -> str:
        return self.path
