"""An agent's poll for answers: it shows that someone is listening, and collects what is there."""

import uuid
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from sessions.actions.answers import prompts, settling
from sessions.actions.log import NOT_YOURS
from sessions.actions.todo_tools import require_valid
from sessions.answering.authority import Answerer
from sessions.answering.wire import AnswersQuery, AnswersReply, GivenAnswer
from sessions.db.prepared import prepared
from sessions.models import AgentSession, Answer, ApiKey, Dispatch, Listener, Prompt, User
from sessions.models.answers import Lease, Result
from sessions.problems import Problem
from sessions.queries.presence import dispatches_of, is_away, listeners_of
from sessions.signals import announce

THIS_PROCESS = uuid.uuid4().hex[:16]
"""Starts the name of each poll that it holds."""

BETWEEN_POLLS = timedelta(seconds=5)
_LATER_LASTS = timedelta(minutes=15)
_LATER_PRECISION = timedelta(minutes=1)


@dataclass(frozen=True)
class Poll:
    key: ApiKey
    query: AnswersQuery
    name: str = field(default_factory=lambda: THIS_PROCESS + uuid.uuid4().hex)
    arrived_at: datetime = field(default_factory=timezone.now)
    """Its lease counts from here, so that a wait for the writer cannot make its successor look like a rival."""

    def wants(self, dispatch: Dispatch) -> bool:
        if dispatch.is_served or not dispatch.request_id:
            return not dispatch.is_served and dispatch.action in self.query.accepts
        return self.query.request is not None and dispatch.request_id == self.query.request.id


@dataclass(frozen=True)
class Heard:
    reply: AnswersReply
    root_id: int | None = None
    """None while the session has not been reported."""
    has_ended: bool = False


@transaction.atomic
def begin(poll: Poll) -> Heard:
    """Take a poll's acknowledgements and its lease, then collect."""
    if (root := _locked(poll)) is None:
        return Heard(AnswersReply())
    query = poll.query
    for acknowledgement in query.ack:
        settling.acknowledge(root, poll.key, acknowledgement.id, Result(acknowledgement.result), acknowledgement.at)
    if query.withdraw:
        settling.withdraw(root, query.withdraw)
    until = poll.arrived_at + timedelta(seconds=query.seconds) + BETWEEN_POLLS
    listener = _note_listener(root, poll, until) if query.listens or query.later else None
    return _collect(root, poll, _offer(root, poll, until) if query.request else listener if query.listens else None)


@transaction.atomic
def collect(poll: Poll) -> Heard:
    """Look again, for a poll that is waiting."""
    root, request = _locked(poll), poll.query.request
    leases = root and (_prompt(root.pk, request.id) if request else listeners_of([root.pk]))
    return _collect(root, poll, leases[0]) if root and leases else Heard(AnswersReply(open=False))


@transaction.atomic
def hang_up(poll: Poll, root_id: int) -> None:
    """End the lease of a poll whose connection has dropped."""
    leases = Prompt.objects if poll.query.request else Listener.objects
    if leases.filter(root=root_id, holder=poll.name).update(held_until=None):
        announce([AgentSession(pk=root_id)])


def _locked(poll: Poll) -> AgentSession | None:
    require_valid(poll.key)
    root = next(iter(_locked_session(poll.key.project_id, poll.query.session)), None)
    if root and root.owner_id != poll.key.user_id:
        raise Problem(403, NOT_YOURS)
    return root


def _offer(root: AgentSession, poll: Poll, until: datetime) -> Prompt:
    query = poll.query
    assert query.request
    lease = {"who": query.who, "accepts": query.accepts, "holder": poll.name, "held_until": until}
    if (prompt := next(iter(_prompt(root.pk, query.request.id)), None)) is None:
        return prompts.open_prompt(root, query.agent or "", query.request, **lease)
    if prompt.digest != query.request.digest:
        raise Problem(409, "request: that id was sent with another digest. Give each prompt a new id.")
    if not prompt.is_closed:
        if not prompt.is_held or (prompt.who, prompt.accepts) != (query.who, query.accepts):
            announce([root])
        _supersede(root, prompt)
        Prompt.objects.filter(pk=prompt.pk).update(**lease)
        prompt.holder = poll.name
    return prompt


