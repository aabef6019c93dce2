"""Merges the reports of a session's commits, from git and from its calls' output, into one list."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Self

from todoboard.events.shortening import shorten
from todoboard.events.timing import time_of
from todoboard.events.types import CommitEvent, CommitMaker, SessionEvent
from todoboard.regex import regex

SUBJECT_CHARS = 300
BRANCH_CHARS = 256
SHORTEST_SHA = 7

_OBJECT_ID = regex(r"[0-9a-f]{40,64}")


@dataclass(frozen=True, kw_only=True)
class Commit:
    """A commit that is linked to a session, or one report of it."""

    sha: str
    """Abbreviated if only a call's output showed it. Empty in the report of a `move`."""
    at: datetime
    """The moment of the session whose work it holds. A rebase does not move it."""
    subject: str = ""
    branch: str = ""
    made_by: CommitMaker = "agent"
    has_other_changes: bool = False
    patch_id: str = ""
    replaces: Sequence[str] = ()
    is_amend: bool = False
    """It replaces the commit before it, whose id the output does not give."""
    files: Mapping[str, tuple[int, int] | None] = field(default_factory=dict)
    from_git: bool = False
    agent: str = ""
    call_id: str = ""

    @classmethod
    def move(cls, target: str, at: datetime, call_id: str) -> Self:
        """Report that `HEAD` moved with no known commit: by a reset to an id, back by "~2", or to "" if not known."""
        return cls(sha="", at=at, replaces=(target,), call_id=call_id)

    @classmethod
    def reported_by(cls, event: CommitEvent) -> Self:
        return cls(
            sha=event.sha,
            at=event.committed_at or time_of(event),
            subject=shorten(event.subject or "", SUBJECT_CHARS, close_up=True),
            branch=(event.branch or "")[:BRANCH_CHARS],
            made_by=event.made_by,
            has_other_changes=event.has_other_changes,
            patch_id=event.patch_id if event.patch_id and _OBJECT_ID.fullmatch(event.patch_id) else "",
            replaces=event.replaces or (),
            files=event.files or {},
            from_git=True,
            agent=event.agent or "",
            call_id=event.call_id or "",
        )


def is_same_commit(sha: str, other: str) -> bool:
    """Whether two ids, either of which may be abbreviated, name one commit."""
    return bool(sha and other) and (sha.startswith(other) or other.startswith(sha))


def merged(reports: Iterable[Commit]) -> list[Commit]:
    """Return one commit for each id, oldest first, including those that were later rewritten."""
    found: dict[str, Commit] = {}
    commits = (report for report in reports if report.sha)
    by_trust = sorted(commits, key=lambda r: (r.made_by != "agent", not r.from_git, r.at, r.sha, r.call_id, r.subject))
    for report in by_trust:
        best = found.setdefault(report.sha[:SHORTEST_SHA], report)
        found[report.sha[:SHORTEST_SHA]] = replace(
            best,
            sha=max(best.sha, report.sha, key=len),
            subject=best.subject or report.subject,
            branch=best.branch or report.branch,
            patch_id=best.patch_id or report.patch_id,
            files=best.files or report.files,
        )
    # The sort is stable, and git's reports of one call's commits are a microsecond apart.
    return sorted(found.values(), key=lambda commit: commit.at)


def current(reports: Sequence[Commit]) -> list[Commit]:
    """Return the commits that no amend, rebase or reset has replaced, oldest first."""
    commits = merged(reports)
    replaced = {sha[:SHORTEST_SHA] for commit in commits for sha in commit.replaces}
    replaced |= _undone([*commits, *(report for report in reports if not report.sha)])
    tips: dict[str, str] = {}
    for commit in commits:
        if commit.is_amend and not commit.from_git and commit.branch in tips:
            replaced.add(tips[commit.branch])
        tips[commit.branch] = commit.sha[:SHORTEST_SHA]
    return [commit for commit in commits if commit.sha[:SHORTEST_SHA] not in replaced]


def _undone(history: Iterable[Commit]) -> set[str]:
    """The commits that a reset took back, among those known to lie one on another below `HEAD`."""
    line: list[str] = []
    undone: set[str] = set()
    branch = ""
    for each in sorted(history, key=lambda each: (each.at, each.call_id, each.sha)):
        if each.sha:
            below = [] if each.branch != branch else line[:-1] if each.is_amend else line
            # Git's own reports say what they replace.
            line, branch = [] if each.from_git else [*below, each.sha[:SHORTEST_SHA]], each.branch
        elif (target := each.replaces[0][:SHORTEST_SHA]) in line or target.startswith("~"):
            kept = line.index(target) + 1 if target in line else max(0, len(line) - int(target[1:]))
            undone.update(line[kept:])
            del line[kept:]
        else:
            undone.discard(target)
            line = []
    return undone


def branch_named_by(event: SessionEvent) -> str:
    """Return the branch that a session event gives, as it is stored, or ""."""
    return (event.branch or "").strip()[:BRANCH_CHARS]


def branches_in_order(visits: Iterable[tuple[datetime, str]], commits: Iterable[Commit]) -> list[str]:
    """Return the branches that a session was on or committed to, in the order in which it came to them."""
    own = [(commit.at, commit.branch) for commit in commits if commit.made_by == "agent" and commit.call_id]
    return list(dict.fromkeys(name for _, name in sorted([*visits, *own]) if name))
