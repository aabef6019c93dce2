"""A person answers an agent. Each action checks that they may, and that someone is listening."""

import secrets
from collections.abc import Sequence
from datetime import timedelta

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.utils import timezone

from sessions.actions.answers import prompts
from sessions.actions.log_entries import record
from sessions.answering.authority import Answerer, Authority, admits
from sessions.log_entries.answers import Answered
from sessions.models import Absence, AgentSession, Answer, Dispatch, Prompt, User
from sessions.models.answers import Action
from sessions.models.review import Decision
from sessions.queries.offers import plan_prompt_for, turn_of
from sessions.queries.presence import actions_of, presence_of
from sessions.signals import announce

PLAN_ACTIONS = {Decision.APPROVED: Action.APPROVE, Decision.CHANGES_REQUESTED: Action.SEND_BACK}
AWAY_FOR = timedelta(hours=12)
"""A forgotten switch must not go on hiding the terminal's prompts."""

_COLLECTED_WITHIN = timedelta(seconds=10)
_MESSAGE_KEPT_FOR = timedelta(hours=1)
_MOST_ON_THEIR_WAY = 20


class NotAnswerableError(Exception):
    """Nothing was sent or recorded. The message tells the person why."""


def require_authority(user: User, session: AgentSession) -> Authority:
    if (authority := Answerer.of(user).authority_in(session.root)) is None:
        raise PermissionDenied
    return authority


@transaction.atomic
def answer_prompt(
    session: AgentSession,
    by: User,
    action: Action,
    *,
    request_id: str,
    digest: str,
    text: str = "",
    choices: Sequence[Sequence[str]] = (),
) -> Answer:
    """Answer the one prompt that has this id and digest."""
    root = _locked(session)
    prompt = answerable_prompt(root, by, request_id, digest)
    if action not in actions_of(prompt):
        raise NotAnswerableError("That answer cannot be given to this prompt from the board.")
    wait = next(wait for wait in root.waits if wait.key == prompt.wait_key)
    entry = Answered(
        answer_id=secrets.token_hex(16),
        action=action,
        authority=require_authority(by, root),
        request_id=request_id,
        digest=digest,
        wait_key=wait.key,
        call_id=prompt.call_id or wait.call_id or "",
        text=text,
        choices=[list(chosen) for chosen in choices],
    )
    prompts.close_one(prompt)
    return _dispatch(root.subagents.get(agent=wait.agent) if wait.agent else root, entry, by, _COLLECTED_WITHIN)


@transaction.atomic
def answer_plan(agent: AgentSession, by: User, decision: Decision, *, request_id: str, digest: str, note: str) -> None:
    """Answer the prompt about an agent's latest plan. Call it in the transaction that records the verdict."""
    answerable_prompt(root := _locked(agent), by, request_id, digest)
    action = PLAN_ACTIONS[decision]
    prompt = plan_prompt_for(by, AgentSession.objects.get(pk=agent.pk), action)
    if prompt is None or prompt.request_id != request_id:
        raise NotAnswerableError("The agent's prompt is about another plan than this one.")
    answer_prompt(root, by, action, request_id=request_id, digest=digest, text=note)


def answerable_prompt(root: AgentSession, by: User, request_id: str, digest: str) -> Prompt:
    """The prompt, if this person can answer it now."""
    authority = require_authority(by, root)
    prompt = root.prompts.filter(request_id=request_id, digest=digest).first()
    if prompt and not admits(prompt.who, authority):
        raise PermissionDenied
    if root.is_rebuilding:
        raise NotAnswerableError("The session is being rebuilt, so its waits are not known. Try again shortly.")
    if prompt and not prompt.is_closed and any(wait.key == prompt.wait_key for wait in root.waits):
        if prompt.is_held:
            return prompt
        raise NotAnswerableError("The agent is no longer listening to the board. Answer in its terminal.")
    if first := root.all_answers.filter(request_id=request_id).exclude(request_id="").first():
        raise NotAnswerableError(f"{first.author} answered first: {first.get_action_display().lower()}.")
    raise NotAnswerableError("Too late: this prompt is over, or has gone back to the terminal.")


@transaction.atomic
def instruct(session: AgentSession, by: User, action: Action, text: str = "", *, turn: str = "") -> Answer:
    """Send a message to a session's main agent, or stop its turn. `turn` is the one that the person saw."""
    root = _locked(session)
    authority, presence = require_authority(by, root), presence_of(root)
    if action not in presence.instructions_from(authority):
        if action in presence.instructions_from("own"):
            raise PermissionDenied
        raise NotAnswerableError("The agent cannot take that from the board now. Use its terminal.")
    if turn and turn != turn_of(root):
        raise NotAnswerableError("That turn has ended, and the agent is in a new one. Look again before you stop it.")
    if root.dispatches.count() >= _MOST_ON_THEIR_WAY:
        raise NotAnswerableError(f"The agent has yet to read {_MOST_ON_THEIR_WAY} earlier messages. Wait for it.")
    entry = Answered(answer_id=secrets.token_hex(16), action=action, authority=authority, text=text)
    return _dispatch(root, entry, by, _MESSAGE_KEPT_FOR)


@transaction.atomic
def set_away(user: User, *, is_away: bool) -> None:
    if is_away:
        Absence.objects.update_or_create(user=user, defaults={"until": timezone.now() + AWAY_FOR})
    else:
        Absence.objects.filter(user=user).delete()
    hiding = Prompt.objects.filter(is_closed=False, hides_prompt=True).values_list("root", flat=True)
    announce(AgentSession(pk=pk) for pk in hiding)


def _locked(session: AgentSession) -> AgentSession:
    if (root := AgentSession.objects.select_for_update().filter(pk=session.root_id).first()) is None:
        raise NotAnswerableError("The session has been erased.")
    return root


def _dispatch(agent: AgentSession, entry: Answered, by: User, patience: timedelta) -> Answer:
    logged = record(agent, entry, by)
    Dispatch.objects.create(
        record=logged,
        root_id=agent.root_id,
        action=entry.action,
        request_id=entry.request_id,
        turn_changed_at=agent.summary.turn_changed_at,
        expires_at=timezone.now() + patience,
    )
    return Answer.objects.get(pk=logged.pk)
