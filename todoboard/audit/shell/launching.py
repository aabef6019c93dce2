"""Recognises commands that hand a script to another shell, and those whose exit code is not their program's."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from todoboard.audit.checks.tables import program_name

_SHELLS = frozenset({"bash", "sh", "zsh", "dash", "fish", "pwsh", "powershell", "nix-shell"})
_SCRIPT_OPTION = re.compile(r"-[a-z]*c|-Command|--run")
_MAX_WORDS = 40
# They run their command any number of times, or do not wait for it.
_DETACHING = frozenset({"find", "fd", "parallel", "watch", "tmux", "screen", "setsid", "at", "systemd-run", "entr"})
_CONTAINERS = frozenset({"docker", "podman", "docker-compose"})


class InnerScript(NamedTuple):
    """The script of `bash -c`, or the one that a shell is fed."""

    text: str
    options: Sequence[str]
    arguments: Sequence[str]
    is_detached: bool


def inner_script(words: Sequence[str], fed: str) -> InnerScript | None:
    """Return the script that a command hands to a shell, if it does."""
    shell = next((at for at, word in enumerate(words[:_MAX_WORDS]) if _is_shell(word)), None)
    if shell is None or words[0] in {"echo", "printf", "grep", "rg", "git", "gh", "which"}:
        return None
    detached = "xargs" in words[:shell] or is_detached(words[: shell + 1])
    for at in range(shell + 1, min(shell + 7, len(words) - 1)):
        if _SCRIPT_OPTION.fullmatch(words[at]):
            options = words[shell + 1 : at + 1] if program_name(words[shell]).endswith("sh") else ()
            # PowerShell's options are words, not letters.
            return InnerScript(words[at + 1], [o for o in options if o.islower()], words[at + 3 :], detached)
    options = words[shell + 1 :]
    if fed and all(word.startswith("-") or word == "pipefail" for word in options):
        return InnerScript(fed, options, (), detached)
    return None


def is_detached(words: Sequence[str]) -> bool:
    """Whether a command may end well before, or however, the one that it starts does."""
    program = program_name(words[0])
    if program in _CONTAINERS:
        return not {"run", "exec"}.isdisjoint(words[1:4]) and not {"-d", "--detach", "-dit", "-itd"}.isdisjoint(words)
    return program in _DETACHING and len(words) > 1 and (program not in {"find", "fd"} or _is_shell(words[-1]))


def _is_shell(word: str) -> bool:
    return "sh" in word[-14:] and program_name(word) in _SHELLS
