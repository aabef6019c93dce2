"""A released migration gives the schema that it gave then, so that old and new installations stay alike."""

import re
import sqlite3
import sys
from contextlib import closing

import psycopg

from tests.releases.frozen import empty_server
from tests.support import processes
from tests.support.database import MANAGE, copy_migrated_sqlite

SQLITE = r"SELECT name, sql FROM sqlite_master WHERE tbl_name LIKE 'board\_%' ESCAPE '\' AND sql IS NOT NULL"
POSTGRESQL = r"""
    SELECT table_name || '.' || column_name, concat_ws(' ', data_type, character_maximum_length, is_nullable,
        column_default, is_identity, generation_expression, collation_name)
    FROM information_schema.columns WHERE table_name LIKE 'board\_%'
    UNION ALL SELECT 'index ' || indexname, indexdef FROM pg_indexes WHERE tablename LIKE 'board\_%'
    UNION ALL SELECT 'constraint ' || conname, pg_get_constraintdef(oid) FROM pg_constraint
    WHERE conrelid::regclass::text LIKE 'board\_%'
"""


def rows(server, query):
    url = server.env["TODOBOARD_DATABASE_URL"]
    with closing(psycopg.connect(url) if url else sqlite3.connect(server.data / "todoboard.sqlite3")) as connection:
        return connection.execute(query).fetchall()


def schema(server, database):
    """Each table, index, constraint and trigger by name. The order of a table's columns does not matter."""
    if database == "postgresql":
        # Loading a dump moves the casts and brackets in an index's condition.
        return {
            name: re.sub(r"::(character varying|text)(\[])?|[()]", "", sql) for name, sql in rows(server, POSTGRESQL)
        }
    return {name: parts_of(sql) for name, sql in rows(server, SQLITE)}


def parts_of(sql):
    table = re.fullmatch(r'CREATE TABLE "\w+" \((.*)\)', sql)
    return sorted(table[1].split(", ")) if table else sql


def test_the_released_migrations_still_give_the_released_schema(release, database, tmp_path):
    released, new = release.server(tmp_path / "released", database), empty_server(tmp_path / "new", database)
    [(latest,)] = rows(released, "SELECT max(name) FROM django_migrations WHERE app = 'board'")

    migrated = processes.run(
        [sys.executable, MANAGE, "migrate", "board", latest, "--skip-checks"], env=new.env, cwd=new.home
    )

    assert migrated.returncode == 0, migrated.stderr
    assert schema(new, database) == schema(released, database) != {}


def test_a_first_start_gives_the_database_that_the_migrations_give(tmp_path):
    """If a migration's own SQL is missing, add it in `sessions/db/schema.py`."""
    migrated, new = empty_server(tmp_path / "migrated", "sqlite"), empty_server(tmp_path / "new", "sqlite", cold=True)
    copy_migrated_sqlite(migrated.data)
    new.output_of("login")

    def contents(server):
        parts = rows(server, "SELECT name, sql FROM sqlite_master WHERE sql IS NOT NULL")
        queries = ("SELECT app, name FROM django_migrations", "SELECT app_label, model FROM django_content_type")
        return {name: parts_of(sql) for name, sql in parts}, [sorted(rows(server, query)) for query in queries]

    assert contents(new) == contents(migrated)
