"""Which database this run is on: SQLite, or with TODOBOARD_TEST_DATABASE=postgresql a throwaway PostgreSQL."""

import atexit
import os
from functools import cache

from tests.support.services import Postgres

ON_POSTGRESQL = os.environ.get("TODOBOARD_TEST_DATABASE") == "postgresql"


@cache
def shared_postgres():
    postgres = Postgres().start()
    atexit.register(postgres.__exit__)
    return postgres


def new_database_url():
    """For TODOBOARD_DATABASE_URL, where empty means SQLite."""
    return shared_postgres().new_database() if ON_POSTGRESQL else ""
