"""An agent's inbox: undelivered comments, findings and the plan's verdict, with the text that its model gets."""

from collections.abc import Iterator
from datetime import datetime
from typing import Self

from pydantic import BaseModel, Field

from sessions.models import AgentSession, Comment, Finding
from sessions.models.review import Decision, told
from sessions.queries.audit import cited_calls
from sessions.queries.collisions import Collision, SharedFile, collisions_with
from sessions.queries.comments import CommentWithSubject, with_subjects
from sessions.queries.verdicts import VerdictStatus, verdict_statuses
from todoboard.audit.findings import code, quoted
from todoboard.audit.rules import RULES

SECOND_LOOK_KINDS = [rule.kind for rule in RULES if rule.second_look]
COLLISION_TICKET = "collision-"

# Agents cut a hook's context at about 10,000 characters. What does not fit waits for the next turn.
_FEEDBACK_CHARS = 5000
_MAX_COMMENTS = 20
_MAX_FINDINGS = 8
_MAX_COLLISIONS = 5
_EVIDENCE_CALLS = 2

_FEEDBACK = "Feedback from people who are reviewing this session on todoboard:"
_SECOND_LOOK = "Before you stop: todoboard compared your plan and your replies with your tool calls, and found this."
_PUT_IT_RIGHT = "Put it right now, or tell the user plainly what is not done and why. You will not be told again."
_COLLISION = "A warning from todoboard: another agent's session is live in this checkout."
_MIND_THE_OTHER = "Read such a file again before you change it, keep the changes that are not yours, and tell the user."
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
    def of(cls, item: CommentWithSubject) -> Self:
        comment = item.comment
        place = {"agent": comment.session.agent, "step_id": comment.step_id, "call_id": comment.call_id}
        optional = place | {"subject": item.subject, "decision": comment.decision}
        said = {"id": ticket_of(comment), "author": comment.author, "at": comment.at, "text": comment.text}
        return cls.model_validate(said | {name: value or None for name, value in optional.items()})

    @classmethod
    def of_collision(cls, collision: Collision, file: SharedFile) -> Self:
        """It leaves out the other session's title, which would put someone else's words before the model."""
        edit = file.latest_edit
        return cls(
            id=COLLISION_TICKET + collision.key_of(file),
            author="todoboard",
            at=edit.at,
            text=f"Another live session edited {code(file.path)} before you did.",
            agent=edit.call.agent or None,
            step_id=None,
            call_id=edit.call.call_id,
            subject=None,
            decision=None,
        )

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
    def of(cls, status: VerdictStatus) -> Self:
        decision = Decision(status.verdict.decision)
        return cls(decision=decision, author=status.author, at=status.at, outdated=status.is_outdated)


class InboxAnswer(BaseModel):
    feedback: list[FeedbackItem] = Field([], description="Unacknowledged comments, and warnings of collisions.")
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
    if warnings := untold_collisions(root, agent.agent)[:_MAX_COLLISIONS] if feedback else []:
        paragraphs.append("\n".join([_COLLISION, *(f"- {item.text}" for item in warnings), _MIND_THE_OTHER]))
    if findings:
        paragraphs.append("\n".join([_SECOND_LOOK, *(item.wording() for item in findings), _PUT_IT_RIGHT]))
    status = verdict_statuses([agent]).get(agent.pk)
    verdict = VerdictDocument.of(status) if status else None
    return InboxAnswer(
        feedback=comments + warnings, second_look=findings, verdict=verdict, text="\n\n".join(paragraphs)
    )


def untold_collisions(root: AgentSession, agent_name: str = "") -> list[FeedbackItem]:
    """A warning for each file that the session edited after another had. A subagent gets those of its own edits."""
    warnings = [
        FeedbackItem.of_collision(collision, file)
        for collision in collisions_with(root)
        for file in collision.files
        if collision.in_one_checkout and file.came_later and agent_name in ("", file.latest_edit.call.agent)
    ]
    given = {COLLISION_TICKET + warning.key for warning in root.collision_warnings.all()} if warnings else set()
    return [warning for warning in warnings if warning.id not in given]


def ticket_of(item: Comment | Finding) -> str:
    """What an agent passes back to acknowledge it. Opaque to callers."""
    return f"comment-{item.seq}" if isinstance(item, Comment) else f"finding-{item.session.uid.hex}-{item.finding_id}"


def _feedback_for(agent: AgentSession) -> Iterator[FeedbackItem]:
    comments = agent.comments if agent.parent_id else agent.all_comments
    used = 0
    for item in map(FeedbackItem.of, with_subjects(comments.undelivered()[:_MAX_COMMENTS])):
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
