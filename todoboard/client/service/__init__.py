"""The user service that keeps the board running: systemd's on Linux, launchd's on macOS."""

import sys

from todoboard.client.service.base import UserService
from todoboard.client.service.launchd import LaunchdService
from todoboard.client.service.systemd import SystemdService


def user_service() -> UserService | None:
    """This system's kind of service, whether or not it is installed. None where there is no kind that we know."""
    services: dict[str, UserService] = {"linux": SystemdService(), "darwin": LaunchdService()}
    return services.get(sys.platform)
