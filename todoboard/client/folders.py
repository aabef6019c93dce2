"""The folder of the client's settings and spool. Not platformdirs, which is too slow to import in a hook."""

import os
import sys


def client_folder() -> str:
    """This user's folder for the client's state. It need not exist."""
    if sys.platform == "win32":
        return os.path.join(os.environ.get("LOCALAPPDATA") or os.path.expanduser("~"), "todoboard-client")
    if sys.platform == "darwin":
        return os.path.expanduser("~/Library/Application Support/todoboard-client")
    return os.path.join(os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state"), "todoboard")


def write_private(path: str | os.PathLike[str], text: str) -> None:
    """Replace a file in one step, readable by its owner alone."""
    os.makedirs(os.path.dirname(os.path.abspath(path)), mode=0o700, exist_ok=True)
    draft = f"{os.fspath(path)}.{os.getpid()}.tmp"
    with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w", encoding="utf-8") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    os.replace(draft, path)
