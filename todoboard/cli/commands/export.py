"""`todoboard export`: prints a session's log."""

import os
import stat
import sys
from contextlib import suppress
from typing import BinaryIO
from uuid import UUID

import click

from todoboard.cli.installation import installation


@click.command("export")
@click.argument("session_id", metavar="[ID]", required=False, type=click.UUID)
@click.option("--all", "everything", is_flag=True, help="Every session, with people, roles, key hashes and settings.")
def command(session_id: UUID | None, everything: bool) -> None:
    """Print a session's whole log as JSON Lines. ID is the last part of its page's address.

    `todoboard verify` checks an export, and `todoboard restore` loads it.
    """
    if everything == bool(session_id):
        raise click.UsageError("Give a session's ID, or --all.")
    with installation():
        from sessions.archive.exporting import installation_lines, session_lines
        from sessions.db.snapshot import snapshot
        from sessions.models import AgentSession
        from todoboard.events.export import encode

        with snapshot():
            session = AgentSession.objects.filter(uid=session_id).first() if session_id else None
            if session_id and not session:
                raise click.ClickException(f"No session has the id {session_id}.")
            output = sys.stdout.buffer
            _make_private(output)
            try:
                output.writelines(encode(session_lines(session) if session else installation_lines()))
                output.flush()
            except BrokenPipeError:
                raise  # Click ends quietly, as a command should before `| head`.
            except OSError as error:
                raise click.ClickException(f"The export is incomplete: {error.strerror}.") from None


def _make_private(output: BinaryIO) -> None:
    """A file that the shell made for `> FILE` is usually readable by everyone."""
    with suppress(OSError, AttributeError):
        status = os.fstat(output.fileno())
        if stat.S_ISREG(status.st_mode) and not status.st_size:
            os.fchmod(output.fileno(), 0o600)
