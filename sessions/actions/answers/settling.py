"""What became of an answer: the agent acknowledges it, or the server notes that it did not."""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from sessions.actions.answers import prompts
from sessions.actions.log import Submission, append
from sessions.actions.log_entries import System, record
from sessions.log_entries.answers import AnswerSettled
from sessions.models import AgentSession, Answer, ApiKey, Dispatch, Listener, Prompt
from sessions.models.answers import ENDS_ITS_PROMPT, Action, Result
from sessions.signals import announce
from todoboard.events import feeds
from todoboard.events.types import StateEvent

ACKNOWLEDGED_WITHIN = timedelta(seconds=30)
_CLOCKS_DIFFER_BY = timedelta(days=1)
_PROMPTS_KEPT_FOR = timedelta(days=1)


def acknowledge(root: AgentSession, key: ApiKey, answer_id: str, result: Result, at: datetime | None) -> None:
    """Record the agent's word on an answer that it was served. Any other id, and a repeat, are ignored."""
    answer = root.all_answers.filter(answer_id=answer_id).first()
    if answer is None:
        return
    was_on_its_way, _ = root.dispatches.filter(pk=answer.pk, is_served=True).delete()
    if was_on_its_way or answer.result == Result.UNACKNOWLEDGED:
        record(root, AnswerSettled(answer=answer.seq, result=result), key)
        if result in ENDS_ITS_PROMPT:
            _end_wait(root, key, answer, at)


def withdraw(root: AgentSession, request_id: str) -> None:
    """Close a prompt that the agent no longer offers. An answer that it has not collected came too late."""
    if prompts.close(root.prompts.filter(request_id=request_id)):
        announce([root])
    for dispatch in root.dispatches.filter(request_id=request_id, is_served=False):
        give_up(root, dispatch, Result.TOO_LATE)


def lapse_of(root: AgentSession, dispatch: Dispatch) -> Result | None:
    """Why an answer is no longer on its way, if it is not."""
    is_overdue = dispatch.expires_at <= timezone.now()
    if dispatch.is_served:
        return Result.UNACKNOWLEDGED if is_overdue else None
    if root.is_rebuilding:  # Its turns are being replayed, and say nothing of the present one.
        return Result.UNCOLLECTED if is_overdue else None
    if dispatch.action == Action.STOP and root.summary.turn_changed_at != dispatch.turn_changed_at:
        return Result.TOO_LATE
    return Result.UNCOLLECTED if is_overdue or root.state == "ended" else None


def give_up(root: AgentSession, dispatch: Dispatch, result: Result) -> None:
    record(root, AnswerSettled(answer=dispatch.record.seq, result=result), System.SERVER)
    dispatch.delete()


def settle_lapsed() -> None:
    """Give up on the answers that can no longer be delivered or acknowledged."""
    for seen in Dispatch.objects.select_related("root"):
        if lapse_of(seen.root, seen):
            with transaction.atomic():
                root = AgentSession.objects.select_for_update().filter(pk=seen.root_id).first()
                dispatch = Dispatch.objects.filter(pk=seen.pk).first()
                if root and dispatch and (result := lapse_of(root, dispatch)):
                    give_up(root, dispatch, result)


def end_leases(only_process: str | None) -> None:
    """Take away the buttons of listeners that have gone. With `only_process`, any other process has died."""
    is_over = Q(held_until__lte=timezone.now())
    if only_process:
        is_over |= Q(held_until__isnull=False) & ~Q(holder__startswith=only_process)
    leases: QuerySet[Prompt] | QuerySet[Listener]
    for leases in (Prompt.objects.filter(is_over), Listener.objects.filter(is_over)):
        if roots := set(leases.values_list("root", flat=True)):
            leases.filter(root__in=roots).update(held_until=None)
            announce(AgentSession(pk=pk) for pk in roots)


def forget_old_prompts() -> None:
    """Drop the content of prompts that nobody offers any more, and after a day their rows."""
    now, unheld = timezone.now(), Prompt.objects.filter(held_until=None)
    prompts.close(unheld.filter(offered_at__lt=now - prompts.REPORTED_WITHIN).exclude(root__state="waiting"))
    unheld.filter(offered_at__lt=now - _PROMPTS_KEPT_FOR).delete()


def _end_wait(root: AgentSession, key: ApiKey, answer: Answer, at: datetime | None) -> None:
    """Report the answer as an event, since most agents report no approval themselves."""
    waits = AgentSession.objects.get(pk=root.pk).waits
    if (wait := next((each for each in waits if each.key == answer.wait_key), None)) is None:
        return
    if not (wait.wait_id or wait.call_id) and sum(each.agent == wait.agent and not each.hold for each in waits) > 1:
        return  # The event would end the others too.
    offered_at = root.prompts.filter(request_id=answer.request_id).values_list("offered_at", flat=True).first()
    # By the agent's clock, which may differ from ours. If it gave no time, the wait lasted as long as its offer.
    if at is None or abs(at - answer.at) > _CLOCKS_DIFFER_BY:
        at = wait.at + (answer.at - (offered_at or answer.at))
    at = max(at, wait.amended_at or wait.at) + timedelta.resolution
    event = StateEvent(
        session=root.name,
        agent=wait.agent or None,
        feed=feeds.ANSWER,
        id=answer.answer_id,
        at=at,
        state="working",
        wait_id=wait.wait_id,
        call_id=wait.call_id,
        reminder=True,  # Or it could outrank the end of a turn that followed at once.
    )
    append([Submission(key, [event])])
