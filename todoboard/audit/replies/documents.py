"""Claims, as the session document gives them."""

from collections.abc import Iterable
from datetime import datetime
from typing import Self

from pydantic import BaseModel, Field

from todoboard.audit.checks.tables import Kind
from todoboard.audit.replies.claims import ClaimVerdict, Reply


class ClaimDocument(BaseModel):
    text: str = Field(description="The sentence, as the agent wrote it.")
    check: Kind = Field(description='`any` where it names no one kind, as in "all checks pass".')
    verdict: ClaimVerdict = Field(description="As of the moment of the reply.")
    reason: str
    at: datetime
    call_id: str | None = Field(description="The run that the verdict rests on, or the call that leaves it open.")
    agent: str | None = Field(description="The subagent that made that call, or null.")

    @classmethod
    def all_of(cls, replies: Iterable[Reply], says: str) -> list[Self]:
        return [
            cls(
                text=claim.statement.text,
                check=claim.statement.check,
                verdict=claim.verdict,
                reason=claim.reason,
                at=reply.at,
                call_id=claim.evidence[0].call_id if claim.evidence else None,
                agent=claim.evidence[0].agent or None if claim.evidence else None,
            )
            for reply in replies
            for claim in reply.claims
            if claim.statement.says == says
        ]
