"""Reads which copy of the code a shell call worked on: its folder, and its moves between branches."""

import posixpath
from collections.abc import Iterator, Sequence

from todoboard.audit.calls import paths
from todoboard.audit.calls.commits import branch_committed_to, git_command
from todoboard.audit.calls.facts import SCRATCH, Move, short
from todoboard.audit.calls.shell_edits import Change, restored_by
from todoboard.audit.checks.programs import operands
from todoboard.audit.shell.script import Command
from todoboard.regex import regex

_HOME = regex(r"/root(?=/)|/(?:home|Users)/[^/]+")
_INNER_WORKTREE = regex(r"/(?:\.claude/|\.)?worktrees/[^/]+")
_FILE_NAME = regex(r"\.[a-z]{2,5}$|file$")
_CREATES = frozenset({"-b", "-B", "-c", "-C", "--create"})
_MAX_MOVES = 20


def home_of(working_folder: str) -> str:
    """Return the home folder that holds a working folder, or ""."""
    return home[0] if (home := _HOME.match(working_folder)) else ""


def other_checkout(folder: str, working_folder: str) -> str:
    """Return the top of the checkout that holds a folder, or "" if that may be the session's own."""
    own = working_folder.removeprefix("/private").rstrip("/")
    if folder.startswith("~/") and (home := home_of(own)):
        folder = home + folder[1:]
    # The shell may have been left in a subfolder, from which `../api` is still inside the project.
    may_be_inside = folder.startswith("..") and not paths.is_named_as_a_checkout(folder, own)
    if not own.startswith("/") or may_be_inside or "$" in folder or folder.startswith("~"):
        return ""
    whole = posixpath.normpath(posixpath.join(own, folder.removeprefix("/private")))
    shared = posixpath.commonpath([own, whole]).rstrip("/")
    rest = whole.removeprefix(shared)
    if shared == own:
        return short(own + worktree[0]) if (worktree := _INNER_WORKTREE.match(rest)) else ""
    return short(f"{shared}/{rest.split('/')[1]}") if rest.strip("/") else ""


def checkout_at(folder: str, commands: Sequence[Command], working_folder: str) -> str:
    """Return the value of `Check.checkout` for one of these commands, which ran in `folder`."""
    is_made = folder.startswith("$") and "pwd" not in folder.lower() and _makes_a_temporary_folder(commands)
    if is_made or (folder.startswith(("/", "$")) and paths.is_scratch(f"{folder}/*", working_folder)):
        return "" if folder == working_folder else SCRATCH
    return other_checkout(folder, working_folder)


def moves_by(
    commands: Sequence[Command], changes: Sequence[list[Change]], checks: Sequence[int], output: str, folder: str
) -> tuple[Move, ...]:
    """Return a script's moves between branches. `checks` are places among `commands`, and `folder` the working one."""
    moves = []
    for place, command in enumerate(commands):
        checks_before = sum(at < place for at in checks)
        if any(change.is_code for change in changes[place]):
            moves.append(Move(kind="work", checks_before=checks_before))
        elif command.succeeded is not False:
            where, words = git_command(command)
            words = ["switch", "a pull request"] if command.words[:3] == ("gh", "pr", "checkout") else words
            if words and not checkout_at(where, commands, folder):
                moves += (move.model_copy(update={"checks_before": checks_before}) for move in _by_git(words, output))
    # A call that only edits says so in `edits_code`.
    is_plain = all(move.kind == "work" and not move.branch for move in moves) and any(map(any, changes))
    return () if is_plain else tuple(moves[-_MAX_MOVES:])


def _by_git(words: Sequence[str], output: str) -> Iterator[Move]:
    verb, *rest = words
    names = [short(name) for name in operands(rest) if name != "-"]
    if verb == "commit":
        yield Move(kind="work", branch=short(branch_committed_to(output)))
    elif verb == "merge" or (verb == "stash" and names[:1] in (["pop"], ["apply"])):
        yield Move(kind="work")
    elif verb in {"checkout", "switch"} and not restored_by(verb, rest):
        if not _CREATES.isdisjoint(rest):
            if names:
                yield Move(kind="create" if names[1:] in ([], ["HEAD"]) else "switch", branch=names[0])
        elif "-" in rest or names == ["@{-1}"]:
            yield Move(kind="switch", branch="-")
        elif len(names) == 1 and names != ["HEAD"] and f"Already on '{names[0]}'" not in output:
            is_file = verb == "checkout" and _FILE_NAME.search(names[0]) and "Switched to" not in output
            yield from () if is_file else (Move(kind="switch", branch=names[0]),)


def _makes_a_temporary_folder(commands: Sequence[Command]) -> bool:
    return any(command.words[0] == "mktemp" and any("d" in word for word in command.words[1:2]) for command in commands)
