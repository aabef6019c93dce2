"""The answer of `GET /api/v1/commits`: the sessions behind some commits."""

from pydantic import BaseModel, Field

from todoboard.audit.changes.documents import CommitDocument
from todoboard.audit.documents import SessionSummary

MAX_COMMITS_ASKED = 50


class PromptDocument(BaseModel):
    text: str | None = Field(description="Null if it was withheld or erased.")
    url: str


class Origin(BaseModel):
    """One session's link to one commit."""

    commit: CommitDocument = Field(description="As the session knew it, which may be before a rebase.")
    patch_id: str | None
    session: SessionSummary
    edited_the_file: bool = Field(description="Whether the session had edited the file at `path` by then.")
    prompt: PromptDocument | None = Field(description="The last prompt before the edits that the commit holds.")


class Origins(BaseModel):
    items: list[Origin]
