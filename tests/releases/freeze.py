"""`python -m tests.releases.freeze COMMIT`: install a release, use it, and keep what it stored as fixtures.

It drives the release through its command, routes and pages only. It needs the git history and PostgreSQL's programs.
"""

import gzip
import json
import re
import shutil
import socket
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tests.client.machine import scratch_machine, todo_write
from tests.releases import frozen
from tests.releases.frozen import ERASED_WORD, GROWING_TRANSCRIPT
from tests.sources.reading import CLAUDE, CODEX
from tests.support import processes
from tests.support.database import shared_postgres
from tests.support.events import call, labels, message, plan
from tests.support.forms import submit

CHECKOUT = Path(__file__).parents[2]
AGENTS = ("claude-code", "codex", "gemini-cli", "opencode")
NOT_KEPT = ("sender.lock", "sender.log", "status.json")
WRITE_TODO_LIST = """
from todoboard.client.toolkit import MemoryStore, TodoToolkit
toolkit = TodoToolkit("tree", store=(store := MemoryStore()), reporter=False)
for title in ("Plan the trip", "Book the train"):
    toolkit.call("todo_add", {"title": title})
print(store.load().model_dump_json(indent=1))
"""


def install(commit, folder):
    """Returns the release's command."""
    (source := folder / "source").mkdir()
    archive = subprocess.check_output(["git", "archive", commit], cwd=CHECKOUT)
    subprocess.run(["tar", "-x", "-C", source], input=archive, check=True)
    uv, pinned = [sys.executable, "-m", "uv", "--quiet"], source / "requirements/dev.txt"
    subprocess.run([*uv, "venv", "--python", sys.executable, folder / "venv"], check=True)
    options = ["--python", folder / "venv", "--constraints", pinned]
    subprocess.run([*uv, "pip", "install", *options, f"{source}[postgres]"], check=True)
    return str(folder / "venv/bin/todoboard")


def work(project):
    project.send(
        labels("reviewed", title="Migrate the orders", cwd="/home/dev/web", branch="orders", model="made-up-1"),
        message("reviewed", "user", "Rename the column in Zoë's table 🙂"),
        plan("reviewed", "Write the rollback", "> Run the tests"),
        call("reviewed", "Bash", {"command": "pytest"}, "3 failed in 1.2s", exit_code=1),
        call("reviewed", "Bash", {"command": "cat .env"}, ERASED_WORD, call_id="leak"),
        plan("reviewed", "x Run the tests", "Rename the column"),
        plan("reviewed", "x Find the callers", agent="scout"),
        message("erased", "user", ERASED_WORD),
    )
    added = project.post("/api/v1/tools/tree/todo_add", {"session": "tool", "input": {"title": "Kept by the server"}})
    added.raise_for_status()


def review(project):
    """Comments, approves, dismisses a finding, erases a call and a session, and revokes a key, which it returns."""
    server, session = project.server, project.session("reviewed")
    owner, path = server.signed_in(project.add_person("owner")), f"/sessions/{session['id']}"
    project.add_person("viewer")
    submit(owner, f"{path}/review/comment", text="Mind the index", for_agent="on")
    submit(owner, f"{path}/review/verdict?decision=approved", text="Fine by me")
    [dropped] = [finding["id"] for finding in session["findings"] if finding["kind"] == "dropped_step"]
    submit(owner, f"{path}/review/finding?id={dropped}&outcome=dismissed", text="Agreed on a call")
    submit(owner, f"{path}/log/erase?call=leak", reason="It leaked", confirmed="on")
    submit(owner, f"/sessions/{project.session('erased')['id']}/erase", confirmed="on")
    revoked = server.output_of("key", "create", "--scope", "read", "--project", project.name)
    members = re.search(r'href="(/projects/\d+)"', owner.get("/projects").text)[1]
    keys = owner.get(f"{members}/keys").text
    action = re.search(rf'{revoked[:12]}.*?action="([^"]+/revoke)"', keys, re.DOTALL)[1]
    assert owner.post(action, data={"csrfmiddlewaretoken": owner.cookies["todoboard_csrf"]}).is_redirect
    return revoked


def run_client(machine, project, *arguments, stdin=None):
    done = processes.run([project.server.executable, *arguments], env=machine.env, cwd=machine.home, stdin=stdin)
    assert done.returncode == 0, done.stderr


