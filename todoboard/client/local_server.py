"""The address and key that a server saves for clients on its own machine, so that they need no set-up."""

import json
import os
from contextlib import suppress

from todoboard.client.errors import ClientError
from todoboard.client.folders import client_folder, write_private

_VERSION = 1


def save(data_folder: str, url: str, key: str | None = None) -> None:
    """Record the address at every start, since the port may change. The key is given once, at the first."""
    path = _credentials(data_folder)
    write_private(path, json.dumps({"version": _VERSION, "url": url, "key": key or _read(path).get("key")}))
    with suppress(OSError):  # A service account may have no home.
        if not _another_has_the_agents(data_folder):
            write_private(_pointer(), json.dumps({"version": _VERSION, "data": data_folder}))


def load() -> tuple[str, str] | None:
    """The URL and key of the server in `TODOBOARD_DATA`, or else of the one that has this user's agents."""
    return saved_in(folder) if (folder := known_folder()) else None


def known_folder() -> str | None:
    """The data folder that `load` reads, if there is one."""
    data_folder = os.environ.get("TODOBOARD_DATA") or _read(_pointer()).get("data")
    return os.path.expanduser(data_folder) if data_folder else None


def saved_in(data_folder: str) -> tuple[str, str] | None:
    """The URL and key saved in a data folder, or None if either is missing."""
    saved = _read(_credentials(data_folder))
    return (saved["url"], saved["key"]) if saved.get("url") and saved.get("key") else None


def saved_url(data_folder: str) -> str | None:
    """The URL saved in a data folder, if any."""
    return _read(_credentials(data_folder)).get("url")


def _another_has_the_agents(data_folder: str) -> bool:
    """A trial on another data folder must not draw this user's agents away from a board that is running."""
    from pathlib import Path  # Too slow for the hook, which only reads.

    from todoboard.client.running_server import RunningServer

    known = _read(_pointer()).get("data")
    with suppress(OSError, ClientError):
        return bool(known and known != data_folder and RunningServer.of(Path(known)))
    return False


def _credentials(data_folder: str) -> str:
    return os.path.join(data_folder, "client.json")


def _pointer() -> str:
    return os.path.join(client_folder(), "local-server.json")


def _read(path: str) -> dict[str, str]:
    with suppress(OSError, ValueError, TypeError), open(path, encoding="utf-8") as file:
        return dict(json.load(file))
    return {}
