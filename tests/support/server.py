"""A real server in a scratch home, driven through its public interface only."""

import os
import ssl
from pathlib import Path

import httpx

from tests.support import processes
from tests.support.database import copy_migrated_sqlite, new_database_url
from tests.support.processes import TODOBOARD, scratch_environment
from tests.support.waiting import eventually, free_port

PASSWORD = "correct horse battery"


def local_client(url, timeout=30):
    """An HTTP client for loopback, which has no use for the certificates that httpx would spend 20 ms loading."""
    return httpx.Client(base_url=url, trust_env=False, timeout=timeout, verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT))


class Server:
    """With `cold`, it starts as it does for a user: not forked (see `tests.support.processes`), and with no tables."""

    def __init__(self, home, executable=TODOBOARD, cold=False, **settings):
        self.home = Path(home)
        self.executable = executable
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.data = self.home / "data"
        self.log = self.home / "server.log"
        self.home.mkdir(parents=True, exist_ok=True)
        self.env = scratch_environment(home, **{"TODOBOARD_DATA": str(self.data), **settings})
        self.cold = cold or not processes.can_fork([executable], self.env)
        if "TODOBOARD_DATABASE_URL" not in settings:
            self.env["TODOBOARD_DATABASE_URL"] = new_database_url(migrated=not self.cold)
        self.http = local_client(self.url)
        self.process = None

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.stop()

    def start(self, *options):
        self._spare_the_migrations()
        with self.log.open("ab") as log, open(os.devnull) as nothing:
            command = [self.executable, "serve", "--port", str(self.port), *options]
            streams = {"stdin": nothing, "stdout": log, "stderr": log}
            self.process = processes.start(command, env=self.env, cwd=self.home, cold=self.cold, **streams)
        eventually(self.answers, seconds=90)
        return self

    def stop(self):
        if self.process and self.process.poll() is None:
            self.process.terminate()
            self.process.wait(30)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def run(self, *arguments, stdin=None):
        self._spare_the_migrations()
        return processes.run([self.executable, *arguments], env=self.env, cwd=self.home, stdin=stdin, cold=self.cold)

    def output_of(self, *arguments, stdin=None):
        done = self.run(*arguments, stdin=stdin)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def project(self, name="default"):
        return Project(self, name)

    def signed_in(self, username=None):
        """An HTTP client with a person's cookie; by default the first owner's."""
        client = local_client(self.url)
        assert client.get(self.sign_in_link(username)).status_code == 302
        return client

    def sign_in_link(self, username=None):
        return self.output_of("login", *filter(None, [username]))

    def answers(self):
        assert self.process.poll() is None, self.log.read_text()
        try:
            return self.http.get("/healthz").status_code == 200
        except httpx.TransportError:
            return False

    def _spare_the_migrations(self):
        if not (self.cold or self.env["TODOBOARD_DATABASE_URL"] or self.data.exists()):
            copy_migrated_sqlite(self.data)


class Project:
    """One project on a running server, with a key of each scope."""

    def __init__(self, server, name, keys=None):
        self.server = server
        self.name = name
        self.write_key, self.read_key = keys or (
            server.output_of("key", "create", "--project", name, "--scope", scope) for scope in ("write", "read")
        )

    def add_person(self, role="viewer"):
        """Someone who is in this project alone. Returns their name."""
        name = f"{self.name}-{role}"
        options = ["--role", role, "--project", self.name, "--password-stdin"]
        self.server.output_of("user", "create", name, *options, stdin=PASSWORD)
        return name

    def client_environment(self, home):
        return scratch_environment(home, TODOBOARD_URL=self.server.url, TODOBOARD_KEY=self.write_key)

    def post(self, path, body=None, headers=None, **options):
        headers = {"Authorization": f"Bearer {self.write_key}", **(headers or {})}
        return self.server.http.post(path, json=body, headers=headers, **options)

    def send(self, *events):
        answer = self.post("/api/v1/events", {"events": events})
        assert answer.status_code == 200, answer.text
        assert answer.json()["rejected"] == []
        return answer.json()

    def get(self, path, **query):
        answer = self.server.http.get(path, params=query, headers={"Authorization": f"Bearer {self.read_key}"})
        assert answer.status_code == 200, answer.text
        return answer.json()

    def session(self, name):
        """The document of the session that its agent calls `name`, or None."""
        found = self.get("/api/v1/sessions", session=name)["items"]
        return self.get(f"/api/v1/sessions/{found[0]['id']}") if found else None
