"""Log entries for reviews. They refer to steps, calls and findings by id, and to comments by log position."""

from abc import abstractmethod
from typing import Any, Literal

from sessions.log_entries.base import SessionEntry
from sessions.models import AgentSession, LogEvent
from sessions.models.review import Comment, Decision, PlanVerdict, ReviewRequest, Ruling, SecondLook
from todoboard.plans.content import PlanContent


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
        PlanVerdict.objects.create(**_signed(agent, record), decision=self.decision, content_data=content)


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

    def describe(self) -> str:
        return f"{self.outcome} a finding"

    def project_onto(self, agent: AgentSession, record: LogEvent) -> None:
        agent.rulings.filter(finding_id=self.finding_id).delete()
        Ruling.objects.create(**_signed(agent, record), **self.model_dump())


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
