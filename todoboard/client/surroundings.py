"""Session labels that come from the machine, not the agent. Standard library only.

They are read from git's files, since running git would cost more than the rest of the hook.
"""

import os
import sys


def surroundings(folder: str | None) -> dict[str, str | None]:
    """The working folder, host name and git branch of a session in `folder`, and for a worktree its repository."""
    if sys.platform == "win32":
        host = os.environ.get("COMPUTERNAME")
    else:
        host = os.uname().nodename
    labels = {"cwd": folder, "host": host, "branch": None}
    if folder and (root := checkout_of(folder)):
        git = git_folder_of(root)
        labels["branch"] = _branch(git)
        if repository := _repository_of_worktree(git):
            labels["repository"] = repository
    return labels


def checkout_of(path: str) -> str | None:
    """The top folder of the git checkout that holds this path, if any does."""
    while not os.path.exists(os.path.join(path, ".git")):
        if os.path.dirname(path) == path:
            return None
        path = os.path.dirname(path)
    return path


def git_folder_of(checkout: str) -> str:
    """The folder with a checkout's HEAD. For a worktree or a submodule, `.git` is a file that names it."""
    git = os.path.join(checkout, ".git")
    return os.path.join(checkout, _first_line(git).removeprefix("gitdir: ")) if os.path.isfile(git) else git


def _branch(git: str) -> str | None:
    branch = _first_line(os.path.join(git, "HEAD")).partition("ref: refs/heads/")[2]
    return None if branch in ("", ".invalid") else branch  # The reftable format keeps a decoy there.


def _repository_of_worktree(git: str) -> str | None:
    """A worktree's git folder is `shop/.git/worktrees/NAME`, or with a bare repository `shop.git/worktrees/NAME`."""
    common, kind = os.path.split(os.path.dirname(os.path.normpath(git)))
    if kind != "worktrees" or not os.path.exists(os.path.join(git, "commondir")):
        return None
    parent, name = os.path.split(common)
    return os.path.basename(parent) if name in (".git", ".bare") else name.removesuffix(".git")


def _first_line(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return file.readline(4096).decode(errors="replace").strip()
    except (OSError, ValueError):
        return ""
