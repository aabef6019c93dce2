"""The outbox: notifications that wait in the database until a background job delivers them."""

from collections import defaultdict
from collections.abc import Collection
from datetime import timedelta

from sessions.models import AgentSession, Membership, Notification, Webhook


def webhooks_of(project_ids: Collection[int]) -> dict[int, Webhook]:
    """The projects' webhooks by project id. The demo project sends no notifications."""
    hooks = Webhook.objects.filter(project__in=project_ids, project__is_demo=False)
    return {hook.project_id: hook for hook in hooks if hook.project_id}


def personal_webhooks_of(sessions: Collection[AgentSession]) -> dict[int, list[Webhook]]:
    """By top-level session, the addresses of its person or, if it has none, of its project's owners."""
    memberships = Membership.objects.filter(
        project__in={session.project_id for session in sessions}, project__is_demo=False, user__webhook__isnull=False
    )
    members = defaultdict(list)
    for membership in memberships.select_related("user__webhook"):
        members[membership.project_id].append(membership)
    return {
        session.pk: [
            each.user.webhook
            for each in members[session.project_id]
            if (each.user_id == session.owner_id if session.owner_id else each.role == Membership.Role.OWNER)
        ]
        for session in sessions
    }


def queue(notifications: Collection[Notification]) -> None:
    """Queue notifications, in the transaction that causes them. Unsubscribed topics and duplicates are skipped."""
    wanted = [notification for notification in notifications if notification.topic in notification.webhook.topics]
    for notification in wanted:
        notification.due_at += timedelta(seconds=notification.webhook.delay)
    Notification.objects.bulk_create(wanted, ignore_conflicts=True)
