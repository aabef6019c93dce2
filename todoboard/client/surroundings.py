"""Session labels that come from the machine, not the agent. Standard library only."""

import os
import sys


def surroundings(folder: str | None) -> dict[str, str | None]:
    """The working folder, host name and git branch of a session in `folder`."""
    if sys.platform == "win32":
        host = os.environ.get("COMPUTERNAME")
    else:
        host = os.uname().nodename
    return {"cwd": folder, "host": host, "branch": _branch(folder) if folder else None}


def _branch(folder: str) -> str | None:
    """Read from git's files, since running git would cost more than the rest of the hook."""
    while not os.path.exists(git := os.path.join(folder, ".git")):
        if os.path.dirname(folder) == folder:
            return None
        folder = os.path.dirname(folder)
    if os.path.isfile(git):  # A worktree or a submodule.
        git = os.path.join(folder, _first_line(git).removeprefix("gitdir: "))
    branch = _first_line(os.path.join(git, "HEAD")).partition("ref: refs/heads/")[2]
    return None if branch in ("", ".invalid") else branch  # The reftable format keeps a decoy there.


def _first_line(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return file.readline(4096).decode(errors="replace").strip()
    except (OSError, ValueError):
        return ""