def _note_listener(root: AgentSession, poll: Poll, until: datetime) -> Listener:
    query, stored = poll.query, next(iter(listeners_of([root.pk])), None)
    listener = stored or Listener(root=root)
    before = _as_shown(listener)
    later_until = timezone.now() + _LATER_LASTS
    is_due = query.listens or not listener.later_until or listener.later_until < later_until - _LATER_PRECISION
    listener.who = query.who
    if query.later:
        listener.later, listener.later_until = query.later, later_until
    if query.listens:
        _supersede(root, listener)
        listener.accepts, listener.holder, listener.held_until = query.accepts, poll.name, until
    if (has_changed := _as_shown(listener) != before) or is_due:
        listener.save(force_insert=stored is None)
    if has_changed:
        announce([root])
    return listener


def _as_shown(listener: Listener) -> object:
    return listener.who, listener.is_held and listener.accepts, listener.takes_later


def _supersede(root: AgentSession, lease: Lease) -> None:
    """Wake the poll that still waits on a lease, so that it sees that it has lost it."""
    if lease.held_until and lease.held_until > timezone.now() + BETWEEN_POLLS:
        announce([root])


def _collect(root: AgentSession, poll: Poll, lease: Lease | None) -> Heard:
    if isinstance(lease, Prompt):
        prompts.follow_wait(root, lease)
    is_closed = isinstance(lease, Prompt) and lease.is_closed
    holds = lease is None or lease.holder == poll.name
    wanted = [each for each in dispatches_of([root.pk]) if poll.wants(each)] if holds or is_closed else []
    # A hook whose prompt is over is about to exit, and could no longer pass on a message.
    answers = [_given(answer) for each in wanted if each.request_id or not is_closed for answer in _served(root, each)]
    if answers and lease and not is_closed:  # Its holder may not come back.
        type(lease)._default_manager.filter(pk=lease.pk).update(held_until=timezone.now() + BETWEEN_POLLS)
    reply = AnswersReply(answers=answers, open=holds and not is_closed, away=is_away(root))
    return Heard(reply, root.pk, has_ended=root.state == "ended")


def _served(root: AgentSession, dispatch: Dispatch) -> Iterable[Answer]:
    if result := settling.lapse_of(root, dispatch):
        settling.give_up(root, dispatch, result)
        return ()
    answer = Answer.objects.get(pk=dispatch.pk)
    if not _still_stands(answer, root):
        settling.give_up(root, dispatch, Result.WITHDRAWN)
        return ()
    dispatch.is_served, dispatch.expires_at = True, timezone.now() + settling.ACKNOWLEDGED_WITHIN
    dispatch.save(update_fields=["is_served", "expires_at"])
    return [answer]


def _still_stands(answer: Answer, root: AgentSession) -> bool:
    """A message can wait an hour for its agent, and its author may have been removed or demoted since."""
    author = User.objects.filter(username=answer.author, is_active=True).first()
    return author is not None and Answerer.of(author).authority_in(root) in ("own", answer.authority)


def _given(answer: Answer) -> GivenAnswer:
    fields = {"action": answer.action, "text": answer.text, "choices": answer.choices, "as": answer.authority}
    binding = {"request": answer.request_id or None, "digest": answer.digest or None}
    return GivenAnswer.model_validate({"id": answer.answer_id, "by": answer.author, **fields, **binding})


@prepared
def _locked_session(project: int, name: str) -> QuerySet[AgentSession]:
    sessions = AgentSession.objects.filter(project=project, name=name, agent="")
    needed = ("project", "parent", "name", "agent", "owner", "state", "summary_data", "is_rebuilding")
    return sessions.only(*needed).select_for_update()


@prepared
def _prompt(root: int, request_id: str) -> QuerySet[Prompt]:
    return Prompt.objects.filter(root=root, request_id=request_id)
