"""`todoboard key`: manages API keys."""

import click

from todoboard.cli.installation import installation, person_named


@click.group("key")
def command() -> None:
    """Manage the keys that agents and programs use."""


@command.command()
@click.option("--scope", type=click.Choice(["write", "read"]), required=True, help="Agents write; programs read.")
@click.option("--project", "project_name", default="default", show_default=True, help="Created if needed.")
@click.option("--user", "username", help="Whose key it is. Its sessions will be theirs.")
@click.option("--name", default="", help="What the key is for.")
def create(scope: str, project_name: str, username: str | None, name: str) -> None:
    """Print a new key. It is stored hashed, so it cannot be shown again."""
    with installation():
        from sessions import access
        from sessions.actions.accounts import open_project, set_role
        from sessions.actions.keys import create_key
        from sessions.actions.log_entries import System
        from sessions.models import Membership

        user = person_named(username) if username else None
        project = open_project(project_name, by=System.COMMAND_LINE)
        if user and project.pk not in access.project_ids_of(user):
            set_role(project, user, Membership.Role.VIEWER, by=System.COMMAND_LINE)
            click.echo(f"{user} is now a viewer of {project}.", err=True)
        click.echo(create_key(project, scope, user, name, by=System.COMMAND_LINE))
