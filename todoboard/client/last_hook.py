"""Records the time and outcome of each agent's last hook, for `doctor`, since the hook cannot print errors."""

import os

from todoboard.client.folders import client_folder

SPOOLED = "spooled"
OUTSIDE_FOLDERS = "outside the chosen folders"


def record(agent: str, outcome: str) -> None:
    """Save the outcome of the hook that has just run."""
    os.makedirs(client_folder(), mode=0o700, exist_ok=True)
    descriptor = os.open(_path(agent), os.O_WRONLY | os.O_CREAT, 0o600)
    # Overwritten in place: emptying a file first makes some file systems flush it to disk.
    os.write(descriptor, outcome.replace("\n", " ").encode(errors="replace")[:1000] + b"\n")
    os.close(descriptor)


def read(agent: str) -> tuple[float, str] | None:
    """The time and the outcome, or None if the hook has not run since `connect`."""
    try:
        with open(_path(agent), "rb") as file:
            return os.fstat(file.fileno()).st_mtime, file.readline().decode(errors="replace").strip()
    except OSError:
        return None


def forget(agent: str) -> None:
    """Delete the agent's record."""
    if os.path.exists(_path(agent)):
        os.unlink(_path(agent))


def _path(agent: str) -> str:
    return os.path.join(client_folder(), f"last-hook-{agent}.txt")