def connect_and_import(machine, project):
    (machine.home / "work").mkdir()
    (machine.home / ".claude").mkdir()
    (machine.home / ".claude/settings.json").write_text('{"theme": "dark"}\n')
    transcript = machine.home / GROWING_TRANSCRIPT
    transcript.parent.mkdir()
    lines = CODEX.read_bytes().splitlines(keepends=True)
    transcript.write_bytes(b"".join(lines[: len(lines) // 2]))
    connection = ["--url", project.server.url, "--key", project.write_key]
    with scratch_machine(machine.home.with_name("elsewhere")) as other:
        run_client(other, project, "import", CLAUDE, CLAUDE.with_suffix(""), *connection)
    run_client(machine, project, "import", transcript, *connection)
    for agent in AGENTS:
        run_client(machine, project, "connect", agent, *connection)
    run_client(machine, project, "connect", "claude-code", "--only", "work", "--feedback")


def spool_hooks(machine, project):
    """The server is down, so these wait in the spool."""
    for number, status in enumerate(["in_progress", "completed"]):
        payload = todo_write("spooled", f"t{number}", ("Wait for the server", status), cwd=str(machine.home / "work"))
        run_client(machine, project, "hook", "claude-code", stdin=json.dumps(payload))


def client_files(home, project):
    values = frozen.placeholders(home, project.server.executable, project.server.url, project.write_key)
    files = {}
    for path in sorted(home.rglob("*")):
        if not path.is_file() or path.name in NOT_KEPT:
            continue
        if path.suffix == ".sqlite3":
            with closing(sqlite3.connect(path)) as database:
                text = "\n".join(database.iterdump())
        else:
            text = path.read_text().replace(f'"host":"{socket.gethostname()}"', '"host":"laptop"')
        for placeholder, value in values.items():
            text = text.replace(value, placeholder)
        assert path.suffix != ".sqlite3" or "@DESTINATION@" in text, "import progress names its server in a new way"
        files[str(path.relative_to(home))] = text.splitlines(keepends=True)
    return files


def dump(server):
    """The database's file name and contents."""
    if url := server.env["TODOBOARD_DATABASE_URL"]:
        sql = subprocess.check_output([shared_postgres().programs / "pg_dump", "--inserts", "--no-owner", url])
        # Without psql's own commands, and the settings that only some versions of PostgreSQL have.
        return "database.sql", re.sub(rb"(?m)^(\\(un)?restrict |SET \w+_timeout |-- Dumped ).*\n", b"", sql)
    server.output_of("backup", copy := server.home / "copy.sqlite3")
    return "database.sqlite3", copy.read_bytes()


def use(executable, scratch, database):
    """Yields each fixture's name and contents."""
    scratch.mkdir()
    with (
        frozen.empty_server(scratch / "server", database, executable=executable) as server,
        scratch_machine(scratch / "home") as machine,
    ):
        project = server.start().project("web")
        work(project)
        keys = {"write": project.write_key, "read": project.read_key, "revoked": review(project)}
        connect_and_import(machine, project)
        sessions = frozen.stored_sessions(project)
        server.stop()
        heads = server.output_of("verify", "--print-heads").splitlines()
        yield f"{database}/stored.json", as_json({"keys": keys, "heads": heads, "sessions": sessions})
        name, contents = dump(server)
        yield f"{database}/{name}.gz", contents
        if database == "sqlite":
            yield "export.jsonl.gz", server.output_of("export", "--all").encode() + b"\n"
            spool_hooks(machine, project)
            yield "client.json", as_json(client_files(machine.home, project))
            python = Path(executable).with_name("python")
            yield "todo-list.json", subprocess.check_output([python, "-P", "-c", WRITE_TODO_LIST], env=machine.env)


def as_json(value):
    return json.dumps(value, indent=1).encode() + b"\n"


def main(commit):
    with tempfile.TemporaryDirectory(prefix="todoboard-freeze-") as folder:
        scratch = Path(folder).resolve()
        executable = install(commit, scratch)
        files = {name: made for each in frozen.DATABASES for name, made in use(executable, scratch / each, each)}
    for name, contents in files.items():
        for private in (scratch.name, str(CHECKOUT), f'"{socket.gethostname()}"'):
            assert private.encode() not in contents, f"{name} names this machine: {private}"
    shutil.rmtree(frozen.FOLDER / commit, ignore_errors=True)
    for name, contents in files.items():
        (path := frozen.FOLDER / commit / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(gzip.compress(contents, mtime=0) if path.suffix == ".gz" else contents)


if __name__ == "__main__":
    main(*sys.argv[1:])
