"""The fixtures of a release, in a folder named after its commit:

sqlite/, postgresql/   the database, and `stored.json`: its keys, its chains' heads and what it held
export.jsonl.gz        `export --all` of the SQLite database
client.json            the files in an agent's home folder, with placeholders for paths, addresses and keys
todo-list.json         a `TodoList` as a store keeps it
"""

import gzip
import hashlib
import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import psycopg

from tests.support.database import shared_postgres
from tests.support.server import Project, Server

FOLDER = Path(__file__).with_name("fixtures")
DATABASES = ("sqlite", "postgresql")
ERASED_WORD = "zebra-crossing-4471"
GROWING_TRANSCRIPT = "transcripts/growing.jsonl"

_TODO_FIELDS = ("id", "content", "status", "active_form", "priority", "parent", "depends_on")
_SESSION_FIELDS = ("id", "session", "agent", "source", "project", "branch", "model", "person", "tool_calls")


def empty_server(home, database, **options):
    """A server on a new database of that kind, not yet started."""
    url = shared_postgres().new_database() if database == "postgresql" else ""
    return Server(home, TODOBOARD_DATABASE_URL=url, TODOBOARD_SECRET_KEY="made-up-" * 5, **options)


def stored_sessions(project):
    """What must not change. Verdicts, findings and titles are left out, since later rules may correct them."""

    def stored(document):
        return {
            **{name: document[name] for name in _SESSION_FIELDS},
            "todos": [{name: todo[name] for name in _TODO_FIELDS} for todo in document["todos"]],
            "steps": [[step["id"], step["content"], step["status"]] for step in document["steps"]],
            "subagents": {subagent["agent"]: stored(subagent) for subagent in document["subagents"]},
        }

    listed = project.get("/api/v1/sessions")["items"]
    return {each["session"]: stored(project.get(f"/api/v1/sessions/{each['id']}")) for each in listed}


def placeholders(home, executable, url, key):
    """What differs between the machine that froze a client's files and the one that loads them."""
    return {
        "@EXECUTABLE@": executable,
        "@HOME@": str(home),
        "@HOME_IN_HEX@": bytes(home).hex().upper(),
        "@URL@": url,
        "@KEY@": key,
        # How import progress names a server, for a user who has set no limits.
        "@DESTINATION@": hashlib.sha256(repr((url, key, [], True)).encode()).hexdigest()[:32],
    }


class Release:
    def __init__(self, folder):
        self.folder = folder

    def stored(self, database):
        return json.loads((self.folder / database / "stored.json").read_text())

    def unpacked(self, name):
        return gzip.decompress((self.folder / f"{name}.gz").read_bytes())

    def server(self, home, database):
        """A server on a copy of the release's database, not yet started."""
        server = empty_server(home, database)
        if database == "sqlite":
            server.data.mkdir()
            (server.data / "todoboard.sqlite3").write_bytes(self.unpacked("sqlite/database.sqlite3"))
        else:
            with psycopg.connect(server.env["TODOBOARD_DATABASE_URL"]) as connection:
                connection.execute(self.unpacked("postgresql/database.sql"))
        return server

    def project(self, server, database):
        """The release's project on `server`, with the keys that the release made."""
        return Project(server, "web", keys=[self.stored(database)["keys"][scope] for scope in ("write", "read")])

    def set_up_client(self, home, project):
        """Put the release's client files in `home`, as if they had been made there for `project`."""
        values = placeholders(home, project.server.executable, project.server.url, project.write_key)
        for name, lines in json.loads((self.folder / "client.json").read_text()).items():
            text = re.sub("|".join(values), lambda found: values[found[0]], "".join(lines))
            (path := home / name).parent.mkdir(parents=True, exist_ok=True)
            if path.suffix == ".sqlite3":
                with closing(sqlite3.connect(path)) as database:
                    database.executescript(text)
            else:
                path.write_text(text)
        # A file with another inode counts as replaced, and would be read from its start.
        with closing(sqlite3.connect(next(home.rglob("history-*.sqlite3")))) as database, database:
            inode = (home / GROWING_TRANSCRIPT).stat().st_ino
            database.execute("UPDATE progress SET position = json_set(position, '$.stamp[0]', ?)", [inode])


RELEASES = [Release(folder) for folder in sorted(FOLDER.glob("*/"))]
