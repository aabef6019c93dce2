"""`todoboard backup`: copies the SQLite database."""

import signal
import sqlite3
from pathlib import Path

import click
from filelock import FileLock

from todoboard.cli.hang_up import terminate_on_hang_up
from todoboard.cli.installation import installation
from todoboard.data_files import describe_damage, is_damage


@click.command("backup")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def command(file: Path) -> None:
    """Copy the SQLite database to FILE, even while the server writes to it.

    To use the copy, put it into an empty data folder as todoboard.sqlite3.
    """
    # A copy that is taken just before an upgrade must still open in the old version.
    with installation(migrate=False) as config:
        from django.db import connection

        from sessions.archive.backup import copy_database
        from sessions.models import Project

        if config.database_url:
            raise click.ClickException("This copies SQLite. For PostgreSQL, use pg_dump or `todoboard export --all`.")
        live = config.sqlite_file.resolve()
        if Project._meta.db_table not in connection.introspection.table_names():
            raise click.ClickException(f"There is no database in {config.data} yet. Check TODOBOARD_DATA.")
        if file.resolve() in (live, Path(f"{live}-wal"), Path(f"{live}-shm")):
            raise click.ClickException("That is the database itself. Name another file.")
        if Path(f"{file}-wal").exists():
            raise click.ClickException(f"{file} is a database that is in use. Name another file.")
        _abort_on_signals()
        try:
            with FileLock(config.data / "backup.lock"):  # Two at once could share a draft.
                copy_database(live, file.absolute())
        except (OSError, sqlite3.Error) as error:
            if is_damage(error):
                raise click.ClickException(f"{describe_damage(live, str(error))} Nothing was copied.") from None
            reason = error.strerror if isinstance(error, OSError) else error
            raise click.ClickException(f"Cannot write {file}: {reason}.") from None
    click.echo(f"Copied the database to {file} ({file.stat().st_size:,} bytes).")


def _abort_on_signals() -> None:
    """Like Ctrl+C, these then let the copy remove its draft."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    terminate_on_hang_up()
