"""Carrying rebuilds forward: for the background job, for a command, and for a reader who wants a session now."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator
from enum import Enum, auto
from functools import partial

from sessions.db.turns import piece_of_work
from sessions.models import AgentSession
from sessions.models.session import AgentSessionQuerySet
from sessions.problems import StillRebuilding
from sessions.projections import rebuild
from sessions.queries.faults import DATABASE_OUTAGE
from sessions.signals import announce

logger = logging.getLogger(__name__)

PATIENCE = 10.0
"""For how many seconds a request works on the rebuild that it needs, before it is told to try again."""
PAGE_PATIENCE = 2.0
_FEW_SESSIONS = 10


class Progress(Enum):
    UNFINISHED = auto()
    DONE = auto()
    FAILED = auto()


def advance(session: AgentSession) -> Progress:
    """Do one piece of a top-level session's rebuild. After a failure, pages show it as behind its log."""
    return _attempt(session, lambda: rebuild.advance(session.pk))


def rebuild_each(sessions: AgentSessionQuerySet) -> Iterator[tuple[AgentSession, bool]]:
    """Rebuild sessions one by one, newest first, and yield each with whether it worked."""
    for session in list(sessions.order_by("-updated_at").only("uid", "parent")):
        progress = _attempt(session, partial(_begin, session.pk))
        while progress is Progress.UNFINISHED:
            progress = advance(session)
        yield session, progress is Progress.DONE


def catch_up(roots: Iterable[AgentSession], patience: float = PATIENCE) -> bool:
    """Rebuild these sessions ahead of their turn. Returns False if the time ran out first."""
    deadline = time.monotonic() + patience
    for root in roots:
        while time.monotonic() < deadline:
            if advance(root) is not Progress.UNFINISHED:
                break
        else:
            return False
    return True


def rebuilt(find: Callable[[], AgentSession], patience: float = PATIENCE) -> AgentSession:
    """What `find` loads, with projections that can be relied on. Raises `StillRebuilding` if that takes too long."""
    session = find()
    if session.root.is_rebuilding and catch_up([session.root], patience):
        session = find()
    if session.root.is_rebuilding:
        raise StillRebuilding("This session is")
    return session


def require_rebuilt(sessions: AgentSessionQuerySet) -> None:
    """For an answer that would be wrong if any of these sessions were left out."""
    waiting = list(sessions.rebuilding().only("uid", "parent")[: _FEW_SESSIONS + 1])
    if len(waiting) > _FEW_SESSIONS or not catch_up(waiting):
        raise StillRebuilding("Sessions that may belong in the answer are")


def _begin(session_id: int) -> bool:
    root = AgentSession.objects.select_for_update().get(pk=session_id)
    is_short = rebuild.is_short(root)
    (rebuild.rebuild if is_short else rebuild.begin)(root)
    return is_short


def _attempt(session: AgentSession, piece: Callable[[], bool]) -> Progress:
    try:
        with piece_of_work():
            return Progress.DONE if piece() else Progress.UNFINISHED
    except DATABASE_OUTAGE as error:
        if getattr(error.__cause__, "sqlite_errorname", "") != "SQLITE_ERROR":  # That one is the statement's fault.
            raise
        return _give_up(session)
    except Exception:
        return _give_up(session)


def _give_up(session: AgentSession) -> Progress:
    row = AgentSession.objects.top_level().filter(pk=session.pk)
    if not row.exists():
        return Progress.DONE  # It has been erased meanwhile.
    logger.exception("Could not rebuild session %s", session.uid)
    if row.rebuilding().update(is_rebuilding=False, projection_version=0, replay_data={}):
        announce([session])
    return Progress.FAILED
