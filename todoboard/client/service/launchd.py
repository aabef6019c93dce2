"""The board as a launchd agent."""

import os
import plistlib
from contextlib import suppress
from pathlib import Path
from xml.parsers.expat import ExpatError

from todoboard.client.errors import ClientError
from todoboard.client.service.base import Launch, UserService, run

_LABEL = "todoboard"


class LaunchdService(UserService):
    @property
    def path(self) -> Path:
        return Path.home() / "Library" / "LaunchAgents" / f"{_LABEL}.plist"

    def render(self, launch: Launch) -> str:
        job = {
            "Label": _LABEL,
            "ProgramArguments": list(launch.arguments),
            "EnvironmentVariables": dict(launch.environment),
            "RunAtLoad": True,
            "KeepAlive": {"SuccessfulExit": False},  # Not after a clean exit, so that `todoboard stop` holds.
            "StandardOutPath": self.where_it_logs(launch),
            "StandardErrorPath": self.where_it_logs(launch),
            "SoftResourceLimits": {"NumberOfFiles": 8192},  # The default is 256, and each open page takes one.
        }
        return plistlib.dumps(job).decode()

    def parse(self, text: str) -> Launch:
        try:
            job = plistlib.loads(text.encode())
        except ExpatError as error:
            raise ValueError(str(error)) from None
        return Launch(job["ProgramArguments"], job["EnvironmentVariables"])

    def require_manager(self) -> None:
        run("launchctl", "print", _domain())

    def start(self) -> None:
        self.disable()
        run("launchctl", "bootstrap", _domain(), str(self.path))

    def disable(self) -> None:
        with suppress(ClientError):  # It fails if the agent is not loaded.
            run("launchctl", "bootout", f"{_domain()}/{_LABEL}")

    def start_at_boot(self) -> None:
        """Only a daemon, which needs root, starts before a login."""

    def when_it_starts(self) -> str:
        return "It starts when you log in."

    def where_it_logs(self, launch: Launch) -> str:
        return str(launch.data / "service.log")


def _domain() -> str:
    return f"gui/{os.getuid()}"
