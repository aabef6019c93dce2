"""Opens the read API for a command, with no set-up on the server's own machine."""

import os
from contextlib import suppress

import click

from todoboard.cli.installation import installation
from todoboard.client import local_server
from todoboard.client.connection import Connection, find_connection
from todoboard.client.errors import ClientError, NoConnectionError
from todoboard.client.folders import write_private
from todoboard.client.reading import ReadApi

_READ_KEY_FILE = "read-key"


def open_read_api() -> ReadApi:
    """Return a client for the usual server and key. Raises `ClientError`."""
    try:
        connection = find_connection()
    except NoConnectionError:
        raise ClientError(
            "Set TODOBOARD_URL to the board's address, and TODOBOARD_KEY to a read key. "
            "`todoboard key create --scope read` on the server prints one."
        ) from None
    local, data_folder = local_server.load(), local_server.known_folder()
    if local and data_folder and connection.key == local[1] and not os.environ.get("TODOBOARD_KEY"):
        connection = Connection(local[0], _local_read_key(data_folder))
    return ReadApi(connection)


def _local_read_key(data_folder: str) -> str:
    """The key that a server saves can only write. Whoever may open its data folder may also make one to read."""
    path = os.path.join(data_folder, _READ_KEY_FILE)
    with suppress(FileNotFoundError), open(path, encoding="utf-8") as file:
        return file.read()
    os.environ["TODOBOARD_DATA"] = data_folder
    try:
        with installation():
            from sessions.actions.accounts import open_project
            from sessions.actions.keys import create_key
            from sessions.actions.log_entries import System
            from sessions.models import ApiKey, Project

            project = open_project(Project.DEFAULT_NAME, by=System.COMMAND_LINE)
            key = create_key(project, ApiKey.Scope.READ, name="The server's machine", by=System.COMMAND_LINE)
            write_private(path, key)
    except click.ClickException as error:
        raise ClientError(error.message) from None
    return key
