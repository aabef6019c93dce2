"""`todoboard user`: manages users."""

import os
import sys

import click

from todoboard.cli.installation import installation, person_named


@click.group("user")
def command() -> None:
    """Manage people."""


@command.command()
@click.argument("name")
@click.option("--role", type=click.Choice(["viewer", "reviewer", "owner"]), required=True)
@click.option("--project", default="default", show_default=True, help="Created if needed.")
@click.option("--password-stdin", is_flag=True, help="Read the password from standard input, instead of asking.")
def create(name: str, role: str, project: str, password_stdin: bool) -> None:
    """Add a person to a project. Someone who exists gets the new role and password.

    Where single sign-on has taken the place of the password, none is asked for.
    """
    with installation():
        from django.contrib.auth.password_validation import validate_password
        from django.core.exceptions import ValidationError

        from sessions import access
        from sessions.actions.accounts import add_person
        from sessions.actions.log_entries import System
        from sessions.models import User

        needs_password = access.uses_password(User.objects.filter(username=name).first() or User())
        password = _read_password(password_stdin) if needs_password or password_stdin else None
        is_new = add_person(name, password, project, role, by=System.COMMAND_LINE)
        try:  # The operator has the last word, as with Django's `createsuperuser`.
            if password:
                validate_password(password)
        except ValidationError as error:
            click.echo(f"Warning: {' '.join(error.messages)}", err=True)
    click.echo(f"{'Added' if is_new else 'Updated'} {name}: {role} of {project}.")


@command.command()
@click.argument("name")
def unlink(name: str) -> None:
    """Unlink a person from single sign-on. They lose the roles that their groups gave, and are signed out."""
    with installation():
        from sessions.actions.identities import unlink_identities
        from sessions.actions.log_entries import System

        unlink_identities(person_named(name), by=System.COMMAND_LINE)
    click.echo(f"Unlinked {name}. To let them link again, send them the link from: todoboard login {name}")


def _read_password(from_stdin: bool) -> str:
    if from_stdin:
        password = os.fsdecode(sys.stdin.buffer.readline()).rstrip("\r\n")
    else:
        password = click.prompt("Password", hide_input=True, confirmation_prompt=True)
    if not password:
        raise click.ClickException("The password is empty. Give one on the first line of standard input.")
    return password
