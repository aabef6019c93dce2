"""Finds the server to report to, and the key. Standard library only: the hook loads it."""

from __future__ import annotations

import os
import sys

from todoboard.client import local_server, settings
from todoboard.client.errors import NoConnectionError


class Connection:
    """A server's address and a write key. Not a dataclass, which would double the hook's import time."""

    __slots__ = ("key", "url")

    def __init__(self, url: str, key: str) -> None:
        self.url = _tidy_url(url)
        self.key = key.strip()
        if not self.url.startswith(("http://", "https://")):
            raise NoConnectionError(f"{url!r} is not a server's address. Give one like https://board.example.com.")
        if not (self.key and self.key.isascii() and self.key.isprintable()):
            raise NoConnectionError("That is not a key. `todoboard key create --scope write` prints one.")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Connection) and (self.url, self.key) == (other.url, other.key)

    def __hash__(self) -> int:
        return hash((self.url, self.key))

    def __repr__(self) -> str:
        return f"Connection({self.url!r}, key=...)"


def find_connection(url: str | None = None, key: str | None = None) -> Connection:
    """The server and key: from the arguments, the environment, `connect`'s settings or a local server, in that order.

    A key that was stored beside an address is used for that address only.
    """
    if url and key:
        return Connection(url, key)
    environment_url, environment_key = os.environ.get("TODOBOARD_URL"), os.environ.get("TODOBOARD_KEY")
    url = url or environment_url
    if not key and not (url and environment_url and _tidy_url(url) != _tidy_url(environment_url)):
        key = environment_key
    if url and key:
        return Connection(url, key)
    for saved_url, saved_key in _saved_connections():
        if not url or _tidy_url(url) == _tidy_url(saved_url):
            return Connection(saved_url, key or saved_key)
    if url:
        raise NoConnectionError(
            f"No key is known for {url}. Run `todoboard key create --scope write` on that server, "
            "then set TODOBOARD_KEY or run `todoboard connect AGENT --url URL --key KEY`."
        )
    raise NoConnectionError(
        f"No server is known. Start one with `{own_command()} serve`, or set TODOBOARD_URL and TODOBOARD_KEY, "
        "or run `todoboard connect AGENT --url URL --key KEY`."
    )


def own_arguments() -> list[str]:
    """The arguments that run this installation from any folder and with any PATH."""
    import sysconfig

    name = "todoboard.exe" if sys.platform == "win32" else "todoboard"
    script = os.path.join(sysconfig.get_path("scripts"), name)
    # -P keeps the current folder, which an agent can write to, off the import path.
    return [script] if os.path.isfile(script) else [sys.executable, "-P", "-m", "todoboard"]


def own_command(*, full_path: bool = False) -> str:
    """`own_arguments` for a shell: plain `todoboard` if PATH finds this very installation."""
    import shlex
    import shutil

    arguments = own_arguments()
    found = None if full_path or len(arguments) > 1 else shutil.which("todoboard")
    if found and os.path.samefile(found, arguments[0]):
        return "todoboard"
    if sys.platform == "win32":
        # Forward slashes mean the same to cmd, PowerShell and Git Bash.
        parts = (argument.replace("\\", "/") for argument in arguments)
        return " ".join(f'"{part}"' if set(part) & set(" '&;()") else part for part in parts)
    return shlex.join(arguments)


def _saved_connections() -> list[tuple[str, str]]:
    saved = settings.load()
    by_connect = (saved["url"], saved["key"]) if saved.get("url") and saved.get("key") else None
    return [pair for pair in (by_connect, local_server.load()) if pair]


def _tidy_url(url: str) -> str:
    return url.strip().rstrip("/")
