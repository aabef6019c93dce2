"""Why a session needs a person: its open waits, a stuck agent, or a turn that an error ended."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from operator import attrgetter
from typing import Literal

from django.db.models import QuerySet

from sessions.db.prepared import prepared
from sessions.models import AgentSession, Finding
from todoboard.audit.rules import stuck
from todoboard.events.types import SessionState, WaitKind

Trouble = Literal["stuck", "failed"]


@dataclass(frozen=True, slots=True)
class Need:
    """One reason why an agent cannot go on without a person."""

    session: AgentSession
    key: str
    """Stays the same for as long as the need lasts."""
    label: str
    text: str
    since: datetime
    kind: WaitKind | None = None
    trouble: Trouble | None = None
    """None for a wait."""
    is_hold: bool = False
    """The agent's edits are held until its plan is approved."""
    hold_text: str = ""
    """For the plan prompt of an agent whose edits are held too: the hold, in words."""


def needs_of(session: AgentSession, subagents: Iterable[AgentSession], findings: Iterable[Finding]) -> list[Need]:
    """The needs of an agent and its subagents, oldest first. `findings` are their raised ones, of any kind."""
    agents = {agent.agent: agent for agent in (session, *subagents)}
    waits = [
        Need(agents[wait.agent], wait.key, wait.label, wait.reason or "", wait.at, wait.kind, is_hold=wait.hold)
        for wait in session.waits
    ]
    return sorted([*_one_per_plan(waits), *_troubles(session, agents.values(), findings)], key=attrgetter("since"))


def shown_state(session: AgentSession, stuck_findings: Collection[Finding]) -> SessionState | Trouble:
    """The state as pages name it. A stuck agent is working, and one whose turn failed is idle, but neither reads so."""
    state = session.current_state()
    if state != "waiting" and stuck_findings:
        return "stuck"
    return "failed" if state == "idle" and session.summary.error else state


def stuck_findings_of(sessions: Collection[AgentSession]) -> dict[int, list[Finding]]:
    """For each of these agents, the findings that it or one of its subagents is stuck right now. At most one query."""
    found = defaultdict(list)
    for finding in _stuck_findings({session.root_id for session in sessions if session.is_running}):
        if _is_at_work(finding.session):
            for pk in {finding.session_id, finding.root_id}:
                found[pk].append(finding)
    return {session.pk: found[session.pk] for session in sessions}


def _one_per_plan(waits: list[Need]) -> list[Need]:
    """A held agent may open its own prompt for the same plan. One verdict serves both, so they are one need."""
    hold = next((need for need in waits if need.is_hold), None)
    prompts = [
        need for need in waits if hold and need is not hold and (need.session, need.kind) == (hold.session, "plan")
    ]
    if not (hold and prompts):
        return waits
    both = replace(prompts[0], since=min(prompts[0].since, hold.since), hold_text=hold.text)
    return [both if need is prompts[0] else need for need in waits if need is not hold]


def _troubles(session: AgentSession, agents: Iterable[AgentSession], findings: Iterable[Finding]) -> Iterator[Need]:
    if session.state == "idle" and (error := session.summary.error):
        # Two feeds report one failure a moment apart, but they agree on the work that came before it.
        key = f"failed-{(session.summary.work_began_at or error.at).timestamp():.0f}"
        yield Need(session, key, "Turn failed", error.reason, error.at, trouble="failed")
    by_pk = {agent.pk: agent for agent in agents}
    for finding in findings:
        if finding.kind == stuck.RULE.kind and _is_at_work(agent := by_pk[finding.session_id]):
            yield Need(agent, finding.finding_id, finding.title, finding.message, finding.at, trouble="stuck")


def _is_at_work(agent: AgentSession) -> bool:
    return agent.current_state() in ("working", "silent")


@prepared
def _stuck_findings(roots: Collection[int]) -> QuerySet[Finding]:
    return Finding.objects.raised().filter(root__in=roots, kind=stuck.RULE.kind).select_related("session__parent")
