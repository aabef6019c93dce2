"""`todoboard stop`: stops the server on the data folder."""

from pathlib import Path

import click

from todoboard.client import local_server
from todoboard.client.connection import own_command
from todoboard.client.errors import ClientError
from todoboard.client.running_server import SERVICE, RunningServer
from todoboard.config import data_folder


@click.command("stop")
def command() -> None:
    """Stop the server, once it has answered the requests in flight. Agents keep their events until it is back."""
    folders = [data_folder(), *map(Path, filter(None, [local_server.known_folder()]))]
    try:
        server = next(filter(None, map(RunningServer.of, folders)), None)
        if server is None:
            click.echo(f"No server is running on {folders[0]}.")
            return
        server.stop()
    except ClientError as error:
        raise click.ClickException(str(error)) from None
    except PermissionError:
        raise click.ClickException("That server or its data folder is another user's. Run this as that user.") from None
    click.echo(f"Stopped the server at {server.url}.")
    if server.started_by == SERVICE:
        click.echo(f"Its service stays installed, and starts it after a reboot or `{own_command()} service start`.")
