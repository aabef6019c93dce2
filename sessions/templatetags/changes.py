"""Template filters for changed files and commits."""

from zlib import crc32

from django import template

from sessions.models import AgentSession
from sessions.queries.commits import commit_documents, commits_of
from todoboard.audit.changes.documents import CommitDocument
from todoboard.audit.outcome.wording import TONES, Badge

register = template.Library()

_COMMITS_IN_THE_TAB = 100
_STATE_WORDS = {"cannot_tell": "unknown", "no_changes": "no code"}


@register.filter
def file_anchor(path: str) -> str:
    """The HTML id of a file in the Files tab."""
    return f"file-{crc32(path.encode()):x}"


@register.filter
def commit_badge(commit: CommitDocument) -> Badge:
    """Whether a commit was checked."""
    return Badge(_STATE_WORDS.get(commit.state, commit.state), TONES[commit.state])


@register.filter
def commits_with_states(session: AgentSession) -> list[CommitDocument]:
    """An agent's commits, oldest first, as far as the Files tab has room for them."""
    return commit_documents(session, commits_of(session)[-_COMMITS_IN_THE_TAB:])
