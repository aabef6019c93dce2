"""Real git repositories for tests."""

import os
import subprocess
from pathlib import Path

GIT_ENVIRONMENT = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_EDITOR": "true",
    **{f"GIT_{role}_NAME": "Dev" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": "dev@example.com" for role in ("AUTHOR", "COMMITTER")},
}


class Checkout:
    def __init__(self, path):
        self.path = Path(path)

    @classmethod
    def create(cls, path, **files):
        """A repository whose `main` has one commit, with `cart.py` and any other files."""
        Path(path).mkdir(exist_ok=True)
        checkout = cls(path)
        for name, text in {"cart.py": "def total(items):\n    return 0\n", **files}.items():
            checkout.write(name, text)
        checkout.must("git init -q -b main && git add -A && git commit -qm Start")
        return checkout

    def clone(self, name, options=""):
        self.must(f"git clone -q {options} file://{self.path} ../{name}")
        return Checkout(self.path.parent / name)

    def run(self, script):
        environment = {"PATH": os.environ["PATH"], **GIT_ENVIRONMENT}
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.run(["bash", "-c", script], cwd=self.path, env=environment, text=True, check=False, **streams)

    def must(self, script):
        done = self.run(script)
        assert done.returncode == 0, done.stdout
        return done.stdout.strip()

    def write(self, name, text):
        (self.path / name).write_text(text)

    def commit(self, subject, name=None):
        """Commit a new file alone, as a person would, and return the commit's id."""
        name = name or f"{subject.replace(' ', '_')}.py"
        self.write(name, f"# {subject}\n")
        self.must(f"git add {name} && git commit -qm '{subject}' {name}")
        return self.head

    @property
    def head(self):
        return self.must("git rev-parse HEAD")
