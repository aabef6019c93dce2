"""Schemathesis against our own description: no input gets a 500, and every answer is as described."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.events import call, plan
from tests.support.server import scratch_environment

# By design a number passes for a name and one bad event costs only itself, and no schema can say what a cursor is.
LEFT_OUT = "negative_data_rejection,positive_data_acceptance"

# A long poll rightly takes as long as it is asked to, which the tool would report as a timeout.
HOOKS = """
import schemathesis

@schemathesis.hook
def before_call(context, case, kwargs):
    if isinstance(case.body, dict) and isinstance(wait := case.body.get("wait"), int | float | str):
        case.body["wait"] = 0.01 if isinstance(wait, str | bool) else min(wait, 0.01)
"""


@pytest.mark.timeout(600)
@pytest.mark.parametrize(("method", "key"), [("POST", "write_key"), ("GET", "read_key")])
def test_generated_requests_get_the_described_answers(server, project, tmp_path, method, key):
    project.send(plan("s", "> Run the tests"), call("s", "Bash", {"command": "pytest"}, agent="scout"))
    (tmp_path / "schemathesis.toml").write_text(f'[parameters]\nsession_id = "{project.session("s")["id"]}"\n')
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/api/v1/openapi.json"]
    command += ["--include-method", method, "--header", f"Authorization: Bearer {getattr(project, key)}"]
    command += ["--checks", "all", "--exclude-checks", LEFT_OUT, "--phases", "coverage,fuzzing"]
    command += ["--seed", "1", "--max-examples", "20", "--suppress-health-check", "all", "--no-color"]
    (tmp_path / "hooks.py").write_text(HOOKS)
    environment = scratch_environment(tmp_path, SCHEMATHESIS_HOOKS="hooks", PYTHONPATH=str(tmp_path))
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_a_read_route_answers_head_like_get(server, project):
    headers = {"Authorization": f"Bearer {project.read_key}"}
    head, get = (server.http.request(method, "/api/v1/sessions", headers=headers) for method in ("HEAD", "GET"))
    assert (head.status_code, head.content, head.headers["Content-Length"]) == (200, b"", str(len(get.content)))
