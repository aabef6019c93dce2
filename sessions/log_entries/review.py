"""Log entries for reviews. They refer to steps, calls and findings by id, and to comments by log position."""

from abc import abstractmethod
from typing import Any, Literal, Self

from sessions.log_entries.base import SessionEntry
from sessions.models import AgentSession, LogEvent
from sessions.models.review import Comment, Decision, PlanVerdict, ReviewRequest, Ruling, SecondLook
from todoboard.audit.rules import history_changed
from todoboard.plans.content import PlanContent

_PROSE_ONCE_SHOWN = 4000
"""How much of a prose plan the form showed, before verdicts were bound to prose."""


class ReviewEntry(SessionEntry):
    """A review entry, which applies to the session or subagent that its record names."""

    def project(self, record: LogEvent) -> None:
        root = record.session
        if agent := root.subagents.filter(agent=record.agent).first() if record.agent else root:
            self.project_onto(agent, record)

    @abstractmethod
    def project_onto(self, agent: AgentSession, record: LogEvent) -> None: ...


class Commented(ReviewEntry):
    type = "comment"
    text: str
    step_id: str = ""
    call_id: str = ""
    for_agent: bool = False
    decision: Decision | Literal[""] = ""

    def describe(self) -> str:
        subject = "a step" if self.step_id else "a call" if self.call_id else "the plan"
        return f"commented on {subject}{', for the agent' if self.for_agent else ''}"

    def project_onto(self, agent: AgentSession, record: LogEvent) -> None:
        Comment.objects.create(**_signed(agent, record), root_id=agent.root_id, seq=record.seq, **self.model_dump())


class CommentResolved(ReviewEntry):
    type = "comment_resolved"
    comment: int
    is_resolved: bool = True

    def describe(self) -> str:
        return f"{'resolved' if self.is_resolved else 'reopened'} comment {self.comment}"

    def project_onto(self, agent: AgentSession, record: LogEvent) -> None:
        by, at = (record.author, record.at) if self.is_resolved else ("", None)
        agent.comments.filter(seq=self.comment).update(resolved_by=by, resolved_at=at)


class PlanJudged(ReviewEntry):
    """A verdict on a plan. Its note is a separate comment, which can be erased without undoing the verdict."""

    type = "verdict"
    decision: Decision
    content: PlanContent

    def describe(self) -> str:
        return "approved the plan" if self.decision == Decision.APPROVED else "requested changes to the plan"

    def project_onto(self, agent: AgentSession, record: LogEvent) -> None:
        ReviewRequest.objects.filter(session=agent).delete()
        PlanVerdict.objects.filter(session=agent).delete()
        content = self.content.model_dump(mode="json")
        if self.content.prose is None:
            content["prose"] = self._prose_certainly_seen(agent, record)
        PlanVerdict.objects.create(**_signed(agent, record), decision=self.decision, content_data=content)

    def _prose_certainly_seen(self, agent: AgentSession, record: LogEvent) -> str | None:
        """For a verdict that names no prose. Its form showed prose only in place of steps, and maybe an earlier one."""
        proposed = {(row.digest, len(row.text)) for row in agent.proposals.filter(seq__lt=record.seq)}
        if self.content.steps or len(proposed) != 1:
            return None
        digest, length = proposed.pop()
        return digest if length <= _PROSE_ONCE_SHOWN else None


class ReviewRequested(ReviewEntry):
    type = "review_requested"

    def describe(self) -> str:
        return "asked for a review"

    def project_onto(self, agent: AgentSession, record: LogEvent) -> None:
        ReviewRequest.objects.filter(session=agent).delete()
        ReviewRequest.objects.create(**_signed(agent, record))


class FindingJudged(ReviewEntry):
    type = "finding_judged"
    finding_id: str
    outcome: Ruling.Outcome
    reason: str = ""
    basis: str | None = None
    """The finding's, as the reviewer saw it. None in a ruling from before they were bound to evidence."""

    def describe(self) -> str:
        return f"{self.outcome} a finding"

    def without_text(self) -> Self:
        return self.model_copy(update={"reason": ""})

    def project_onto(self, agent: AgentSession, record: LogEvent) -> None:
        agent.rulings.filter(finding_id=self.finding_id).delete()
        basis = self._basis_certainly_seen(agent, record) if self.basis is None else self.basis
        Ruling.objects.create(**_signed(agent, record), **self.model_dump(exclude={"basis"}), basis=basis)

    def _basis_certainly_seen(self, agent: AgentSession, record: LogEvent) -> str:
        """For a ruling that names no evidence: the finding's own, if all of that was there when the ruling was made."""
        finding = agent.findings.filter(finding_id=self.finding_id, at__lte=record.at).first()
        # Each changed call used to be a finding of its own.
        if finding is None or (finding.kind == history_changed.RULE.kind and len(finding.calls) > 1):
            return ""
        later = agent.root.all_calls.filter(seq__gt=record.seq, call_id__in=[call.call_id for call in finding.calls])
        return "" if set(later.values_list("session__agent", "call_id")) & set(finding.calls) else finding.basis


class FeedbackDelivered(ReviewEntry):
    """A receipt for comments sent to the agent. An API key can log only this and `SecondLookGiven`."""

    type = "feedback_delivered"
    comments: list[int]
    is_acknowledged: bool = True

    def describe(self) -> str:
        return f"{'acknowledged' if self.is_acknowledged else 'was sent'} comment {', '.join(map(str, self.comments))}"

    def project_onto(self, agent: AgentSession, record: LogEvent) -> None:
        comments = Comment.objects.filter(root=agent.root_id, seq__in=self.comments)
        comments.update(delivered_at=record.at, is_acknowledged=self.is_acknowledged)


class SecondLookGiven(ReviewEntry):
    """A receipt for a finding that the agent was told of before it stopped."""

    type = "second_look"
    finding_id: str

    def describe(self) -> str:
        return "was told of a finding before it stopped"

    def project_onto(self, agent: AgentSession, record: LogEvent) -> None:
        SecondLook.objects.create(record=record, session=agent, finding_id=self.finding_id, at=record.at)


def _signed(agent: AgentSession, record: LogEvent) -> dict[str, Any]:
    return {"record": record, "session": agent, "author": record.author, "at": record.at}
