"""Notes which process runs a session, so that the sender can tell when it is gone. Standard library only.

A hook cannot tell its agent from a short-lived shell between the two. So it notes its nearest ancestors, and
`sender/agents.py` picks the one that lasts.
"""

from __future__ import annotations

import os
import sys
from contextlib import suppress

from todoboard.sources.hooks.stamps import digest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from todoboard.client.spool import Spool

FOLDER = "processes"
_ANCESTORS = 5


def note_hook(spool: Spool, session: str, *, waits: bool) -> None:
    """Note the ancestors of this hook, and which of them an earlier hook of the session had too."""
    if sys.platform == "win32":
        return
    name, current = _note_of(session), ancestors()
    earlier = spool.read(name).get("ancestors", ())
    lasting = [process for process in current if process in earlier]
    note = {"hook": identity_of(os.getpid()), "ancestors": current, "lasting": lasting}
    spool.write(name, {"session": session, "place": place(), "waits": waits, **note})


def note_self(spool: Spool, session: str) -> None:
    """Note that this very process runs a session, and is waiting for a person."""
    if sys.platform != "win32":
        own = [identity_of(os.getpid())]
        note = {"session": session, "place": place(), "waits": True, "ancestors": own, "lasting": own}
        spool.write(_note_of(session), note)


def forget(spool: Spool, session: str) -> None:
    """Stop watching a session's process."""
    spool.remove(_note_of(session))


def identity_of(pid: int) -> str | None:
    """A running process as `PID:START`, which a later process with its id does not share. None if it is gone.

    Without `/proc` the start is left out, and a reused id then passes for the old process.
    """
    if sys.platform == "linux":
        fields = _status(pid)
        return f"{pid}:{fields[19]}" if fields and fields[0] not in "ZX" else None
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return None
    except PermissionError:
        pass
    return f"{pid}:"


def is_running(identity: str) -> bool:
    """Whether the process with this identity still runs."""
    return identity_of(int(identity.partition(":")[0])) == identity


def place() -> str:
    """Where this process's ids mean something. Machines and containers may share a home folder."""
    namespace = ""
    with suppress(OSError):
        namespace = os.readlink("/proc/self/ns/pid")
    return f"{os.uname().nodename} {namespace}"


def ancestors() -> list[str]:
    """The identities of this process's nearest ancestors, nearest first. None are known on Windows."""
    found: list[str] = []
    pid = 0 if sys.platform == "win32" else os.getppid()
    while pid and len(found) < _ANCESTORS and (identity := identity_of(pid)):
        found.append(identity)
        pid = int(fields[1]) if (fields := _status(pid)) else 0
    return found


def _status(pid: int) -> list[str]:
    """The fields of `/proc/PID/stat` after the program's name, which may hold anything."""
    try:
        with open(f"/proc/{pid}/stat", "rb", buffering=0) as file:
            return file.read(4096).rpartition(b")")[2].decode().split()
    except OSError:
        return []


def _note_of(session: str) -> str:
    return os.path.join(FOLDER, f"{digest(session)}.json")
