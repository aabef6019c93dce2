"""Who is listening for a session's answers right now, and so what a person can do from the board."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from sessions.answering.authority import Authority, admits
from sessions.db.prepared import prepared
from sessions.models import Absence, AgentSession, Answer, Dispatch, Listener, Membership, Prompt, WaitPeriod
from sessions.models.answers import Action

_ACTIONS = {
    "permission": (Action.DENY, Action.ALLOW),
    "question": (Action.ANSWER, Action.DENY),
    "plan": (Action.SEND_BACK, Action.APPROVE),
}
_REFUSALS = (Action.DENY, Action.SEND_BACK)
_ANSWERS_SHOWN_FOR = timedelta(minutes=10)


def actions_of(prompt: Prompt) -> list[Action]:
    """The answers that a prompt can take. What was cut or withheld can only be refused."""
    offered = [action for action in _ACTIONS[prompt.kind] if action in prompt.actions]
    content = {"permission": prompt.input is not None, "question": prompt.questions, "plan": prompt.plan}
    return (
        offered if prompt.is_whole and content[prompt.kind] else [action for action in offered if action in _REFUSALS]
    )


@dataclass
class Presence:
    root: AgentSession
    listener: Listener | None = None
    prompts: list[Prompt] = field(default_factory=list)
    """Those of its open waits, closed ones too, oldest first."""
    answers: list[Answer] = field(default_factory=list)
    """The recent ones, those on their way and those to its open waits, oldest first."""

    def instructions_from(self, authority: Authority | None) -> set[str]:
        """Which of `message` and `stop` would reach the agent from someone with this authority."""
        state = self.root.current_state()
        taken = {action for who, actions in self._takers() if admits(who, authority) for action in actions}
        if state == "idle" or any(each.action == Action.STOP and each.is_on_its_way for each in self.answers):
            taken.discard(Action.STOP)
        return set() if state == "ended" else taken

    def _takers(self) -> Iterator[tuple[str, list[str]]]:
        for lease in (self.listener, *self.prompts):
            if lease and lease.is_held:
                yield lease.who, lease.accepts
        if self.listener and self.root.current_state() == "working":
            yield self.listener.who, self.listener.takes_later


def has_presence() -> Q:
    """A condition for a query of sessions. Most have never had a listener, and are spared the queries."""
    return Q(Exists(Listener.objects.filter(root=OuterRef("pk")))) | Q(
        Exists(Prompt.objects.filter(root=OuterRef("pk")))
    )


def presence_of(root: AgentSession) -> Presence:
    return presences_of([root])[root.pk]


def presences_of(roots: Collection[AgentSession]) -> dict[int, Presence]:
    found = {root.pk: Presence(root) for root in roots}
    for listener in listeners_of(found):
        found[listener.root_id].listener = listener
    for answer in _shown_answers(found, timezone.now() - _ANSWERS_SHOWN_FOR):
        found[answer.root_id].answers.append(answer)
    keys = defaultdict(set, {root.pk: {wait.key for wait in root.waits} for root in roots if root.waits})
    for prompt in _prompts(list(keys), {key for each in keys.values() for key in each}):
        if prompt.wait_key in keys[prompt.root_id]:
            found[prompt.root_id].prompts.append(prompt)
    return found


def is_away(root: AgentSession) -> bool:
    """Whether the session's person is away. If its key has no person, whether one of the project's owners is."""
    now = timezone.now()
    return bool(absences_of(root.owner_id, now) if root.owner_id else _absent_owners(root.project_id, now))


def absent_people() -> set[int]:
    return set(Absence.objects.filter(until__gt=timezone.now()).values_list("user", flat=True))


@prepared
def absences_of(user: int, now: datetime) -> QuerySet[Absence]:
    return Absence.objects.filter(user=user, until__gt=now)


@prepared
def _absent_owners(project: int, now: datetime) -> QuerySet[Absence]:
    owners = Membership.objects.filter(project=project, role=Membership.Role.OWNER).values("user")
    return Absence.objects.filter(user__in=owners, until__gt=now)


@prepared
def listeners_of(roots: Collection[int]) -> QuerySet[Listener]:
    return Listener.objects.filter(root__in=roots)


@prepared
def dispatches_of(roots: Collection[int]) -> QuerySet[Dispatch]:
    return Dispatch.objects.filter(root__in=roots).order_by("pk")


@prepared
def _shown_answers(roots: Collection[int], since: datetime) -> QuerySet[Answer]:
    open_wait = WaitPeriod.objects.filter(root=OuterRef("root"), key=OuterRef("wait_key"), ended_at=None)
    answers = Answer.objects.with_progress().filter(root__in=roots).defer("text", "choices").order_by("seq")
    return answers.filter(Q(at__gt=since) | Q(is_on_its_way=True) | Q(Exists(open_wait)))


@prepared
def _prompts(roots: Collection[int], wait_keys: Collection[str]) -> QuerySet[Prompt]:
    return Prompt.objects.filter(root__in=roots, wait_key__in=wait_keys).order_by("pk")
