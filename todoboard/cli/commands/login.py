"""`todoboard login`: prints a one-time sign-in link."""

import click

from todoboard.cli.installation import installation, person_named
from todoboard.client import local_server


@click.command("login")
@click.argument("name", required=False)
def command(name: str | None) -> None:
    """Print a one-time sign-in link for NAME, or for the first owner. It works for an hour."""
    with installation() as config:
        from sessions.actions.accounts import create_sign_in_link, first_owner
        from sessions.actions.log_entries import System

        user = person_named(name) if name else first_owner()
        if user is None:
            raise click.ClickException(
                "No project has an owner. Add one with `todoboard user create NAME --role owner`."
            )
        origin = config.public_url or local_server.saved_url(str(config.data)) or config.local_url
        click.echo(origin + create_sign_in_link(user, by=System.COMMAND_LINE))
