"""Which database this run is on: SQLite, or with TODOBOARD_TEST_DATABASE=postgresql a throwaway PostgreSQL."""

import atexit
import os
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

from tests.support.processes import scratch_environment
from tests.support.services import Postgres

MANAGE = Path(__file__).parents[2] / "manage.py"
ON_POSTGRESQL = os.environ.get("TODOBOARD_TEST_DATABASE") == "postgresql"


@cache
def shared_postgres():
    postgres = Postgres().start()
    atexit.register(postgres.__exit__)
    return postgres


def new_database_url(migrated=False):
    """For TODOBOARD_DATABASE_URL, where empty means SQLite."""
    return shared_postgres().new_database(_postgresql_template() if migrated else None) if ON_POSTGRESQL else ""


def copy_migrated_sqlite(data):
    """Make the data folder `data`, with tables and no rows. Migrating would cost each server about a second."""
    data.mkdir(mode=0o700)
    shutil.copy(_sqlite_template(), data)


@cache
def _sqlite_template():
    return _migrate("") / "todoboard.sqlite3"


@cache
def _postgresql_template():
    _migrate(url := shared_postgres().new_database())
    return url


def _migrate(url):
    """Returns the data folder."""
    home = Path(tempfile.mkdtemp(prefix="todoboard-template-"))
    atexit.register(shutil.rmtree, home, ignore_errors=True)
    env = scratch_environment(home, TODOBOARD_DATA=str(home), TODOBOARD_DATABASE_URL=url)
    subprocess.run([sys.executable, MANAGE, "migrate", "--skip-checks", "--verbosity=0"], env=env, check=True)
    assert not (home / "todoboard.sqlite3-wal").exists(), "a copy of the database file would lack what is in its log"
    return home
