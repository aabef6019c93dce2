"""The changes that no commit in this process announces."""

from collections.abc import Collection
from datetime import datetime

from django.contrib.sessions.models import Session as SignIn
from django.db.models import Q
from django.utils import timezone

from sessions import access
from sessions.live.watchers import Viewer
from sessions.models import AgentSession, User
from sessions.models.session import SILENT_AFTER
from sessions.queries.cards import ON_BOARD_FOR


def aged_sessions(project_ids: Collection[int], since: datetime, until: datetime) -> set[int]:
    """The sessions that the mere passing of time has moved to another section."""
    crossed = Q()
    for age in (SILENT_AFTER, ON_BOARD_FOR):
        crossed |= Q(updated_at__range=(since - age, until - age))
    return set(AgentSession.objects.top_level().filter(crossed, project__in=project_ids).values_list("pk", flat=True))


def outdated_viewers(viewers: Collection[Viewer]) -> set[Viewer]:
    """Those who have signed out, or whose projects are no longer the same."""
    sign_ins = SignIn.objects.filter(pk__in={viewer.sign_in for viewer in viewers}, expire_date__gt=timezone.now())
    still_signed_in = set(sign_ins.values_list("pk", flat=True))
    users = User.objects.filter(pk__in={viewer.user_id for viewer in viewers})
    projects = {user.pk: access.project_ids_of(user) for user in users}
    return {
        viewer
        for viewer in viewers
        if viewer.sign_in not in still_signed_in or viewer.project_ids != projects.get(viewer.user_id)
    }
