"""Deleting an erased session's rows. A long one is hidden at once, and then goes in pieces.

Until its last piece it is its own parent. So it is no longer among the top-level sessions, which are what is listed,
verified and exported, and a deletion that was interrupted can be found and finished.
"""

from django.db.models import F, Q
from django.db.models.functions import Length

from sessions import projections
from sessions.db.turns import piece_of_work
from sessions.models import AgentSession, LogEvent
from sessions.projections import rebuild
from todoboard.events.limits import MIB

_CHARS_PER_PIECE = 8 * MIB
_ROWS_PER_FETCH = 20


def delete_or_hide(root: AgentSession) -> None:
    """Call it with the top-level session locked, and call `finish` once that has committed."""
    if rebuild.is_short(root):
        root.delete()
        return
    root.dismissals.all().delete()
    # Under another name, so that its agent's next event starts a new session.
    AgentSession.objects.filter(Q(pk=root.pk) | Q(parent=root)).update(
        parent=root, name=f"erased {root.uid}", title="", state="ended", is_rebuilding=False
    )


def finish() -> int:
    """Delete what is left of hidden sessions. Returns how many there were."""
    hidden = list(AgentSession.objects.filter(parent__isnull=False, parent=F("pk")).values_list("pk", flat=True))
    for pk in hidden:
        while _delete_piece(pk):
            pass
    return len(hidden)


def _delete_piece(session_id: int) -> bool:
    """Returns whether any more is left."""
    with piece_of_work():
        if (root := AgentSession.objects.select_for_update().filter(pk=session_id).first()) is None:
            return False
        if projections.delete_some(root) or _delete_some_records(root) or _delete_some_subagents(root):
            return True
        root.delete()
        return False


def _delete_some_records(root: AgentSession) -> bool:
    some, chars = [], 0
    latest = root.log.order_by("-seq").values_list("pk", Length("payload"))[: rebuild.EVENTS_PER_PIECE]
    for pk, length in latest.iterator(_ROWS_PER_FETCH):
        some.append(pk)
        if (chars := chars + length) > _CHARS_PER_PIECE:
            break
    LogEvent.objects.filter(pk__in=some).only("pk").delete()
    return bool(some)


def _delete_some_subagents(root: AgentSession) -> bool:
    some = list(root.subagents.exclude(pk=root.pk).values_list("pk", flat=True)[: rebuild.EVENTS_PER_PIECE])
    AgentSession.objects.filter(pk__in=some).only("pk").delete()
    return bool(some)
