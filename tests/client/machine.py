"""An agent's machine: a scratch home, in which no sender outlives the test."""

import fcntl
import json
import shutil
import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path

from tests.support import processes
from tests.support.server import TODOBOARD, eventually, scratch_environment


class Machine:
    def __init__(self, home):
        self.home = Path(home)
        self.home.mkdir(exist_ok=True)
        self.env = scratch_environment(self.home)
        self.state = self.home / ".local/state/todoboard"

    def use(self, url, key):
        self.env |= {"TODOBOARD_URL": url, "TODOBOARD_KEY": key}
        return self

    def run(self, *arguments, stdin=b""):
        return processes.run([TODOBOARD, *arguments], env=self.env, cwd=self.home, stdin=stdin, timeout=60)

    def output_of(self, *arguments):
        done = self.run(*arguments)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def hook(self, agent, payload):
        done = self.run("hook", agent, stdin=payload if isinstance(payload, bytes) else json.dumps(payload).encode())
        assert (done.returncode, done.stdout, done.stderr) == (0, "", "")

    def records(self):
        return sorted(self.state.glob("spool-v1/*/queue/*.json"))

    def spooled(self):
        return [event for record in self.records() for event in json.loads(record.read_text())["events"]]

    def drained(self):
        eventually(lambda: not self.records(), seconds=30)

    def stop_senders(self):
        """A sender exits when its folder goes, and holds its lock until then."""
        locks = [path.open() for path in self.state.glob("spool-v1/*/sender.lock")]
        shutil.rmtree(self.state / "spool-v1", ignore_errors=True)
        for lock in locks:
            with lock:
                eventually(lambda lock=lock: is_free(lock), seconds=30)


def is_free(lock):
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    fcntl.flock(lock, fcntl.LOCK_UN)
    return True


@contextmanager
def scratch_machine(home):
    machine = Machine(home)
    try:
        yield machine
    finally:
        machine.stop_senders()


def plan_of(session):
    return [(todo["content"], todo["status"]) for todo in session["todos"]] if session else None


def stored_log(project, name):
    """Everything that the server stored for a session, as text: each event's feed and payload."""
    query = """SELECT feed || ' ' || payload FROM board_logevent
        WHERE session_id = (SELECT id FROM board_agentsession WHERE uid = ?) ORDER BY seq"""
    with closing(sqlite3.connect(project.server.data / "todoboard.sqlite3")) as database:
        return "\n".join(line for (line,) in database.execute(query, [project.session(name)["id"].replace("-", "")]))


def todo_write(session, call_id, *steps, **fields):
    """Claude Code's payload for a finished TodoWrite of `(content, status)` pairs."""
    todos = [{"content": content, "status": status, "activeForm": content} for content, status in steps]
    return {
        "session_id": session,
        "cwd": "/home/dev/web",
        "hook_event_name": "PostToolUse",
        "tool_name": "TodoWrite",
        "tool_use_id": call_id,
        "tool_input": {"todos": todos},
        "tool_response": {"oldTodos": [], "newTodos": todos},
        **fields,
    }
