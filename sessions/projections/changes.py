"""What a batch changes in each agent's timeline, from which the audit works out what to judge again."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from sessions.projections.batch import Batch, LoggedEvent, MergedCall
from todoboard.audit.timeline import EARLIEST
from todoboard.events.types import MarkerEvent, MessageEvent, SessionEvent


@dataclass
class Changes:
    calls: list[MergedCall] = field(default_factory=list)
    """For the main agent, its subagents' too."""
    messages: list[LoggedEvent] = field(default_factory=list)
    """Markers too, and the event that tells of a fork."""
    tells_of_a_fork: bool = False

    @cached_property
    def call_times(self) -> set[datetime]:
        """Where the calls stand in the timeline, and where they stood. That is their start, however long they ran."""
        return {at for merged in self.calls for at in (merged.earlier_start, merged.row.started_at)}

    @cached_property
    def times(self) -> set[datetime]:
        """A fork stands before the first call, since it tells of earlier ones that are not here."""
        fork = [EARLIEST] if self.tells_of_a_fork else []
        return self.call_times.union((logged.record.at for logged in self.messages), fork)

    @property
    def first_call(self) -> datetime | None:
        return min(self.call_times, default=None)

    @property
    def first_message(self) -> datetime | None:
        return min((logged.record.at for logged in self.messages), default=None)

    @property
    def first_prompt(self) -> datetime | None:
        prompts = (each for each in self.messages if isinstance(each.event, MessageEvent) and each.event.role == "user")
        return min((logged.record.at for logged in prompts), default=None)


def changes_in(batch: Batch) -> dict[int, Changes]:
    """By agent, for those whose timeline changes."""
    changes: dict[int, Changes] = defaultdict(Changes)
    for merged in batch.calls.values():
        for agent in {merged.row.session_id, merged.row.root_id}:
            changes[agent].calls.append(merged)
    for logged in batch.events:
        speaker, event = batch.agent_of(logged), logged.event
        is_said = isinstance(event, MessageEvent) and bool(event.text.strip() or event.withheld)
        if isinstance(event, MarkerEvent) or (is_said and speaker.summary.counts(event)):
            changes[speaker.pk].messages.append(logged)
        elif isinstance(event, SessionEvent) and event.forked_from:
            changes[speaker.pk].messages.append(logged)
            changes[speaker.pk].tells_of_a_fork = True
    return dict(changes)
