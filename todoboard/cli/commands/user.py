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
        password = sys.stdin.readline().rstrip("\r\n")
    else:
        password = click.prompt("Password", hide_input=True, confirmation_prompt=True)
    with installation():
        from sessions.actions.accounts import add_person
        from sessions.actions.acts import System

        is_new = add_person(name, password, project, role, by=System.COMMAND_LINE)
    click.echo(f"{'Added' if is_new else 'Updated'} {name}: {role} of {project}.")
