"""Picks the program and its operands out of a command's words."""

from collections.abc import Sequence

from todoboard.audit.checks.tables import program_name

_PREFIXES = frozenset(
    {"sudo", "env", "time", "command", "exec", "nohup", "timeout", "xargs", "rtk", "npx", "bunx", "uvx"}
)
_GIT_OPTIONS_WITH_VALUES = frozenset({"-C", "-c", "--git-dir", "--work-tree"})


def unwrapped(words: Sequence[str]) -> Sequence[str]:
    """Return a command without the `sudo`, `timeout 60` or `xargs -0` before it."""
    if words[0] not in _PREFIXES or (words[0] == "command" and "-v" in words):
        return words
    for at, word in enumerate(words):
        if word not in _PREFIXES and (word[:1].isalpha() or "/" in word) and "=" not in word:
            return words[at:]
    return words


def operands(words: Sequence[str]) -> list[str]:
    """Return the words that are not options."""
    return [word for word in words if word and not word.startswith("-")]


def git_arguments(words: Sequence[str]) -> Sequence[str]:
    """Return a git command from its verb on, or nothing for another program."""
    if program_name(words[0]) == "git":
        for at in range(1, len(words)):
            if not words[at].startswith("-") and words[at - 1] not in _GIT_OPTIONS_WITH_VALUES:
                return words[at:]
    return ()
