"""What the service managers have in common."""

import subprocess
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from todoboard.client.errors import ClientError
from todoboard.client.folders import write_private

_MANAGER_SECONDS = 60


@dataclass(frozen=True)
class Launch:
    """How the service runs the server."""

    arguments: Sequence[str]
    environment: Mapping[str, str]

    @property
    def data(self) -> Path:
        return Path(self.environment["TODOBOARD_DATA"])


class UserService(ABC):
    @property
    @abstractmethod
    def path(self) -> Path:
        """The file that defines the service."""

    @abstractmethod
    def render(self, launch: Launch) -> str:
        """That file's text."""

    @abstractmethod
    def parse(self, text: str) -> Launch:
        """The reverse of `render`. Raises `ValueError` or `LookupError` for a file that it did not write."""

    @abstractmethod
    def require_manager(self) -> None:
        """Raise `ClientError` unless this user's service manager answers."""

    @abstractmethod
    def start(self) -> None:
        """Start the service anew, from its file, now and whenever the manager starts."""

    @abstractmethod
    def disable(self) -> None:
        """Stop the service, and keep it from starting again."""

    @abstractmethod
    def start_at_boot(self) -> None:
        """Ask for the service to start before its user logs in, where the system can do that."""

    @abstractmethod
    def when_it_starts(self) -> str:
        """One or two sentences on what happens after a reboot."""

    @abstractmethod
    def where_it_logs(self, launch: Launch) -> str:
        """The command or file that has the server's log."""

    def installed(self) -> Launch | None:
        try:
            launch = self.parse(self.path.read_text(encoding="utf-8"))
            if launch.arguments and "TODOBOARD_DATA" in launch.environment:
                return launch
        except FileNotFoundError:
            return None
        except (ValueError, LookupError):
            pass
        raise ClientError(f"{self.path} is not as `service install` wrote it. Move it away, and install again.")

    def install(self, launch: Launch) -> None:
        write_private(self.path, self.render(launch))  # The settings may hold passwords.
        self.start()
        self.start_at_boot()

    def uninstall(self) -> None:
        self.disable()
        self.path.unlink()


def run(*command: str) -> str:
    """Run one of the manager's commands, and return its output. Raises `ClientError` with its complaint."""
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_MANAGER_SECONDS,
        )
    except FileNotFoundError:
        raise ClientError(f"This system has no {command[0]}.") from None
    except subprocess.TimeoutExpired:
        raise ClientError(f"`{' '.join(command)}` did not answer.") from None
    if done.returncode:
        complaint = " ".join(done.stderr.split()).rstrip(".") or f"status {done.returncode}"
        raise ClientError(f"`{' '.join(command)}` failed: {complaint}.")
    return done.stdout.strip()
