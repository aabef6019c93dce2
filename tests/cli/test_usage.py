import json
import subprocess

import pytest

from tests.sessions.overview.history import week
from tests.support.server import TODOBOARD

WEEK = ["--since", "2026-03-02", "--until", "2026-03-08"]


@pytest.fixture(scope="module")
def project(server):
    project = server.project("usage")
    project.send(*week())
    return project


@pytest.fixture
def usage(project, tmp_path):
    environment = project.client_environment(tmp_path) | {"TODOBOARD_KEY": project.read_key}
    return lambda *options: subprocess.run(
        [TODOBOARD, "usage", *options], env=environment, capture_output=True, text=True, check=False
    )


def test_it_prints_a_table_and_says_what_the_cost_leaves_out(usage):
    lines = [" ".join(line.split()) for line in usage(*WEEK, "--by", "repository").stdout.splitlines()]
    assert {"billing 1 0 of 1 0 300,000 $3.50", "(none) 1 - 0 unknown unknown"} <= set(lines)
    assert "Total 4 1 of 3 1 705,000 $9.50+" in lines
    assert "It leaves out tokens with no price in 1 session: home-made." in lines


def test_its_json_is_the_apis(usage, project):
    printed = json.loads(usage("--json", "--zone", "Asia/Kolkata").stdout)
    assert printed == project.get("/api/v1/usage", zone="Asia/Kolkata")


def test_a_bad_zone_is_explained(usage):
    result = usage("--zone", "Berlin")
    assert (result.returncode, "such as Europe/Berlin" in result.stderr) == (1, True)
