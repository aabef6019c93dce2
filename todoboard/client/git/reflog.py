"""The commits that were created in a checkout, read from its reflog. A fetched or pulled commit is never among them."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

from todoboard.client.git.running import git
from todoboard.client.surroundings import git_folder_of

_MAX_ENTRIES = 1000
_FILE_CLOCK_LAG = 0.01
_FORMAT = "%H%x00%gd%x00%gs%x00%P%x00%at%x00%s"
_OBJECT_ID = re.compile(r"[0-9a-f]{40,64}")
_REBASE_STEP = re.compile(r"(?:rebase|pull)\b.*\((\w+)\)")
_VERBS_BY_ACTION = {
    "commit": ("commit", "revert"),  # A revert that met a conflict ends as a plain commit.
    "commit (initial)": ("commit",),
    "commit (amend)": ("commit",),
    "commit (merge)": ("commit", "merge"),
    "commit (cherry-pick)": ("commit", "cherry-pick"),
    "cherry-pick": ("cherry-pick",),
    "revert": ("revert",),
    "am": ("am",),
}


@dataclass(frozen=True, slots=True)
class NewCommit:
    """A commit at the moment when git created it."""

    checkout: str
    sha: str
    at: datetime
    until: datetime
    """It was created between `at` and this, which are at most a second apart."""
    verbs: tuple[str, ...]
    """The git subcommands that can have made it."""
    is_amend: bool
    subject: str
    branch: str
    parents: str
    authored_at: str

    @property
    def is_rebased(self) -> bool:
        return "rebase" in self.verbs

    @property
    def is_copy(self) -> bool:
        """Whether its patch was written elsewhere."""
        return self.is_rebased or "cherry-pick" in self.verbs or "am" in self.verbs


def reflog_version(checkout: str) -> str:
    """Return a text that changes whenever the reflog does, without running git. Empty if there is no reflog."""
    for name in ("logs/HEAD", "reftable/tables.list"):
        try:
            found = os.stat(os.path.join(git_folder_of(checkout), name))
        except OSError:
            continue
        return f"{found.st_mtime_ns}:{found.st_size}"
    return ""


def new_commits(checkout: str) -> list[NewCommit]:
    """Return the commits that were lately created in a checkout, oldest first."""
    return list(_newest_first(checkout))[::-1]


def _newest_first(checkout: str) -> Iterator[NewCommit]:
    options = ("--walk-reflogs", "--date=unix", f"--max-count={_MAX_ENTRIES}", f"--format={_FORMAT}")
    log = git(checkout, "log", *options, "HEAD", "--")
    branch = git(checkout, "branch", "--show-current").strip()
    objects = os.path.join(checkout, git(checkout, "rev-parse", "--git-path", "objects").rstrip("\n"))
    rebase_has_finished = False  # The commits of a rebase that is aborted replace nothing.
    for line in filter(None, log.split("\n")):
        sha, selector, message, parents, authored_at, subject = line.split("\0", 5)
        action, _, detail = message.partition(": ")
        verbs = _VERBS_BY_ACTION.get(action, ())
        if action == "checkout":
            before = detail.removeprefix("moving from ").partition(" ")[0]
            branch = "" if _OBJECT_ID.fullmatch(before) else before
        elif step := _REBASE_STEP.fullmatch(action):
            if step[1] in ("start", "finish", "abort"):
                rebase_has_finished = step[1] == "finish"
            elif rebase_has_finished:
                verbs = ("rebase",)
        elif action.startswith("merge ") and detail.startswith("Merge made by"):
            verbs = ("merge",)
        if verbs and detail != "fast-forward":
            at, until = _created_between(int(selector.partition("{")[2].rstrip("}")), objects, sha)
            is_amend = action == "commit (amend)"
            yield NewCommit(checkout, sha, at, until, verbs, is_amend, subject, branch, parents, authored_at)


def _created_between(second: int, objects: str, sha: str) -> tuple[datetime, datetime]:
    """Git records whole seconds. Until a commit is packed, its file's time is more exact."""
    start, end = float(second), second + 1.0
    with suppress(OSError):
        written = os.path.getmtime(os.path.join(objects, sha[:2], sha[2:]))
        # Git reads the clock before it writes, so the file may be from the next second. A later time is a copy's.
        if start - _FILE_CLOCK_LAG < written < end + 1:
            start, end = written, written + _FILE_CLOCK_LAG
    return datetime.fromtimestamp(start, UTC), datetime.fromtimestamp(end, UTC)
