"""The session document: what the read API answers and `todoboard check --json` prints."""

from collections.abc import Iterator
from datetime import datetime
from typing import Self

from pydantic import BaseModel, Field

from todoboard.audit.findings import Finding, Verdict
from todoboard.audit.outcome.documents import OutcomeDocument, OutcomeSummary, UsageDocument
from todoboard.audit.replies.documents import ClaimDocument
from todoboard.audit.review_documents import AnswerDocument, ReviewsDocument, RulingDocument
from todoboard.events.types import SessionState, WaitKind
from todoboard.events.waits.wait import Wait
from todoboard.plans.plan import Departure, Origin, Status, Step


class TodoDocument(BaseModel):
    id: str
    content: str
    status: Status
    active_form: str | None
    priority: str | None
    parent: str | None
    depends_on: list[str]

    @classmethod
    def of(cls, step: Step) -> Self:
        return cls.model_validate(step, from_attributes=True)


class StepDocument(BaseModel):
    id: str
    content: str
    status: Status
    dropped: bool
    departure: Departure | None = Field(None, description="How it left the list, if it has.")
    origins: list[Origin] = Field([], description="Earlier wordings, and unfinished steps that it stands for.")
    reason: str | None
    started_at: datetime | None = None
    finished_at: datetime | None = None
    verdict: Verdict | None = None
    badge: str | None = Field(None, description='A word or two on the verdict, such as "3 failed".')
    calls: list[str] = Field([], description="Ids of the calls made for it, its subagents' too.")
    files: list[str] = Field([], description="The files that those calls changed.")


class FindingDocument(BaseModel):
    id: str
    kind: str
    title: str
    todo_id: str | None
    todo: str | None
    message: str
    evidence: list[str] = Field(description="Ids of the calls that bear it out.")
    evidence_agents: list[str | None] = Field([], description="For each of them, the subagent that made it, or null.")

    @classmethod
    def of(cls, finding: Finding) -> Self:
        return cls(
            **finding.model_dump(exclude={"evidence"}),
            evidence=[call.call_id for call in finding.evidence],
            evidence_agents=[call.agent or None for call in finding.evidence],
        )


class WaitDocument(BaseModel):
    kind: WaitKind | None
    reason: str | None
    since: datetime
    id: str = Field(description="Unique in the session, and the same for as long as the wait lasts.")
    agent: str | None = Field(description="The subagent that waits, or null.")
    call_id: str | None = Field(description="The call that it is about, if that is known.")

    @classmethod
    def of(cls, wait: Wait) -> Self:
        return cls(
            id=wait.key,
            agent=wait.agent or None,
            call_id=wait.call_id,
            kind=wait.kind,
            reason=wait.reason,
            since=wait.at,
        )


class SessionSummary(BaseModel):
    id: str
    session: str
    agent: str | None
    url: str | None
    source: str | None
    title: str | None
    project: str | None
    repository: str | None
    branch: str | None
    model: str | None
    person: str | None
    started_at: datetime
    updated_at: datetime
    state: SessionState
    waiting: WaitDocument | None = Field(description="The first of `waits`.")
    waits: list[WaitDocument] = Field(description="Its open waits and its subagents', oldest first.")
    stuck: bool = Field(description="It or a subagent keeps repeating a call that fails, while `state` says it works.")
    error: str | None = Field(description="For an idle session, the error that ended its turn. It may be empty.")
    revision: int
    tool_calls: int = Field(description="This agent's distinct calls, refused ones too.")
    outcome: OutcomeSummary
    usage: UsageDocument = Field(description="Its subagents' tokens count too.")


class SessionDocument(SessionSummary):
    outcome: OutcomeDocument = Field(description="Its subagents' calls count too.")
    todos: list[TodoDocument] = Field(description="The list as the agent holds it now.")
    steps: list[StepDocument] = Field(description="Every step that the list ever held.")
    claims: list[ClaimDocument] = Field([], description="Where the main agent told the person that a check passed.")
    pre_existing: list[ClaimDocument] = Field(
        [], description="Where it called a failure pre-existing. `proved`: a run before the first edit bears that out."
    )
    findings: list[FindingDocument] = []
    notices: list[FindingDocument] = []
    branches: list[str] = Field([], description="Every branch that it worked on. `branch` is the latest.")
    reviews: ReviewsDocument = Field(ReviewsDocument(), description="Of this agent; a subagent has its own.")
    answers: list[AnswerDocument] = Field([], description="What people told this agent from the board, oldest first.")
    subagents: list["SessionDocument"] = []

    def findings_with_dismissals(self) -> Iterator[tuple[FindingDocument, RulingDocument | None]]:
        """Its findings and its subagents', each with the ruling that dismisses it, if one still does."""
        for agent in (self, *self.subagents):
            rulings = (each for each in agent.reviews.rulings if each.outcome == "dismissed" and not each.outdated)
            dismissals = {ruling.finding_id: ruling for ruling in rulings}
            yield from ((finding, dismissals.get(finding.id)) for finding in agent.findings)
