"""The commits in a range of a checkout's history, and the commit behind a line."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from todoboard.client.git.patches import patch_ids
from todoboard.client.git.running import GitError, git, without_filters

MAX_COMMITS = 1000

_TARGET_VARIABLES = ("GITHUB_BASE_REF", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "BITBUCKET_PR_DESTINATION_BRANCH")
_USUAL_TRUNKS = ("main", "master", "trunk", "develop")


@dataclass(frozen=True)
class HistoryCommit:
    """A commit as this clone has it."""

    sha: str
    subject: str
    author: str
    is_merge: bool
    is_cut_off: bool
    """A shallow clone lacks its parents, so its patch is not known."""
    patch_id: str | None


def branch_range(folder: str) -> str:
    """Return the range of this branch's own commits: those that its target lacks. With no target, `HEAD`."""
    branch = git(folder, "branch", "--show-current").strip()
    refs = dict(
        line.split(" ", 1)
        for line in git(
            folder, "for-each-ref", "--format=%(refname) %(symref)", "refs/heads", "refs/remotes"
        ).splitlines()
    )
    for name in _targets(refs, branch):
        if name in refs and name != f"refs/heads/{branch}":
            return f"{name.split('/', 2)[2]}..HEAD"
    return "HEAD"


def commits_in(folder: str, revisions: str, *, only_the_first: bool = False) -> list[HistoryCommit]:
    """Return the commits of a range, as `git log` reads it, oldest first. Raises `GitError`."""
    limit = 1 if only_the_first else MAX_COMMITS + 1
    options = ("--topo-order", "--reverse", f"--max-count={limit}", "--format=%H%x00%P%x00%an%x00%s")
    log = git(folder, "log", *options, "--end-of-options", revisions, "--")
    rows = [line.split("\0", 3) for line in log.split("\n") if line]
    if len(rows) > MAX_COMMITS:
        raise GitError(f"{revisions} has more than {MAX_COMMITS:,} commits. Name a shorter range, such as main..HEAD.")
    cut_off = _shallow_commits(folder)
    patches: dict[str, str] = {}
    with suppress(GitError):  # A partial clone lacks the files. Commits are then found by their ids alone.
        patches = patch_ids(folder, [sha for sha, *_ in rows if sha not in cut_off])
    return [
        HistoryCommit(sha, subject, author, " " in parents, sha in cut_off, patches.get(sha))
        for sha, parents, author, subject in rows
    ]


def blame(path: str, line: int) -> tuple[HistoryCommit | None, str]:
    """Return the commit that last changed a line, or None if it is not committed, and the file's path in it."""
    folder, name = os.path.split(os.path.realpath(path))
    options = ("--porcelain", "--no-textconv", f"-L{line},{line}")
    output = git(folder, "blame", *options, "--", name, settings=without_filters(folder))
    sha = output.partition(" ")[0]
    path_then = output.partition("\nfilename ")[2].partition("\n")[0]
    return commits_in(folder, sha, only_the_first=True)[0] if sha.strip("0") else None, path_then


def _targets(refs: dict[str, str], branch: str) -> Iterator[str]:
    """The refs that this branch may be meant for, likeliest first."""
    remotes = sorted({name.split("/")[2] for name in refs if name.startswith("refs/remotes/")}, key=_remote_rank)
    defaults = (
        refs.get(f"refs/remotes/{remote}/HEAD", "").removeprefix(f"refs/remotes/{remote}/") for remote in remotes
    )
    # A clone of someone's checkout takes whatever branch they were on for the default.
    trusted = [name for name in defaults if name != branch]
    for name in filter(None, (*map(os.environ.get, _TARGET_VARIABLES), *trusted, *_USUAL_TRUNKS)):
        yield from (f"refs/remotes/{remote}/{name}" for remote in remotes)
        yield f"refs/heads/{name}"


def _remote_rank(remote: str) -> tuple[bool, bool, str]:
    return remote != "upstream", remote != "origin", remote


def _shallow_commits(folder: str) -> set[str]:
    path = os.path.join(folder, git(folder, "rev-parse", "--git-path", "shallow").rstrip("\n"))
    with suppress(FileNotFoundError), open(path, encoding="ascii") as file:
        return set(file.read().split())
    return set()
