"""The parts of the session document that hold people's reviews, and their answers from the board."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field


class SignedDocument(BaseModel):
    author: str
    at: datetime


class PlanChangeDocument(BaseModel):
    kind: str = Field(description="`added`, `dropped` or `reworded` for a step, and `rewritten` for a prose plan.")
    text: str


class PlanVerdictDocument(SignedDocument):
    decision: Literal["approved", "changes_requested"]
    outdated: bool = Field(description="The plan is no longer the one that its author saw.")
    changes: list[PlanChangeDocument]
    unreviewed_steps: int = Field(description="Steps that came afterwards, and are taken to follow the reviewed prose.")


class CommentDocument(SignedDocument):
    id: int = Field(description="Its position in the session's log.")
    text: str
    step_id: str | None
    call_id: str | None
    decision: str | None = Field(description="The verdict that it explains.")
    for_agent: bool
    delivered_at: datetime | None
    resolved_by: str | None
    resolved_at: datetime | None


class RulingDocument(SignedDocument):
    finding_id: str
    outcome: Literal["confirmed", "dismissed"]
    reason: str
    outdated: bool = Field(description="The finding has other evidence now, or is gone.")


class ReviewsDocument(BaseModel):
    verdict: PlanVerdictDocument | None = Field(None, description="The latest. Earlier ones are in the log.")
    request: SignedDocument | None = Field(None, description="A request for review that has had no verdict yet.")
    comments: list[CommentDocument] = []
    rulings: list[RulingDocument] = Field([], description="The latest on each finding.")


class AnswerDocument(SignedDocument):
    id: int = Field(description="Its position in the session's log.")
    action: str = Field(description="`allow`, `deny`, `answer`, `approve`, `send_back`, `message` or `stop`.")
    subject: str | None = Field(description="What it answered, in a line.")
    call_id: str | None
    text: str = Field(description="The message, or the reason for a refusal.")
    choices: list[list[str]] = Field(description="For each question, the chosen options or the person's own words.")
    result: str = Field(description="Only `delivered` says that it took effect.")
