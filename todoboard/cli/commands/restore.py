"""`todoboard restore`: loads an export."""

from typing import BinaryIO

import click

from todoboard.audit.findings import counted
from todoboard.cli.installation import installation
from todoboard.events.export import UnreadableExportError
from todoboard.events.verifying import AlteredError


@click.command("restore")
@click.argument("file", type=click.File("rb"))
@click.option("--project", help="For the export of one session: the project to put it in, instead of its own.")
def command(file: BinaryIO, project: str | None) -> None:
    """Load an export whole, with its chains and reviews. FILE may be - for standard input.

    An export that does not verify is refused, and nothing is loaded.
    """
    with installation():
        from django.db import DataError, IntegrityError

        from sessions.actions.restore import restore

        try:
            survey = restore(file, project)
        except (AlteredError, UnreadableExportError) as error:
            raise click.ClickException(f"{error} Nothing was restored.") from None
        except (ValueError, TypeError, OverflowError, DataError, IntegrityError) as error:
            # Rows are in no chain, and whoever edits an event can recompute one.
            fault = f"The export holds a value that todoboard never writes ({type(error).__name__})."
            raise click.ClickException(f"{fault} Nothing was restored.") from None
    click.echo(f"Restored {counted(survey.sessions, 'session')} with {counted(survey.events, 'event')}.")
