"""Whether this machine's board is running, and what keeps it so."""

import os
from collections.abc import Iterator
from pathlib import Path

from todoboard.client import local_server
from todoboard.client.connection import own_command
from todoboard.client.errors import ClientError
from todoboard.client.findings import Finding
from todoboard.client.running_server import BACKGROUND, SERVICE, RunningServer
from todoboard.client.service import user_service
from todoboard.client.service.base import Launch, UserService


def diagnose_board() -> Iterator[Finding]:
    """Nothing on a machine that only reports to a server elsewhere."""
    try:
        if (service := user_service()) and (launch := service.installed()):
            yield diagnose_service(service, launch)
        elif (folder := local_server.known_folder()) and (running := RunningServer.of(Path(folder))):
            ends = "at a reboot" if running.started_by == BACKGROUND else "with the terminal or program that started it"
            cure = f" `{own_command()} service install` keeps it up." if service else ""
            yield Finding("ok", "Board", f"Running at {running}. It ends {ends}.{cure}")
    except (ClientError, OSError) as error:
        yield Finding("note", "Board", str(error))


def diagnose_service(service: UserService, launch: Launch) -> Finding:
    cure = f"`{own_command()} service start` starts it."
    if not os.path.exists(launch.arguments[0]):
        cure = f"Run `{own_command()} service install` again."
        return Finding("problem", "Service", f"It runs {launch.arguments[0]}, which is gone. {cure}")
    running = RunningServer.of(launch.data)
    if running is None:
        return Finding("problem", "Service", f"Installed, but not running. See {service.where_it_logs(launch)}. {cure}")
    if running.started_by != SERVICE:
        cure = f"`{own_command()} service start` replaces that one."
        return Finding("note", "Service", f"Installed, but another server has its data folder: {running}. {cure}")
    return Finding("ok", "Service", f"Running at {running.url} (process {running.pid}). {service.when_it_starts()}")
