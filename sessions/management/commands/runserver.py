from daphne.management.commands import runserver

from todoboard.server import Server


class Command(runserver.Command):  # type: ignore[misc]
    """Daphne's development server. Listing `daphne` as an app instead would load Twisted for every command."""

    server_cls = Server
