"""Queues webhook notifications for a batch's new waits and findings. A batch with neither makes no query."""

from collections.abc import Collection, Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from django.utils import timezone

from sessions.models import AgentSession, Finding, LogEvent, Notification
from sessions.models.webhooks import Topic
from sessions.projections.batch import Batch
from sessions.webhooks import outbox
from todoboard.audit.rules import history_changed, kinds_of
from todoboard.audit.scopes import LatestCallsRule
from todoboard.events import feeds

NOTIFY_WITHIN = timedelta(minutes=10)


class _Alert(NamedTuple):
    agent: AgentSession
    topic: Topic
    subject: str


def queue(batch: Batch) -> None:
    """Needs the findings and the waits saved."""
    if batch.is_replay:
        return
    since = timezone.now() - NOTIFY_WITHIN
    waits = list(_new_waits(batch, since))
    if not (alerts := [*waits, *_recent_findings(batch, since)]):
        return
    of_projects = outbox.webhooks_of({alert.agent.project_id for alert in alerts})
    of_people = outbox.personal_webhooks_of({alert.agent.root for alert in waits})
    addressed = [
        (alert, of_projects[alert.agent.project_id]) for alert in alerts if alert.agent.project_id in of_projects
    ]
    addressed += [(alert, hook) for alert in waits for hook in of_people[alert.agent.root_id]]
    if not addressed:
        return
    live = _live_sessions(batch, {alert.agent.root_id for alert in alerts}, since)
    outbox.queue(
        [
            Notification(webhook=hook, session=agent, topic=topic, subject=subject)
            for (agent, topic, subject), hook in addressed
            if agent.root_id in live
        ]
    )


def queue_changed_history(root: AgentSession, agents: Collection[str]) -> None:
    """For these agents' `history_changed` findings, which come from log entries and so from no batch."""
    if agents and (webhook := outbox.webhooks_of([root.project_id]).get(root.project_id)):
        theirs = AgentSession.objects.filter(project=root.project_id, name=root.name, agent__in=agents)
        found = Finding.objects.filter(session__in=theirs, kind=history_changed.RULE.kind)
        outbox.queue(
            [
                Notification(webhook=webhook, session_id=each.session_id, topic=Topic.FINDING, subject=each.finding_id)
                for each in found
            ]
        )


def _new_waits(batch: Batch, since: datetime) -> Iterator[_Alert]:
    for agent, wait in batch.new_waits:
        if wait.at > since and not wait.ended_at:
            topic = Topic.REVIEW_REQUESTED if wait.kind == "plan" else Topic.WAITING
            yield _Alert(agent, topic, Notification.WAIT + wait.key)


def _recent_findings(batch: Batch, since: datetime) -> Iterator[_Alert]:
    for finding in batch.findings:
        agent = finding.session
        # Being stuck dates from the first failure, which may be long before the one that proves it.
        at = agent.summary.updated_at if finding.kind in kinds_of(LatestCallsRule) else finding.at
        if finding.kind in Finding.KINDS and at and at > since:
            yield _Alert(agent, Topic.FINDING, finding.finding_id)


def _live_sessions(batch: Batch, root_ids: Collection[int], since: datetime) -> set[int]:
    """Those that are being reported as they run. For a transcript, it must have grown since it was first seen."""
    first_seen = dict(LogEvent.objects.filter(session__in=root_ids, seq=1).values_list("session_id", "received_at"))
    return {
        record.session_id
        for record in (logged.record for logged in batch.events)
        if record.session_id in first_seen
        and record.at > since
        # An event with no time of its own has been given the time of its arrival.
        and (record.feed != feeds.TRANSCRIPT or first_seen[record.session_id] < record.at != record.received_at)
    }
