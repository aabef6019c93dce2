"""The board as a systemd user unit."""

import os
import shlex
from contextlib import suppress
from pathlib import Path

from todoboard.client.errors import ClientError
from todoboard.client.service.base import Launch, UserService, run

_NAME = "todoboard.service"
_UNIT = """\
# Written by `todoboard service install`, which replaces it. `systemctl --user edit todoboard` keeps your own changes.
[Unit]
Description=todoboard

[Service]
ExecStart={command}
{environment}
# Not after a clean exit, so that `todoboard stop` holds.
Restart=on-failure
RestartSec=5
# Only the server gets SIGTERM. It stops its workers itself, once they have answered.
KillMode=mixed

[Install]
WantedBy=default.target
"""


class SystemdService(UserService):
    @property
    def path(self) -> Path:
        return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "systemd", "user", _NAME)

    def render(self, launch: Launch) -> str:
        settings = (f"Environment={_quoted(f'{name}={value}')}" for name, value in launch.environment.items())
        command = ":" + " ".join(map(_quoted, launch.arguments))  # With the colon, `$` stands for itself.
        return _UNIT.format(command=command, environment="\n".join(settings))

    def parse(self, text: str) -> Launch:
        [command] = _values(text, "ExecStart=:")
        return Launch(command, dict(each.split("=", 1) for line in _values(text, "Environment=") for each in line))

    def require_manager(self) -> None:
        _systemctl("daemon-reload")

    def start(self) -> None:
        _systemctl("daemon-reload")
        _systemctl("enable", _NAME)
        _systemctl("restart", _NAME)

    def disable(self) -> None:
        _systemctl("disable", "--now", _NAME)

    def start_at_boot(self) -> None:
        with suppress(ClientError):  # `when_it_starts` then says what to ask an administrator for.
            run("loginctl", "--no-ask-password", "enable-linger")

    def when_it_starts(self) -> str:
        try:
            _systemctl("is-enabled", _NAME)
        except ClientError:
            return "systemd does not list it as enabled, so it may not start after a reboot."
        with suppress(ClientError):
            if run("loginctl", "show-user", str(os.getuid()), "--property=Linger") == "Linger=yes":
                return "It starts when the machine does."
        return (
            "It starts when you log in, and ends when you log out. To keep it up from boot, run "
            "`sudo loginctl enable-linger $USER`."
        )

    def where_it_logs(self, launch: Launch) -> str:
        return "`journalctl --user -u todoboard`"


def _systemctl(*arguments: str) -> str:
    return run("systemctl", "--user", *arguments)


def _quoted(word: str) -> str:
    if not word.isprintable():
        raise ClientError("A setting or path holds a line break or control character, which a unit file cannot.")
    return '"' + word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'


def _values(text: str, prefix: str) -> list[list[str]]:
    lines = (line.removeprefix(prefix) for line in text.splitlines() if line.startswith(prefix))
    return [shlex.split(line.replace("%%", "%")) for line in lines]
