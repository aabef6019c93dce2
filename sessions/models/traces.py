from django.db import models

from sessions.models.credentials import ApiKey
from todoboard.events.limits import MAX_NAME_CHARS


class TraceOutline(models.Model):
    """The shape of a recent OpenTelemetry trace, by which its later spans find their session and agent.

    It belongs to a key, so that knowing a trace's id gives no way into another sender's session.
    """

    key = models.ForeignKey(ApiKey, models.CASCADE, related_name="+", db_index=False)
    trace_id = models.CharField(max_length=MAX_NAME_CHARS)
    nodes = models.TextField(default="{}", help_text="An `Outline`, as JSON.")
    updated_at = models.DateTimeField(db_index=True)

    class Meta:
        constraints = (models.UniqueConstraint(fields=["key", "trace_id"], name="one_outline_per_trace"),)

    def __str__(self) -> str:
        return f"Trace {self.trace_id}"


class HeldSpan(models.Model):
    """A span that was accepted, and waits a few seconds for the spans that say where it belongs."""

    trace = models.ForeignKey(TraceOutline, models.CASCADE, related_name="held", db_index=False)
    span_id = models.CharField(max_length=MAX_NAME_CHARS)
    events = models.TextField(help_text="Redacted, as JSON.")

    class Meta:
        constraints = (models.UniqueConstraint(fields=["trace", "span_id"], name="span_held_once"),)

    def __str__(self) -> str:
        return f"Span {self.span_id}"
