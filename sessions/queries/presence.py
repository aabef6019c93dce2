"""Who is listening for a session's answers right now, and so what a person can do from the board."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from datetime import datetime

from django.db.models import QuerySet
from django.utils import timezone

from sessions.answering.standing import admits
from sessions.answering.wire import Standing
from sessions.db.prepared import prepared
from sessions.models import Absence, AgentSession, Dispatch, Listener, Membership, Prompt
from sessions.models.answers import Action

_ACTIONS = {
    "permission": (Action.DENY, Action.ALLOW),
    "question": (Action.ANSWER, Action.DENY),
    "plan": (Action.SEND_BACK, Action.APPROVE),
}
_REFUSALS = (Action.DENY, Action.SEND_BACK)


def actions_of(prompt: Prompt) -> list[Action]:
    """The answers that a prompt can take. What was cut or withheld can only be refused."""
    offered = [action for action in _ACTIONS[prompt.kind] if action in prompt.actions]
    can_be_read = prompt.is_whole and bool(prompt.questions if prompt.kind == "question" else prompt.input is not None)
    return offered if can_be_read else [action for action in offered if action in _REFUSALS]


@dataclass
class Presence:
    root: AgentSession
    listener: Listener | None = None
    prompts: list[Prompt] = field(default_factory=list)
    """Those of its open waits, closed ones too, oldest first."""
    dispatches: list[Dispatch] = field(default_factory=list)

    def instructions_from(self, standing: Standing | None) -> set[str]:
        """Which of `message` and `stop` would reach the agent from someone of this standing."""
        state = self.root.current_state()
        taken = {action for who, actions in self._takers() if admits(who, standing) for action in actions}
        if state == "idle" or any(each.action == Action.STOP for each in self.dispatches):
            taken.discard(Action.STOP)
        return set() if state == "ended" else taken

    def _takers(self) -> Iterator[tuple[str, list[str]]]:
        for lease in (self.listener, *self.prompts):
            if lease and lease.is_held:
                yield lease.who, lease.accepts
        if self.listener and self.root.current_state() == "working":
            yield self.listener.who, self.listener.takes_later


def presence_of(root: AgentSession) -> Presence:
    return presences_of([root])[root.pk]


def presences_of(roots: Collection[AgentSession]) -> dict[int, Presence]:
    found = {root.pk: Presence(root) for root in roots}
    for listener in listeners_of(found):
        found[listener.root_id].listener = listener
    for dispatch in dispatches_of(found):
        found[dispatch.root_id].dispatches.append(dispatch)
    keys = defaultdict(set, {root.pk: {wait.key for wait in root.waits} for root in roots if root.waits})
    for prompt in _prompts(list(keys), {key for each in keys.values() for key in each}):
        if prompt.wait_key in keys[prompt.root_id]:
            found[prompt.root_id].prompts.append(prompt)
    return found


def is_away(root: AgentSession) -> bool:
    """Whether the session's person is away. If its key has no person, whether one of the project's owners is."""
    now = timezone.now()
    return bool(absences_of(root.owner_id, now) if root.owner_id else _absent_owners(root.project_id, now))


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
def _prompts(roots: Collection[int], wait_keys: Collection[str]) -> QuerySet[Prompt]:
    return Prompt.objects.filter(root__in=roots, wait_key__in=wait_keys).order_by("pk")
