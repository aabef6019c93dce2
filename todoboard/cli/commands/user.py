"""`todoboard user`: manages users."""

import os
import sys

import click

from todoboard.cli.installation import installation


@click.group("user")
def command() -> None:
    """Manage people."""


@command.command()
@click.argument("name")
@click.option("--role", type=click.Choice(["viewer", "reviewer", "owner"]), required=True)
@click.option("--project", default="default", show_default=True, help="Created if needed.")
@click.option("--password-stdin", is_flag=True, help="Read the password from standard input, instead of asking.")
def create(name: str, role: str, project: str, password_stdin: bool) -> None:
    """Add a person to a project. Someone who exists gets the new role and password."""
    if password_stdin:
        password = os.fsdecode(sys.stdin.buffer.readline()).rstrip("\r\n")
    else:
        password = click.prompt("Password", hide_input=True, confirmation_prompt=True)
    if not password:
        raise click.ClickException("The password is empty. Give one on the first line of standard input.")
    with installation():
        from django.contrib.auth.password_validation import validate_password
        from django.core.exceptions import ValidationError

        from sessions.actions.accounts import add_person
        from sessions.actions.log_entries import System

        is_new = add_person(name, password, project, role, by=System.COMMAND_LINE)
        try:  # The operator has the last word, as with Django's `createsuperuser`.
            validate_password(password)
        except ValidationError as error:
            click.echo(f"Warning: {' '.join(error.messages)}", err=True)
    click.echo(f"{'Added' if is_new else 'Updated'} {name}: {role} of {project}.")
