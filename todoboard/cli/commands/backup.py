"""`todoboard backup`: copies the SQLite database."""

import sqlite3
from pathlib import Path

import click

from todoboard.cli.installation import installation


@click.command("backup")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def command(file: Path) -> None:
    """Copy the SQLite database to FILE, even while the server writes to it.

    To use the copy, put it into an empty data folder as todoboard.sqlite3.
    """
    # A copy that is taken just before an upgrade must still open in the old version.
    with installation(migrate=False) as config:
        from sessions.archive.backup import copy_database

        if config.database_url:
            raise click.ClickException("This copies SQLite. For PostgreSQL, use pg_dump or `todoboard export --all`.")
        live = config.sqlite_file.resolve()
        if not live.exists():
            raise click.ClickException(f"There is no database in {config.data} yet. Check TODOBOARD_DATA.")
        if file.resolve() in (live, Path(f"{live}-wal"), Path(f"{live}-shm")):
            raise click.ClickException("That is the database itself. Name another file.")
        if Path(f"{file}-wal").exists():
            raise click.ClickException(f"{file} is a database that is in use. Name another file.")
        try:
            copy_database(live, file.absolute())
        except (OSError, sqlite3.Error) as error:
            reason = error.strerror if isinstance(error, OSError) else error
            raise click.ClickException(f"Cannot write {file}: {reason}.") from None
    click.echo(f"Copied the database to {file} ({file.stat().st_size:,} bytes).")
