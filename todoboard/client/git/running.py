"""Runs git in a checkout whose configuration an agent may have written."""

import os
import shutil
import subprocess
from collections.abc import Mapping
from typing import IO

from todoboard.client.errors import ClientError

TIMEOUT_SECONDS = 30

_SETTINGS = {
    "core.fsmonitor": "false",
    "core.hooksPath": os.devnull,
    "core.quotePath": "false",
    "color.ui": "false",
    "i18n.logOutputEncoding": "UTF-8",
    "log.showSignature": "false",
}
_ENVIRONMENT = {
    "GIT_ALLOW_PROTOCOL": "none",  # A partial clone would fetch what it lacks, through a command of its choice.
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
}
# Others, such as GIT_DIR, come down from whatever started us, and would point git at another repository.
_INHERITED = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_EXEC_PATH")
_NO_WINDOW = getattr(subprocess, "CREATE_NO_WINDOW", 0)  # Only Windows has it.


class GitError(ClientError):
    """Git is missing, failed or took too long."""


def git(
    folder: str,
    *arguments: str,
    stdin: bytes | IO[bytes] = b"",
    stdout: IO[bytes] | None = None,
    settings: Mapping[str, str] | None = None,
) -> str:
    """Run a git command that only reads, and return its output unless that goes to `stdout`. Raises `GitError`."""
    if (program := shutil.which("git")) is None:
        raise GitError("git is not on PATH. Install it.")
    try:
        done = subprocess.run(
            [program, "--no-pager", "-C", folder, *arguments],
            input=stdin if isinstance(stdin, bytes) else None,
            stdin=None if isinstance(stdin, bytes) else stdin,
            stdout=stdout or subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=_environment(_SETTINGS | dict(settings or {})),
            timeout=TIMEOUT_SECONDS,
            creationflags=_NO_WINDOW,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise GitError(f"git {arguments[0]} took more than {TIMEOUT_SECONDS} seconds in {folder}.") from None
    except (OSError, ValueError) as error:
        raise GitError(f"Cannot run git: {error}.") from None
    if done.returncode:
        complaint = done.stderr.decode(errors="replace").strip().partition("\n")[0].removeprefix("fatal: ")
        raise GitError(f"git {arguments[0]}: {complaint or f'exit code {done.returncode}'}")
    return (done.stdout or b"").decode(errors="replace")


def without_filters(folder: str) -> dict[str, str]:
    """Return the settings that switch off every content filter, for a command that reads working files."""
    names = git(folder, "config", "--list", "--name-only", "-z").split("\0")
    drivers = {name.rpartition(".")[0] for name in names if name.startswith("filter.")}
    off = {"clean": "", "process": "", "required": "false"}
    return {f"{driver}.{name}": value for driver in drivers for name, value in off.items()}


def _environment(settings: Mapping[str, str]) -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if not name.startswith("GIT_") or name in _INHERITED}
    for number, (key, value) in enumerate(settings.items()):
        kept |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return kept | _ENVIRONMENT | {"GIT_CONFIG_COUNT": str(len(settings))}
