"""Schemathesis against our own description: no input gets a 500, and every answer is as described."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.events import call, plan
from tests.support.server import scratch_environment

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


@pytest.mark.timeout(600)
@pytest.mark.parametrize(("method", "key"), [("POST", "write_key"), ("GET", "read_key")])
def test_generated_requests_get_the_described_answers(server, project, tmp_path, method, key):
    project.send(plan("s", "> Run the tests"), call("s", "Bash", {"command": "pytest"}, agent="scout"))
    (tmp_path / "schemathesis.toml").write_text(f'[parameters]\nsession_id = "{project.session("s")["id"]}"\n')
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/api/v1/openapi.json"]
    command += ["--include-method", method, "--header", f"Authorization: Bearer {getattr(project, key)}"]
    command += ["--checks", CHECKS, "--phases", "fuzzing", "--seed", "1", "--max-examples", "20", "--no-color"]
    command += ["--suppress-health-check", "all"]
    done = subprocess.run(command, cwd=tmp_path, env=scratch_environment(tmp_path), capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
