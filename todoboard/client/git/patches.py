"""What commits changed: their files, their lines and their patch ids."""

import hashlib
from collections.abc import Collection
from functools import lru_cache
from tempfile import TemporaryFile
from typing import NamedTuple

from todoboard.client.git.running import git

# Plumbing ignores the settings that would make one commit's diff differ between two clones.
_DIFF = ("diff-tree", "-r", "--root", "--no-renames", "--no-ext-diff", "--no-textconv", "--full-index")
_MAX_PATCH_BYTES = 4 << 20


class FileDiff(NamedTuple):
    """A commit's change to one file."""

    blob: str
    """The id of the file's new content. Zeros if it was deleted."""
    added: list[str]
    removed: list[str]


def patch_ids(checkout: str, shas: Collection[str]) -> dict[str, str]:
    """Return each commit's `git patch-id`, which a rebase keeps. Merges and empty commits have none."""
    if not shas:
        return {}
    with TemporaryFile() as patches:
        git(checkout, *_DIFF, "-p", "--stdin", stdin="".join(f"{sha}\n" for sha in shas).encode(), stdout=patches)
        patches.seek(0)
        pairs = map(str.split, git(checkout, "patch-id", "--stable", stdin=patches).splitlines())
    return {sha: patch_id for patch_id, sha in pairs}


@lru_cache(maxsize=2048)
def patch_id(checkout: str, sha: str) -> str | None:
    """Return one commit's patch id, if it has one."""
    return patch_ids(checkout, [sha]).get(sha)


@lru_cache(maxsize=512)
def line_counts(checkout: str, sha: str) -> dict[str, tuple[int, int] | None]:
    """Return the lines that a commit added and removed, by path. None for a binary file."""
    output = git(checkout, *_DIFF, "--no-commit-id", "--numstat", "-z", sha)
    rows = (row.split("\t", 2) for row in output.split("\0") if row)
    return {path: None if added == "-" else (int(added), int(removed)) for added, removed, path in rows}


@lru_cache(maxsize=64)
def file_diff(checkout: str, sha: str, path: str) -> FileDiff:
    """Return a commit's change to one file, as far as its first few megabytes."""
    with TemporaryFile() as patch:
        git(checkout, *_DIFF, "--no-commit-id", "-p", "-U0", sha, "--", path, stdout=patch)
        patch.seek(0)
        head, _, body = patch.read(_MAX_PATCH_BYTES).decode(errors="replace").partition("\n@@")
    lines = body.split("\n")
    return FileDiff(
        blob=head.partition("\nindex ")[2].partition("..")[2].partition("\n")[0].partition(" ")[0],
        added=[line[1:] for line in lines if line.startswith("+")],
        removed=[line[1:] for line in lines if line.startswith("-")],
    )


def blob_ids(content: bytes) -> set[str]:
    """Return the ids that git may give this content: with either hash, and with line endings as they are or as LF."""
    blobs = {b"blob %d\0%b" % (len(each), each) for each in (content, content.replace(b"\r\n", b"\n"))}
    return {hashlib.new(name, blob, usedforsecurity=False).hexdigest() for blob in blobs for name in ("sha1", "sha256")}
