"""Changed files and commits, as the read API gives them."""

from datetime import datetime
from typing import Self

from pydantic import BaseModel, Field

from todoboard.audit.changes.commits import Commit
from todoboard.audit.changes.files import ChangedFile
from todoboard.audit.outcome.model import Outcome, OutcomeState
from todoboard.audit.outcome.wording import account_of
from todoboard.events.types import CommitMaker

_OTHER_CODE = "It may hold code that the session did not write."
_UNKNOWN_ORDER = "It is not known which of its call's edits and checks came before it."


class FileDocument(BaseModel):
    path: str = Field(description="Relative to the working folder, if it is inside.")
    added: int | None = Field(description="Lines. Null unless the agent's patches or git tell.")
    removed: int | None

    @classmethod
    def of(cls, file: ChangedFile) -> Self:
        return cls(path=file.path, added=file.added, removed=file.removed)


class CommitDocument(BaseModel):
    sha: str = Field(description="Abbreviated if only a transcript showed it.")
    subject: str | None = Field(description="Null if it was withheld or erased.")
    branch: str | None
    made_by: CommitMaker = Field(description="`person` or `unknown` if it only holds the session's edits.")
    state: OutcomeState = Field(description="Whether it was checked: the session's state when it was made.")
    reason: str = Field(description="The reason for that state, in a sentence.")
    at: datetime
    call_id: str | None = Field(description="The call that made it.")
    agent: str | None = Field(description="The subagent that made it, or null.")

    @classmethod
    def of(cls, commit: Commit, outcome_then: Outcome | None) -> Self:
        """`outcome_then` is None if it is not known which of its call's edits and checks came before the commit."""
        state: OutcomeState = "cannot_tell"
        reason = _UNKNOWN_ORDER
        if outcome_then:
            state = _state_of(commit, outcome_then.state)
            reason = account_of(outcome_then).headline if state == outcome_then.state else _OTHER_CODE
        return cls(
            sha=commit.sha,
            subject=commit.subject or None,
            branch=commit.branch or None,
            made_by=commit.made_by,
            state=state,
            reason=reason,
            at=commit.at,
            call_id=commit.call_id or None,
            agent=commit.agent or None,
        )


def _state_of(commit: Commit, state: OutcomeState) -> OutcomeState:
    """A session's state says nothing of code that it did not write, or that may have come after its checks."""
    if state == "no_changes" and (commit.has_other_changes or not commit.files):
        return "cannot_tell"
    if state == "checked" and commit.has_other_changes and commit.made_by != "agent":
        return "cannot_tell"
    return state
