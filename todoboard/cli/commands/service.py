"""`todoboard service`: keeps the board running, as this user."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from todoboard.cli.serve_options import ServeOptions, serve_options
from todoboard.client.connection import own_arguments, own_command
from todoboard.client.errors import ClientError
from todoboard.client.running_server import SERVICE, STARTED_BY, RunningServer
from todoboard.client.service import user_service
from todoboard.client.service.base import Launch, UserService
from todoboard.client.service.diagnosis import diagnose_service
from todoboard.config import Config
from todoboard.sources.agents import all_agents

_START_SECONDS = 30
_POLL_SECONDS = 0.1
_INSTEAD = "`serve --background` keeps the board up until a reboot."
# Where the server finds this user's files, and how it reaches the network. A service inherits none of the shell's.
_SURROUNDINGS = {"XDG_STATE_HOME", "XDG_DATA_HOME", "SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE"}
_PROXIES = {"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"}


@click.group("service")
def command() -> None:
    """Keep the board running as a service of this user, with systemd or launchd."""


@command.command()
@serve_options
def install(**given: Any) -> None:
    """Start the board now and after every reboot, with these options and the current TODOBOARD_ settings."""
    options = ServeOptions(**given)
    config = options.configure()
    launch = Launch([*own_arguments(), "serve", *options.arguments], _environment(config))
    with _service() as service:
        service.render(launch)  # All that can be refused is, before a running server is stopped.
        earlier = service.installed()
        try:
            service.require_manager()
        except ClientError as error:
            raise ClientError(f"{error} {_INSTEAD}") from None
        for each in filter(None, (earlier, launch)):
            _make_way(each)
        service.install(launch)
        click.echo(f"Wrote {service.path}.")
        _await_start(service, launch)


@command.command()
def start() -> None:
    """Start or restart the installed service, such as after `todoboard stop` or an upgrade."""
    with _service() as service:
        launch = _installed(service)
        service.require_manager()
        _make_way(launch)
        service.start()
        _await_start(service, launch)


@command.command()
def status() -> None:
    """Say whether the service is installed and running. Exits 1 if it is not."""
    with _service() as service:
        finding = diagnose_service(service, _installed(service))
    click.echo(finding.text)
    raise SystemExit(0 if finding.level == "ok" else 1)


@command.command()
def uninstall() -> None:
    """Stop the service and remove it. The data folder stays."""
    with _service() as service:
        if (launch := service.installed()) is None:
            click.echo("No service is installed.")
            return
        service.uninstall()
    click.echo(f"Removed {service.path}. The data in {launch.data} stays.")


@contextmanager
def _service() -> Iterator[UserService]:
    if (service := user_service()) is None:
        raise click.ClickException(f"This needs systemd on Linux, or macOS. {_INSTEAD}")
    try:
        yield service
    except (ClientError, OSError) as error:
        raise click.ClickException(str(error)) from None


def _installed(service: UserService) -> Launch:
    if launch := service.installed():
        return launch
    raise ClientError(f"No service is installed. `{own_command()} service install` sets one up.")


def _environment(config: Config) -> dict[str, str]:
    settings = {f"TODOBOARD_{name.upper()}" for name in Config.model_fields}
    homes = (home for agent in all_agents().values() for home in agent.home)
    agent_folders = {home[1:].partition("/")[0] for home in homes if home.startswith("$")}
    kept = settings | agent_folders | _SURROUNDINGS | _PROXIES
    environment = {name: value for name, value in sorted(os.environ.items()) if name.upper() in kept and value}
    return environment | {"TODOBOARD_DATA": str(config.data), STARTED_BY: SERVICE}


def _make_way(launch: Launch) -> None:
    if running := RunningServer.of(launch.data):
        running.stop()
        click.echo(f"Stopped the server that ran at {running}.")


def _await_start(service: UserService, launch: Launch) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while not ((running := RunningServer.of(launch.data)) and running.is_ready):
        if time.monotonic() > deadline:
            raise ClientError(
                f"The service is installed, but its server is not ready after {_START_SECONDS} s. "
                f"See {service.where_it_logs(launch)}."
            )
        time.sleep(_POLL_SECONDS)
    click.echo(diagnose_service(service, launch).text)
    click.echo(f"Its log: {service.where_it_logs(launch)}. For a sign-in link, run: {own_command()} login")
