"""Reads the signs that code was changed by something whose edits no command names, such as a project's script."""

from collections.abc import Sequence

from todoboard.audit.calls import paths
from todoboard.audit.calls.commits import git_command
from todoboard.audit.checks.commands import Purpose
from todoboard.audit.checks.outputs import plain_lines
from todoboard.audit.checks.programs import operands
from todoboard.audit.shell.script import Command
from todoboard.regex import regex

# The lines of `git status`, short or long, and of `git diff`, whole or with `--stat`.
_CHANGED_FILE = regex(
    r"\s*+(?:(?:[MADR]{1,2}|\?\?|modified:|new file:|deleted:) ++(\S++)$|diff --git a/(\S++)|(\S++) ++\| ++\d)"
)
_ALL_FILES = regex(r"-[b-z]*+a|--all$")


def may_write_code(command: Command, purpose: Purpose) -> bool:
    """Whether a command is a script, a task or a program whose work we do not know."""
    if command.ran is False or purpose.reads_only or purpose.kinds or command.words[0] in {"git", "gh"}:
        return False
    return purpose.opaque or not purpose.known or "generate" in command.words[:3]


def shows_changed_code(commands: Sequence[Command], output: str) -> bool:
    """Whether git listed changed source files, or made a commit that may hold some."""
    gits = [words for command in commands if command.succeeded is not False and (words := git_command(command)[1])]
    added = [path for words in gits if words[0] == "add" for path in operands(words[1:]) or ["."]]
    if commits := [words for words in gits if words[0] == "commit"]:
        takes_all = any(_ALL_FILES.match(word) for words in commits for word in words)
        return takes_all or not added or any(map(paths.is_code, added))
    if not any(words[0] in {"status", "diff"} and ".." not in " ".join(words) for words in gits):
        return False
    listed = filter(None, map(_CHANGED_FILE.match, plain_lines(output)))
    return any(paths.is_source(line[1] or line[2] or line[3]) for line in listed)
