import click

from todoboard.cli.installation import installation


@click.command("rebuild")
def command() -> None:
    """Recompute calls, plans, findings and the search index from the log.

    It is safe beside a running server. Exits 1 if a session cannot be rebuilt.
    """
    with installation():
        from django.core.management import CommandError, call_command

        try:
            call_command("rebuild")
        except CommandError as error:
            raise click.ClickException(str(error)) from None
