"""When sessions were active and what they spent, by the quarter hour.

Every zone's offset is a whole number of quarter hours, so these rows add up to a day in any zone.
"""

from datetime import UTC, datetime

from django.db import models

from sessions.db.rows import Row
from sessions.models.people import Project
from sessions.models.session import AgentSession

_QUARTER_SECONDS = 15 * 60


def quarter_of(moment: datetime) -> int:
    """The number of whole quarter hours from 1970 to a moment."""
    return int(moment.timestamp() // _QUARTER_SECONDS)


def start_of_quarter(quarter: int) -> datetime:
    return datetime.fromtimestamp(quarter * _QUARTER_SECONDS, UTC)


class ActiveQuarter(Row):
    """A quarter hour in which a top-level session, or one of its subagents, has an event."""

    session = models.ForeignKey(AgentSession, models.CASCADE, related_name="active_quarters", db_index=False)
    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    quarter = models.IntegerField()
    is_hooked = models.BooleanField(help_text="The event came from a hook or a plugin, which would report a wait.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["session", "quarter", "is_hooked"], name="one_active_quarter")]
        indexes = [models.Index(fields=["project", "quarter", "session"], name="activity_by_time")]

    def __str__(self) -> str:
        return f"{self.session} at {start_of_quarter(self.quarter)}"


class QuarterUsage(Row):
    """One of an agent's tallies of tokens, within a quarter hour. It holds no cost, since prices can change."""

    session = models.ForeignKey(AgentSession, models.CASCADE, related_name="+", db_index=False)
    root = models.ForeignKey(AgentSession, models.CASCADE, related_name="+", db_index=False)
    quarter = models.IntegerField()
    feed = models.CharField(max_length=64, blank=True)
    model = models.TextField(blank=True, help_text="Empty if the responses named none.")
    speed = models.CharField(max_length=64, blank=True)
    service_tier = models.CharField(max_length=64, blank=True)
    band = models.IntegerField(help_text="How many of the price steps its prompts are past.")
    is_counted = models.BooleanField(default=True, help_text="False while another feed reports more of this model.")
    # An amendment takes back its first report, so any of these can be negative.
    responses = models.BigIntegerField(default=0)
    input = models.BigIntegerField(default=0)
    output = models.BigIntegerField(default=0)
    cache_read = models.BigIntegerField(default=0)
    cache_write = models.BigIntegerField(default=0)
    cache_write_1h = models.BigIntegerField(default=0)
    web_searches = models.BigIntegerField(default=0)

    class Meta:
        indexes = [
            models.Index(fields=["session", "quarter"], name="usage_of_agent"),
            models.Index(fields=["root", "quarter"], name="usage_with_subagents"),
        ]

    def __str__(self) -> str:
        return f"{self.model or 'Tokens'} at {start_of_quarter(self.quarter)}"

    @property
    def tally_key(self) -> tuple[str, str, str, str, int]:
        return self.feed, self.model, self.speed, self.service_tier, self.band
