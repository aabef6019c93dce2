"""An agent's inbox: undelivered comments, findings and the plan's verdict, with the text that its model gets."""

from collections.abc import Iterator
from datetime import datetime
from typing import Self

from pydantic import BaseModel, Field

from sessions.models import AgentSession, Comment, Finding
from sessions.models.review import Decision, told
from sessions.queries.audit import cited_calls
from sessions.queries.comments import Remark, remarks_of
from sessions.queries.verdicts import Standing, standings_of
from todoboard.audit.findings import code, quoted
from todoboard.audit.rules import RULES

SECOND_LOOK_KINDS = [rule.kind for rule in RULES if rule.second_look]

# Agents cut a hook's context at about 10,000 characters. What does not fit waits for the next turn.
_FEEDBACK_CHARS = 5000
_MAX_COMMENTS = 20
_MAX_FINDINGS = 8
_EVIDENCE_CALLS = 2

_FEEDBACK = "Feedback from people who are reviewing this session on todoboard:"
_SECOND_LOOK = "Before you stop: todoboard compared your plan and your replies with your tool calls, and found this."
_PUT_IT_RIGHT = "Put it right now, or tell the user plainly what is not done and why. You will not be told again."
_VERBS = {Decision.APPROVED.value: "approved", Decision.CHANGES_REQUESTED.value: "requested changes to"}


class FeedbackItem(BaseModel):
    id: str = Field(description="Pass it in `ack` once the model has been given the comment.")
    author: str
    at: datetime
    text: str
    agent: str | None = Field(description="The subagent whose work it is about.")
    step_id: str | None
    call_id: str | None
    subject: str | None = Field(description="The step's words, or the call's. Null for the plan as a whole.")
    decision: Decision | None = Field(description="The verdict that the comment explains.")

    @classmethod
    def of(cls, remark: Remark) -> Self:
        comment = remark.comment
        place = {"agent": comment.session.agent, "step_id": comment.step_id, "call_id": comment.call_id}
        optional = place | {"subject": remark.subject, "decision": comment.decision}
        said = {"id": ticket_of(comment), "author": comment.author, "at": comment.at, "text": comment.text}
        return cls.model_validate(said | {name: value or None for name, value in optional.items()})

    def wording(self) -> str:
        """Every line is quoted, so that a comment cannot pass for a second one by someone else."""
        about = "the plan"
        if self.subject:
            about = f"the call {code(self.subject)}" if self.call_id else f"the step {quoted(self.subject)}"
        whose = " of a subagent" if self.agent else ""
        lines = (f"> {line}" for line in self.text.splitlines())
        return "\n".join([f"{self.author} {_VERBS.get(self.decision or '', 'commented on')} {about}{whose}:", *lines])


class SecondLookItem(BaseModel):
    id: str = Field(description="Pass it in `ack` once the model has been told.")
    kind: str
    message: str
    evidence: list[str] = Field(description="The latest calls behind it, each as its tool and a headline.")

    def wording(self) -> str:
        evidence = f" Evidence: {', '.join(map(code, self.evidence))}." if self.evidence else ""
        return f"- {self.message}{evidence}"


class VerdictDocument(BaseModel):
    decision: Decision
    author: str
    at: datetime
    outdated: bool = Field(description="A step has been added, dropped or reworded since.")

    @classmethod
    def of(cls, standing: Standing) -> Self:
        decision = Decision(standing.verdict.decision)
        return cls(decision=decision, author=standing.author, at=standing.at, outdated=standing.is_outdated)


class InboxAnswer(BaseModel):
    feedback: list[FeedbackItem] = Field([], description="Comments for the agent that it has not acknowledged.")
    second_look: list[SecondLookItem] = Field([], description="If asked for: findings that it has not been told of.")
    verdict: VerdictDocument | None = None
    text: str = Field("", description="`feedback` and `second_look`, worded for the model. Empty if both are.")


def inbox_of(root: AgentSession, agent_name: str | None, *, feedback: bool, second_look: bool) -> InboxAnswer:
    """A subagent gets the comments on its own work. The main agent gets them all, since a subagent may have ended."""
    agent = root.subagents.filter(agent=agent_name).first() if agent_name else root
    if agent is None:
        return InboxAnswer()
    comments = list(_feedback_for(agent)) if feedback else []
    findings = _second_look_at(agent) if second_look else []
    paragraphs = [_FEEDBACK, *(item.wording() for item in comments)] if comments else []
    if findings:
        paragraphs.append("\n".join([_SECOND_LOOK, *(item.wording() for item in findings), _PUT_IT_RIGHT]))
    standing = standings_of([agent]).get(agent.pk)
    verdict = VerdictDocument.of(standing) if standing else None
    return InboxAnswer(feedback=comments, second_look=findings, verdict=verdict, text="\n\n".join(paragraphs))


def ticket_of(item: Comment | Finding) -> str:
    """What an agent passes back to acknowledge it. Opaque to callers."""
    return f"comment-{item.seq}" if isinstance(item, Comment) else f"finding-{item.session.uid.hex}-{item.finding_id}"


def _feedback_for(agent: AgentSession) -> Iterator[FeedbackItem]:
    comments = agent.comments if agent.parent_id else agent.all_comments
    used = 0
    for item in map(FeedbackItem.of, remarks_of(comments.undelivered()[:_MAX_COMMENTS])):
        size = len(item.wording())
        if used and used + size > _FEEDBACK_CHARS:
            return
        used += size
        yield item


def _second_look_at(agent: AgentSession) -> list[SecondLookItem]:
    untold = agent.findings.raised().filter(~told(), kind__in=SECOND_LOOK_KINDS)
    findings = list(untold.order_by("-at", "finding_id")[:_MAX_FINDINGS])[::-1]
    rows = cited_calls(agent, [call for finding in findings for call in finding.calls])
    return [
        SecondLookItem(
            id=ticket_of(finding),
            kind=finding.kind,
            message=finding.message,
            evidence=[str(rows[call]) for call in finding.calls if call in rows][-_EVIDENCE_CALLS:],
        )
        for finding in findings
    ]
