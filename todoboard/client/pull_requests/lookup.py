"""Asks the server which sessions are behind some commits."""

from collections.abc import Sequence

from pydantic import BaseModel

from todoboard.audit.changes.commits import is_same_commit
from todoboard.audit.changes.origins import MAX_COMMITS_ASKED, Origin, Origins
from todoboard.audit.documents import SessionDocument
from todoboard.audit.outcome.model import OutcomeState
from todoboard.client.git.history import HistoryCommit
from todoboard.client.reading import ReadApi
from todoboard.events.types import CommitMaker

_COMMITS_PER_REQUEST = MAX_COMMITS_ASKED // 2  # Some proxies allow only 4 KiB of URL.


class SessionLink(BaseModel):
    """How one session is linked to a commit."""

    id: str
    made_by: CommitMaker
    state: OutcomeState
    """Whether the commit was checked."""
    known_as: str
    """The id under which the session knows the commit: another one, after a rebase."""


class ReportedCommit(BaseModel):
    sha: str
    subject: str
    author: str
    is_merge: bool
    sessions: list[SessionLink]


class RangeReport(BaseModel):
    """What `todoboard report --json` prints."""

    range: str
    is_complete: bool
    """False if a shallow clone's history ends inside the range."""
    commits: list[ReportedCommit]
    without_session: list[str]
    """The ids of the commits that no session is linked to."""
    sessions: list[SessionDocument]


def origins_of(api: ReadApi, commits: Sequence[HistoryCommit], path: str = "") -> dict[str, list[Origin]]:
    """Return the sessions behind each commit, by its id. One that no session knows is looked up by its patch."""
    found = {}
    for start in range(0, max(len(commits), 1), _COMMITS_PER_REQUEST):  # Even with none, a wrong key is an error.
        some = commits[start : start + _COMMITS_PER_REQUEST]
        query = {"sha": [each.sha for each in some], "patch_id": [each.patch_id for each in some if each.patch_id]}
        origins = api.get("commits", Origins, {**query, "path": path}).items
        for commit in some:
            same_id = [each for each in origins if is_same_commit(each.commit.sha, commit.sha)]
            same_patch = [each for each in origins if commit.patch_id and each.patch_id == commit.patch_id]
            found[commit.sha] = list({each.session.id: each for each in same_id or same_patch}.values())
    return found


def report_on(api: ReadApi, revisions: str, commits: Sequence[HistoryCommit]) -> RangeReport:
    """Return the report on a range's commits, with the document of each session behind them."""
    origins = origins_of(api, commits)
    session_ids = dict.fromkeys(origin.session.id for each in origins.values() for origin in each)
    return RangeReport(
        range=revisions,
        is_complete=not any(commit.is_cut_off for commit in commits),
        commits=[_reported(commit, origins[commit.sha]) for commit in commits],
        without_session=[commit.sha for commit in commits if not origins[commit.sha]],
        sessions=[api.get(f"sessions/{session_id}", SessionDocument) for session_id in session_ids],
    )


def _reported(commit: HistoryCommit, origins: Sequence[Origin]) -> ReportedCommit:
    links = [
        SessionLink(id=each.session.id, made_by=each.commit.made_by, state=each.commit.state, known_as=each.commit.sha)
        for each in origins
    ]
    return ReportedCommit(
        sha=commit.sha, subject=commit.subject, author=commit.author, is_merge=commit.is_merge, sessions=links
    )
