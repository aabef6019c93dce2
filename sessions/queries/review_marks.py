"""What a card shows of a session's review."""

from collections.abc import Collection
from dataclasses import dataclass

from django.db.models import Count, Exists, OuterRef

from sessions.models import AgentSession, ReviewRequest
from sessions.queries.verdicts import standings_of


@dataclass(frozen=True, slots=True)
class Marks:
    badge: str = ""
    look: str = ""
    comments: int = 0


def marks_of(sessions: Collection[AgentSession]) -> dict[int, Marks]:
    """For top-level sessions, in two queries."""
    standings = standings_of(sessions)
    rows = AgentSession.objects.filter(pk__in=[session.pk for session in sessions]).values_list("pk")
    requested = Exists(ReviewRequest.objects.filter(session=OuterRef("pk")))
    marks = {session.pk: Marks() for session in sessions}
    for pk, is_requested, comments in rows.annotate(is_requested=requested, said=Count("all_comments")):
        if is_requested:
            marks[pk] = Marks("Review requested", "warn", comments)
        elif standing := standings.get(pk):
            marks[pk] = Marks(standing.label, standing.look, comments)
        else:
            marks[pk] = Marks(comments=comments)
    return marks
