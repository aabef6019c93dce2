"""The settings that `todoboard connect` saved for this user. Standard library only: the hook loads it."""

from __future__ import annotations

import json
import os

from todoboard.client.errors import ClientError
from todoboard.client.folders import client_folder, write_private

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_VERSION = 1


def path() -> str:
    """The settings file's path."""
    return os.path.join(client_folder(), "settings.json")


def load() -> dict[str, Any]:
    """The saved settings, empty if there are none.

    An unreadable file is an error, since going on without it could send what the person chose to withhold.
    """
    try:
        with open(path(), "rb") as file:
            saved = dict(json.loads(file.read()))
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError, TypeError) as error:
        raise ClientError(f"Cannot read {path()} ({error}). Mend it, or delete it and connect again.") from None
    if saved.get("version") != _VERSION:
        raise ClientError(f"{path()} was written by a newer todoboard. Upgrade this one.")
    return saved


def save(settings: dict[str, Any]) -> None:
    """Replace the settings file."""
    write_private(path(), json.dumps({"version": _VERSION, **settings}, indent=2) + "\n")
