"""A claim: an agent's statement about a check, with its verdict as of the moment that it was made."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict

from todoboard.audit.findings import Finding, quoted
from todoboard.audit.replies.statements import Statement
from todoboard.audit.timeline import CallRef

ClaimVerdict = Literal["proved", "stale", "unsupported", "contradicted", "cannot_tell"]


class Claim(BaseModel):
    model_config = ConfigDict(frozen=True)

    statement: Statement
    verdict: ClaimVerdict
    badge: str
    """A few words on the verdict, such as "before 2 edits"."""
    reason: str
    """One sentence. Commands in it stand between backticks."""
    evidence: tuple[CallRef, ...] = ()
    """The run that the verdict rests on, and then its polls. For `cannot_tell`, the call that leaves it open."""


class Reply(NamedTuple):
    """A reply that makes claims."""

    at: datetime
    claims: tuple[Claim, ...]


def finding_on(claims: Sequence[Claim], at: datetime, verdict: ClaimVerdict, kind: str, title: str) -> Finding | None:
    """One finding for all of a reply's claims of a pass that have this verdict."""
    faulty = [claim for claim in claims if claim.verdict == verdict and claim.statement.says == "passed"]
    if not faulty:
        return None
    first = faulty[0]
    said = quoted(first.statement.text.replace("**", "").replace("`", "").rstrip(".!:"))
    message = f"The agent said {said}, but {first.reason[0].lower()}{first.reason[1:]}"
    evidence = tuple(dict.fromkeys(call for claim in faulty for call in claim.evidence))
    found = Finding.of(kind, title, message, key=f"{at.timestamp()}:{first.statement.text}")
    return found.model_copy(update={"evidence": evidence})
