"""Throwaway PostgreSQL and Redis servers on loopback."""

import os
import shutil
import signal
import subprocess
import tempfile
import uuid
from pathlib import Path

import psycopg

from tests.support.needs import missing
from tests.support.waiting import eventually, free_port, is_listening


class Service:
    stop_signal = signal.SIGTERM

    def __init__(self):
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="todoboard-service-"))
        self.process = None

    def __enter__(self):
        return self.start()

    def __exit__(self, *exception):
        self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)

    def stop(self):
        if self.process and self.process.poll() is None:
            self.process.send_signal(signal.SIGCONT)
            self.process.send_signal(self.stop_signal)
            self.process.wait(30)

    def _spawn(self, *command, **options):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        return subprocess.Popen(map(str, command), cwd=self.folder, env={}, **quiet, **options)


class Postgres(Service):
    stop_signal = signal.SIGINT  # Its "fast" shutdown, which does not wait for clients.

    def __init__(self):
        found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
        if found is None:
            missing("PostgreSQL's server programs")
        super().__init__()
        self.programs = Path(found).resolve().parent
        self.account = {"user": "nobody"} if os.geteuid() == 0 else {}  # It refuses to run as root.
        if self.account:
            shutil.chown(self.folder, **self.account)
        options = ["--username=todoboard", "--auth=trust", "--encoding=UTF8", "--locale=C.UTF-8", "--no-sync"]
        assert self._spawn(self.programs / "initdb", "data", *options, **self.account).wait() == 0

    def start(self):
        options = ["-D", "data", "-p", self.port, "-h", "127.0.0.1", "-k", "", "-N", 200]
        self.process = self._spawn(self.programs / "postgres", *options, **self.account)
        eventually(self._answers, seconds=60)
        return self

    def url(self, database="postgres"):
        return f"postgresql://todoboard@127.0.0.1:{self.port}/{database}"

    def new_database(self, template_url=None):
        name = f"board_{uuid.uuid4().hex}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            template = template_url.rpartition("/")[2] if template_url else "template1"
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return self.url(name)

    def _answers(self):
        try:
            psycopg.connect(self.url()).close()
        except psycopg.OperationalError:
            return False
        return True


class Redis(Service):
    def __init__(self):
        self.program = shutil.which("redis-server") or missing("redis-server")
        super().__init__()
        self.url = f"redis://127.0.0.1:{self.port}"

    def start(self):
        self.process = self._spawn(self.program, "--port", self.port, "--bind", "127.0.0.1", "--save", "")
        eventually(lambda: is_listening(self.port))
        return self
