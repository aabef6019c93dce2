"""Names the repository that a working folder belongs to, from its path alone. The hook loads this module."""

# Where tools put worktrees: inside the repository, or in a folder that is named after it.
_AFTER_THE_REPOSITORY = ("/.claude/worktrees/", "/.qwen/worktrees/", "/.gemini/worktrees/", ".worktrees/")
_BEFORE_THE_REPOSITORY = (
    "/.cursor/worktrees/",
    "/.warp/worktrees/",
    "/.windsurf/worktrees/",
    "/.claude-worktrees/",
    "/conductor/workspaces/",
)
_CODEX_WORKTREES = "/.codex/worktrees/"


def repository_at(folder: str) -> str:
    """Return the repository's name for a worktree in a well-known place, and otherwise the folder's own name."""
    path = folder.replace("\\", "/").rstrip("/")
    for marker in _BEFORE_THE_REPOSITORY:
        if inside := path.partition(marker)[2]:
            return inside.partition("/")[0]
    if inside := path.partition(_CODEX_WORKTREES)[2].partition("/")[2]:  # An id comes first.
        return inside.partition("/")[0]
    for marker in _AFTER_THE_REPOSITORY:
        path = path.partition(marker)[0].rstrip("/")
    return path.rpartition("/")[2]
