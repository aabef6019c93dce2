"""Writes our hook's command for the shell that will run it, and reads such commands back."""

import re
import shlex
import sys
from collections.abc import Sequence

from todoboard.client.connection import own_arguments

_PLAIN_WORD = re.compile(r"[\w./:~+-]+")
_POWERSHELL_QUOTES = re.compile("['\u2018\u2019\u201a\u201b]")  # It takes the typographic ones for quotes too.
_POWERSHELL_PROGRAM = re.compile(r"(?:try \{ )?& '((?:[^']|'')*+)'")


def on_windows() -> bool:
    return sys.platform == "win32"


def hook_arguments(agent: str) -> list[str]:
    """The program and arguments of an agent's hook. Forward slashes mean the same to every shell of Windows."""
    arguments = [*own_arguments(), "hook", agent]
    return [argument.replace("\\", "/") for argument in arguments] if on_windows() else arguments


def needs_quoting(arguments: Sequence[str]) -> bool:
    """Whether the command would mean different things to cmd, PowerShell and bash."""
    return not all(map(_PLAIN_WORD.fullmatch, arguments))


def for_powershell(arguments: Sequence[str]) -> str:
    """A quoted program needs the call operator before it."""
    if not needs_quoting(arguments):
        return " ".join(arguments)
    return "& " + " ".join(map(_powershell_word, arguments))


def for_usual_shell(arguments: Sequence[str]) -> str:
    """For an agent that runs hooks in PowerShell on Windows, and in a POSIX shell elsewhere."""
    return for_powershell(arguments) if on_windows() else shlex.join(arguments)


def program_in(command: str) -> str | None:
    """The program of a command that we wrote, or None if a shell would misread its path."""
    if quoted := _POWERSHELL_PROGRAM.match(command):
        return quoted[1].replace("''", "'")
    command = command.removeprefix("try { ").removeprefix("& ")
    if not command.startswith(("'", '"')) and set(command.partition(" ")[0]) & set("'&;()$`"):
        return None
    try:
        return shlex.split(command)[0]
    except (ValueError, IndexError):
        return None


def _powershell_word(word: str) -> str:
    return word if _PLAIN_WORD.fullmatch(word) else "'" + _POWERSHELL_QUOTES.sub(r"\g<0>\g<0>", word) + "'"
