"""Starts Django and migrates the database, for the commands that work on the data folder."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from sessions.models import User
    from todoboard.config import Config


@contextmanager
def installation(*, migrate: bool = True) -> Iterator["Config"]:
    """A context in which Django is set up and the database is current.

    Models may be imported inside this block. What goes wrong with input or the database becomes one line.
    """
    import django
    from django.conf import settings
    from django.core.exceptions import ValidationError
    from django.db import DatabaseError

    from todoboard.config import ConfigError

    # Not `setdefault`: a shell that is set up for another Django project must not lead us to its database.
    os.environ["DJANGO_SETTINGS_MODULE"] = "todoboard.settings"
    try:
        django.setup()
        if not settings.CONFIG.database_url:
            _require_recent_sqlite()
        if migrate:
            with settings.CONFIG.lock(), _database_lock():
                _bring_up_to_date()
                _set_up_if_new(settings.CONFIG)
        yield settings.CONFIG
    except ConfigError as error:
        raise click.ClickException(str(error)) from None
    except ValidationError as error:
        raise click.ClickException(" ".join(error.messages)) from None
    except DatabaseError as error:
        raise click.ClickException(_database_trouble(settings.CONFIG, error)) from None
    except UnicodeEncodeError as error:
        raise click.ClickException(
            f"Some text is not valid {error.encoding.upper()}. Check what you gave, and the terminal's encoding."
        ) from None
    except PermissionError as error:
        raise click.ClickException(
            f"Cannot write to {error.filename}. Set TODOBOARD_DATA to a folder that you can write to."
        ) from None


def person_named(name: str) -> "User":
    """The user with this name, or a one-line error."""
    from sessions.models import User

    if user := User.objects.filter(username=name, is_active=True).first():
        return user
    raise click.ClickException(f"Nobody is called {name!r}. `todoboard user create` adds a person.")


@contextmanager
def _database_lock() -> Iterator[None]:
    """Hosts that share PostgreSQL do not share a data folder, so the folder's lock is not enough."""
    from django.db import connection

    if connection.vendor != "postgresql":
        yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(hashtext('todoboard set-up'))")
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock_all()")


def _database_trouble(config: "Config", error: Exception) -> str:
    if not config.database_url:
        from todoboard.data_files import describe_damage, is_damage

        if is_damage(error):
            return describe_damage(config.sqlite_file, str(error))
        return f"Cannot use the database in {config.data}: {error}."
    import psycopg

    try:  # The pool only says that it timed out. A direct attempt says why.
        psycopg.connect(config.database_url, connect_timeout=3).close()
    except psycopg.Error as direct:
        error = direct
    return f"Cannot use PostgreSQL: {str(error).splitlines()[0]}. Check TODOBOARD_DATABASE_URL."


def _require_recent_sqlite() -> None:
    """Django would accept an older one, on which every write of ours fails for lack of RETURNING."""
    import sqlite3

    if sqlite3.sqlite_version_info < (3, 35):
        raise click.ClickException(
            f"This Python has SQLite {sqlite3.sqlite_version}, and todoboard needs 3.35 or later. Install it on a "
            "Python that brings its own, with `uv tool install --managed-python .` in the checkout, or set "
            "TODOBOARD_DATABASE_URL to use PostgreSQL."
        )


def _bring_up_to_date() -> None:
    from sessions.db import schema

    schema.create_if_empty()
    if not schema.is_current():
        _migrate()


def _migrate() -> None:
    from django.core.management import call_command
    from django.db import connection
    from django.db.migrations.executor import MigrationExecutor

    from todoboard.config import ConfigError

    executor = MigrationExecutor(connection)
    if any(app == "board" for app, _ in executor.loader.applied_migrations.keys() - executor.loader.disk_migrations):
        raise ConfigError("A newer todoboard has written to this database. Upgrade this one before using it.")
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        if executor.loader.applied_migrations:
            click.echo(
                "Upgrading the database, which takes some seconds, and longer for a long history. "
                "Stopping it meanwhile loses nothing.",
                err=True,
            )
        call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
        gc.collect()  # Migrating leaves thousands of model classes, which a server would freeze and keep for good.


def _set_up_if_new(config: "Config") -> None:
    from sessions.actions.first_start import set_up_if_new
    from todoboard.client import local_server

    if key := set_up_if_new():
        if local_server.saved_in(str(config.data)):
            click.echo(
                f"Warning: {config.data} has been used before, but its database is gone or new, so this is a new "
                "installation with no sessions, people or keys. If you did not intend that, check "
                "TODOBOARD_DATABASE_URL or put a backup in place.",
                err=True,
            )
        local_server.save(str(config.data), config.local_url, key)
