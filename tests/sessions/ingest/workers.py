"""Watching a server's worker processes from outside."""

import re
from pathlib import Path

import pytest

needs_proc = pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="finds processes through /proc")


def metric(project, name):
    metrics = project.server.http.get("/metrics", headers={"Authorization": f"Bearer {project.read_key}"}).text
    return float(re.search(rf"(?m)^todoboard_{name} (.+)$", metrics)[1])


def children_of(pid):
    return [int(child) for task in Path(f"/proc/{pid}/task").iterdir() for child in _read(task / "children").split()]


def is_running(pid):
    return bool(_read(Path(f"/proc/{pid}/cmdline")))


def _read(path):
    try:
        return path.read_text()
    except OSError:
        return ""
