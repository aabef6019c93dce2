"""A real agent on a scratch machine, between a scripted model and a real server."""

import json
import subprocess
from contextlib import suppress
from pathlib import Path

from tests.agents.terminal import Terminal
from tests.client.machine import plan_of, stored_log
from tests.support.server import eventually

PACKAGES = Path(__file__).with_name("node_modules")


def program(pattern):
    """The packages' install scripts are not run, so this finds the build for this platform by its path."""
    found = sorted((path for path in PACKAGES.glob(pattern) if path.is_file()), key=lambda path: len(str(path)))
    assert found, f"{pattern} is not installed: run `make test-agents`"
    return str(found[0])


class Rig:
    def __init__(self, machine, model, project):
        self.machine = machine
        self.model = model
        self.project = project
        self.folder = machine.home / "web"
        self.folder.mkdir()

    def write(self, name, contents):
        path = self.machine.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(contents if isinstance(contents, str) else json.dumps(contents))

    def connect(self, agent, *options):
        """The agent itself gets no TODOBOARD_ settings: what `connect` saved must be enough."""
        server = ["--url", self.project.server.url, "--key", self.project.write_key]
        self.machine.output_of("connect", agent, *server, *options)

    def run(self, command, *script, check=True):
        self.model.script += script
        options = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True, "timeout": 300}
        done = subprocess.run(command, env=self.machine.env, cwd=self.folder, **options)
        if self.model.failures:
            raise self.model.failures[0]
        assert not check or (done.returncode, self.model.script) == (0, []), done.stdout[-2000:] + done.stderr[-2000:]
        return done

    def terminal(self, command, *script):
        self.model.script += script
        return Terminal(command, self.machine.env, self.folder)

    def session(self):
        found = self.project.get("/api/v1/sessions")["items"]
        assert len(found) <= 1
        return self.project.get(f"/api/v1/sessions/{found[0]['id']}") if found else None

    def until(self, is_right, seconds=20):
        latest = {}

        def probe():
            latest["session"] = self.session()
            return latest["session"] and is_right(latest["session"])

        try:
            eventually(probe, seconds)
        except AssertionError:
            raise AssertionError(f"the board has {json.dumps(latest['session'])}") from None
        return latest["session"]

    def shows(self, *steps):
        """For a script: hold the model's next reply until the board has this plan, so that it is seen live."""
        return lambda request: self.until(lambda session: plan_of(session) == list(steps))

    def model_hears(self, words):
        eventually(lambda: any(words in request for request in self.model.requests), seconds=60)

    def rests(self):
        """Wait until the script is used up and the turn is over."""
        self.until(lambda session: not self.model.script and session["state"] == "idle", seconds=60)

    def running_hooks(self):
        """The arguments of the hooks that run on this machine now."""
        found = []
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                words = (process / "cmdline").read_text().split("\0")[:-1]
                if "hook" in words and (process / "cwd").readlink() == self.folder:
                    found.append(" ".join(words[words.index("hook") + 1 :]))
        return found

    def log(self):
        return stored_log(self.project, self.session()["session"])


def offers(tool):
    def check(request):
        assert tool in request, f"the agent did not offer {tool}"

    return check


def is_waiting(session, kind, reason):
    return session["state"] == "waiting" and (session["waiting"]["kind"], session["waiting"]["reason"]) == (
        kind,
        reason,
    )
