"""Queue a batch's news for its projects' webhooks. A batch with no recent wait or finding makes no query."""

from collections.abc import Collection, Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from django.utils import timezone

from sessions.models import AgentSession, Finding, LogEvent, Notification
from sessions.models.webhooks import Topic
from sessions.projections.batch import Batch
from sessions.webhooks import outbox
from todoboard.events.types import ConversationEvent, StateEvent
from todoboard.sources.base.thread import FEED as TRANSCRIPT

NEWS_FOR = timedelta(minutes=10)


class _News(NamedTuple):
    agent: AgentSession
    topic: Topic
    subject: str


def queue(batch: Batch) -> None:
    """Runs once findings are saved, and while sessions' rows still hold their state from before the batch."""
    if batch.is_replay:
        return
    since = timezone.now() - NEWS_FOR
    news = [*_new_waits(batch, since), *_recent_findings(batch, since)]
    if not news or not (hooks := outbox.webhooks_of({item.agent.project_id for item in news})):
        return
    live = _live_sessions(batch, {item.agent.root_id for item in news}, since)
    outbox.queue(
        [
            Notification(webhook=hooks[agent.project_id], session=agent, topic=topic, subject=subject)
            for agent, topic, subject in news
            if agent.project_id in hooks and agent.root_id in live
        ]
    )


def _new_waits(batch: Batch, since: datetime) -> Iterator[_News]:
    for agent in batch.sessions.values():
        wait = agent.summary.declared
        is_waiting = wait is not None and agent.summary.state == "waiting" and wait.at > since
        # A second word on the same wait, as from a hook and then the transcript, is no news.
        if wait and is_waiting and (agent.state != "waiting" or _has_moved(batch, agent)):
            topic = Topic.REVIEW_REQUESTED if wait.kind == "plan" else Topic.WAITING
            yield _News(agent, topic, Notification.WAIT + wait.at.isoformat())


def _has_moved(batch: Batch, agent: AgentSession) -> bool:
    """Whether the wait from before the batch has been answered in it."""
    earlier = agent.summary_data.get("declared")
    return earlier is None or any(
        batch.agent_of(logged) is agent and logged.record.at > datetime.fromisoformat(earlier["at"])
        for logged in batch.events
        if isinstance(logged.event, ConversationEvent)
        or (isinstance(logged.event, StateEvent) and logged.event.state != "waiting")
    )


def _recent_findings(batch: Batch, since: datetime) -> Iterator[_News]:
    for finding in batch.findings:
        agent = finding.session
        # Being stuck dates from the first failure, which may be long before the one that proves it.
        at = agent.summary.updated_at if finding.kind == Finding.Kind.STUCK else finding.at
        if finding.kind in Finding.Kind.values and at and at > since:
            yield _News(agent, Topic.FINDING, finding.finding_id)


def _live_sessions(batch: Batch, root_ids: Collection[int], since: datetime) -> set[int]:
    """Those that are being reported as they run. For a transcript, it must have grown since it was first seen."""
    first_seen = dict(LogEvent.objects.filter(session__in=root_ids, seq=1).values_list("session_id", "received_at"))
    return {
        record.session_id
        for record in (logged.record for logged in batch.events)
        if record.session_id in first_seen
        and record.at > since
        # An event with no time of its own has been given the time of its arrival.
        and (record.feed != TRANSCRIPT or first_seen[record.session_id] < record.at != record.received_at)
    }
