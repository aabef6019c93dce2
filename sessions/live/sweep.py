"""The sweep: a periodic check for changes that send no signal, such as a session going quiet or a sign-in expiring."""

from collections.abc import Collection
from datetime import datetime, timedelta

from django.conf import settings
from django.contrib.sessions.models import Session as SignIn
from django.db.models import Q
from django.utils import timezone

from sessions import access
from sessions.answering.authority import Answerer
from sessions.live.watchers import Viewer
from sessions.models import AgentSession, User
from sessions.models.session import SILENT_AFTER, AgentSessionQuerySet
from sessions.queries.cards import ON_BOARD_FOR
from sessions.queries.collisions import EDITS_COUNT_FOR, Collision, collisions_of

SWEEP_EVERY = timedelta(seconds=4)

_LONGEST_COMMIT = timedelta(seconds=30)
_MAX_LIVE_SESSIONS = 2000


class Sweep:
    """The time of the last sweep, and the query for what has changed since."""

    def __init__(self) -> None:
        self.at = timezone.now()
        self.collisions: dict[int, list[Collision]] = {}
        """Of each live session. Cards show these, since working them out reads every other session's edits."""
        self._log_lengths: set[tuple[int, int]] = set()
        self._signs_of_collisions: set[tuple[int, object]] = set()

    @property
    def due_in(self) -> float:
        """Seconds until the next sweep. Zero if the clock was set back."""
        elapsed = timezone.now() - self.at
        return (SWEEP_EVERY - elapsed).total_seconds() if timedelta() <= elapsed < SWEEP_EVERY else 0

    def changed_sessions(self, project_ids: Collection[int]) -> set[int]:
        """Run a sweep, and return the ids of the sessions whose cards need rendering again."""
        since, self.at = self.at, timezone.now()
        sessions = AgentSession.objects.top_level().filter(project__in=project_ids)
        # The mere passing of time moves a card to another section.
        crossed = Q()
        for age in (SILENT_AFTER, ON_BOARD_FOR):
            crossed |= Q(updated_at__range=(since - age, self.at - age))
        changed = set(sessions.filter(crossed).values_list("pk", flat=True))
        ahead = sessions.filter(updated_at__gt=since - SILENT_AFTER)  # By the agent's clock.
        unheard = ahead.filter(received_at__range=(since - SILENT_AFTER, self.at - SILENT_AFTER))
        changed.update(unheard.values_list("pk", flat=True))
        if settings.CONFIG.database_url:
            # Another process may have been killed between its commit and its announcement.
            lengths = set(sessions.filter(received_at__gt=since - _LONGEST_COMMIT).values_list("pk", "log_length"))
            changed |= {pk for pk, _ in lengths - self._log_lengths}
            self._log_lengths = lengths
        return changed | self._with_changed_collisions(sessions, since)

    def _with_changed_collisions(self, sessions: AgentSessionQuerySet, since: datetime) -> set[int]:
        """Another session's edit, end or erasure changes a card too.

        Sessions that have just ended count once more, since a collision may come, be shown and go between two sweeps.
        """
        live = sessions.filter(~Q(state="ended") | Q(received_at__gt=since), updated_at__gt=self.at - EDITS_COUNT_FOR)
        ids = set(live.order_by("-updated_at").values_list("pk", flat=True)[:_MAX_LIVE_SESSIONS])
        found = collisions_of(ids, ended_since=since)
        self.collisions = {pk: [each for each in found.get(pk, ()) if each.other.state != "ended"] for pk in ids}
        before = self._signs_of_collisions
        self._signs_of_collisions = {
            (pk, (each.other.pk, each.other.title, each.other.state == "ended", each.in_one_checkout, each.named_files))
            for pk, collisions in found.items()
            for each in collisions
        }
        return {pk for pk, _ in before ^ self._signs_of_collisions}


def outdated_viewers(viewers: Collection[Viewer]) -> set[Viewer]:
    """The viewers who have signed out or changed their password, or whose projects or roles have changed."""
    sign_ins = SignIn.objects.filter(pk__in={viewer.sign_in for viewer in viewers}, expire_date__gt=timezone.now())
    still_signed_in = set(sign_ins.values_list("pk", flat=True))
    users = User.objects.filter(pk__in={viewer.user_id for viewer in viewers})
    current = {
        user.pk: (user.get_session_auth_hash(), access.project_ids_of(user), Answerer.of(user)) for user in users
    }
    return {
        viewer
        for viewer in viewers
        if viewer.sign_in not in still_signed_in
        or current.get(viewer.user_id) != (viewer.auth_hash, viewer.project_ids, viewer.answerer)
    }
