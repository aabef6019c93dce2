"""Works out where an edited file lies, so that two sessions' spellings of one path can be compared."""

import posixpath
from typing import NamedTuple

from todoboard.audit.calls import paths
from todoboard.audit.calls.checkouts import home_of, other_checkout
from todoboard.regex import regex

_ABSOLUTE = regex(r"/|[A-Za-z]:/")
_NAME_CHARS = 100


class Location(NamedTuple):
    full_path: str
    in_checkout: str
    """The path from the working folder, or from a worktree inside it. Empty for a file that lies elsewhere."""


def file_name(path: str) -> str:
    """The end of a path, which all its spellings share."""
    return _with_slashes(path).rpartition("/")[2][-_NAME_CHARS:]


def location_of(path: str, call_folder: str, working_folder: str) -> Location | None:
    """Return None for a scratch file, and for a relative path from a folder that is not known."""
    full = own = _with_slashes(working_folder).rstrip("/")
    for part in map(_with_slashes, (call_folder, path)):
        if part.startswith("~"):
            home = home_of(own)
            full = home + part[1:] if home and part[1:2] in ("", "/") else ""
        else:
            full = part if _ABSOLUTE.match(part) else posixpath.join(full, part)
    if not _ABSOLUTE.match(full) or "$" in call_folder or paths.is_scratch(full := posixpath.normpath(full), own):
        return None
    if not own or not full.startswith(f"{own}/"):
        return Location(full, "")
    return Location(full, full.removeprefix(f"{other_checkout(full, own) or own}/"))


def _with_slashes(path: str) -> str:
    """On macOS, `/tmp` and `/var` are links into `/private`, and agents report either."""
    path = path.replace("\\", "/")
    return path.removeprefix("/private") if path.startswith("/private/") else path
