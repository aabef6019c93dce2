"""Adds up the lines that a session changed in each file."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from todoboard.audit.calls.edits import edits_in
from todoboard.audit.changes.commits import Commit
from todoboard.events.calls import Call


class Change(NamedTuple):
    """What one or more calls did to a file. The counts are None unless every one of them has a full diff."""

    path: str
    added: int | None
    removed: int | None
    at: datetime
    """When the latest of the calls started."""
    calls: int = 1


@dataclass(frozen=True)
class ChangedFile:
    """A file that a session changed, with None for line counts that are not known."""

    path: str
    """Relative to the working folder, if it is inside."""
    added: int | None
    removed: int | None
    calls: int
    counted_by_git: bool = False


def changes_by(call: Call, paths: Sequence[str]) -> Iterator[Change]:
    """Yield a change for each of the paths that a finished call changed."""
    edits = defaultdict(list)
    for edit in edits_in(call) if paths else ():
        edits[posixpath.normpath(edit.moved_to or edit.path)].append(edit)
    for path in dict.fromkeys(map(posixpath.normpath, paths)):
        own = edits[path]
        if own and all(edit.is_complete for edit in own):
            yield Change(path, sum(edit.added for edit in own), sum(edit.removed for edit in own), call.started_at)
        else:
            yield Change(path, None, None, call.started_at)


def folder_prefix(folder: str) -> str:
    """Return what the full path of a file in this folder starts with, or "" if the folder is not known."""
    folder = folder.rstrip("/\\")
    return folder and folder + ("/" if "/" in folder else "\\")


def changed_files(changes: Iterable[Change], commits: Sequence[Commit], prefix: str) -> list[ChangedFile]:
    """Return each file's totals, by path. Where its calls do not give them, its commits may."""
    by_name = defaultdict(list)
    for change in changes:
        by_name[change.path.removeprefix(prefix)].append(change)
    committed = defaultdict(list)
    for commit in commits:
        for path, lines in commit.files.items():
            committed[path.removeprefix(prefix)].append((commit.at, lines))
    return [_total(name, by_name[name], committed[name]) for name in sorted(by_name)]


def _total(
    name: str, changes: Sequence[Change], committed: Sequence[tuple[datetime, tuple[int, int] | None]]
) -> ChangedFile:
    calls = sum(change.calls for change in changes)
    if all(change.added is not None for change in changes):
        return ChangedFile(name, sum(c.added or 0 for c in changes), sum(c.removed or 0 for c in changes), calls)
    counts = [lines for _, lines in committed if lines]
    # An edit after the last commit is in none of git's counts.
    if counts and len(counts) == len(committed) and max(c.at for c in changes) <= max(at for at, _ in committed):
        added, removed = map(sum, zip(*counts, strict=True))
        return ChangedFile(name, added, removed, calls, counted_by_git=True)
    return ChangedFile(name, None, None, calls)
