"""`real_outputs.json` holds what real tools printed for small projects, each once passing and once failing."""

import json
from pathlib import Path

import pytest

RUNS = json.loads(Path(__file__).with_name("real_outputs.json").read_text(encoding="utf-8"))
STEPS = {"test": "the tests", "lint": "the linter", "types": "the type check", "build": "the build", "format": "fmt"}

real_runs = pytest.mark.parametrize("run", RUNS, ids=lambda run: f"{run['command']}-{run['exit_code']}")


@real_runs
def test_the_exit_code_decides(story, run):
    story.start(f"Run {STEPS[run['kind']]}").run(run["command"], run["output"], run["exit_code"]).tick()
    assert story.verdict.startswith("contradicted" if run["exit_code"] else "proved")


@real_runs
def test_behind_a_pipe_the_output_decides(story, run):
    last_lines = "\n".join(run["output"].splitlines()[-20:])
    story.start(f"Run {STEPS[run['kind']]}").run(f"{run['command']} 2>&1 | tail -20", last_lines).tick()
    assert story.findings == (["failed_check"] if run["exit_code"] else [])
    if run["kind"] == "test" and not run["exit_code"]:
        assert story.verdict.startswith("proved")
