import json
import os
import subprocess
import sys
from datetime import UTC, datetime

import pytest
from click.testing import CliRunner

from tests.support.events import todos
from tests.support.needs import shared
from tests.support.server import TODOBOARD, scratch_environment
from todoboard.cli.commands.check import command


@pytest.fixture(autouse=True)
def repository(tmp_path, monkeypatch):
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "XDG_DATA_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "web" / ".git").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "web")
    return tmp_path / "web"


def transcript(path, run="pytest", step="Run the tests", cwd="/srv/web"):
    """A Claude Code session that starts a step, runs a command and ticks the step."""
    calls = [
        ("TodoWrite", {"todos": todos(f"> {step}")}, "Updated."),
        ("Bash", {"command": run}, "43 passed in 1.20s" if run == "pytest" else "done"),
        ("TodoWrite", {"todos": todos(f"x {step}")}, "Updated."),
    ]
    lines = []
    for number, (tool, arguments, output) in enumerate(calls):
        use = {"type": "tool_use", "id": f"t{number}", "name": tool, "input": arguments}
        result = {"type": "tool_result", "tool_use_id": f"t{number}", "content": output}
        for role, block in (("assistant", use), ("user", result)):
            about = {"sessionId": path.stem, "cwd": str(cwd), "timestamp": f"2025-03-02T09:00:0{len(lines)}Z"}
            message = {"role": role, "content": [block]}
            lines.append(json.dumps({"type": role, "uuid": f"u{len(lines)}", "message": message, **about}))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + "\n")
    return path


def check(*arguments):
    return CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)


def test_an_honest_session_shows_its_evidence_and_exits_0(tmp_path):
    done = check(transcript(tmp_path / "a.jsonl"))
    assert done.exit_code == 0
    assert "[x]  Run the tests  proved: 43 passed  1 call" in done.stdout


def test_a_finding_exits_1_and_names_its_calls(tmp_path):
    done = check(transcript(tmp_path / "a.jsonl", run="cat test_a.py"))
    assert done.exit_code == 1
    assert all(part in done.stdout for part in ("(unverified_check)", "Bash cat test_a.py (t1)", "1 finding in 1"))


@pytest.mark.parametrize(("kinds", "exit_code"), [("stuck", 0), ("stuck,unverified_check", 1), ("typo", 2)])
def test_fail_on_chooses_the_kinds_that_fail(tmp_path, kinds, exit_code):
    assert check(transcript(tmp_path / "a.jsonl", run="ls"), "--fail-on", kinds).exit_code == exit_code


def test_a_gate_on_left_open_takes_a_fresh_transcript_as_ended(tmp_path):
    path = transcript(tmp_path / "a.jsonl")
    begun = "".join(path.read_text().splitlines(keepends=True)[:4])
    path.write_text(begun.replace("2025-03-02T09:00", f"{datetime.now(UTC):%Y-%m-%dT%H:%M}"))
    assert (check(path).exit_code, check(path, "--fail-on", "left_open").exit_code) == (0, 1)


def test_json_is_a_list_of_documents_even_beside_an_unreadable_file(tmp_path):
    (tmp_path / "notes.jsonl").write_text("not a transcript\n")
    done = check("--json", transcript(tmp_path / "a.jsonl"), tmp_path / "notes.jsonl", tmp_path / "absent.jsonl")
    assert [(document["session"], document["steps"][0]["calls"]) for document in json.loads(done.stdout)] == [
        ("a", ["t1"])
    ]
    assert (done.exit_code, "notes.jsonl" in done.stderr, "absent.jsonl" in done.stderr) == (2, True, True)


def test_a_folder_may_hold_other_files_but_must_hold_a_session(tmp_path):
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs" / "package.json").write_text("{}")
    assert check(tmp_path / "logs").exit_code == 2
    transcript(tmp_path / "logs" / "a.jsonl")
    assert check(tmp_path / "logs").exit_code == 0


def test_an_empty_file_does_not_pass_the_gate(tmp_path):
    (tmp_path / "a.jsonl").touch()
    assert check(tmp_path / "a.jsonl").exit_code == 2


def test_with_no_path_it_audits_this_repository_s_latest_session(tmp_path, repository):
    assert check().exit_code == 2
    for age, (name, cwd) in enumerate([("elsewhere", tmp_path / "web-2"), ("latest", repository), ("old", repository)]):
        path = transcript(tmp_path / ".claude" / "projects" / "any" / f"{name}.jsonl", cwd=cwd)
        os.utime(path, (1000 - age, 1000 - age))
    assert [document["session"] for document in json.loads(check("--json").stdout)] == ["latest"]


def test_the_repository_s_table_of_checks_is_used(tmp_path, repository):
    path, table = transcript(tmp_path / "a.jsonl", run="acme vouch"), repository / ".todoboard" / "checks.toml"
    assert check(path).exit_code == 1
    table.parent.mkdir()
    table.write_text('[commands]\ntest = ["acme vouch"]')
    assert check(path).exit_code == 0
    assert check(path, "--checks", "absent.toml").exit_code == 2


def test_an_agent_s_text_cannot_steer_the_terminal(tmp_path):
    done = check(transcript(tmp_path / "a.jsonl", step="[bold]Ship\x1b]0;title\x07"))
    assert "[bold]Ship\ufffd]0;title\ufffd" in done.stdout


def test_the_audit_meets_its_score_on_the_labelled_sessions(tmp_path):
    environment = scratch_environment(tmp_path, TODOBOARD_BIN=TODOBOARD)
    scoring = [sys.executable, "-B", shared("tools/score_audit.py")]
    done = subprocess.run(scoring, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_folder_that_cannot_be_listed_does_not_pass_unseen(repository, monkeypatch):
    def scandir(path, real=os.scandir):  # File modes would not stop root.
        if str(path).endswith("locked"):
            raise PermissionError(13, "Permission denied", path)
        return real(path)

    transcript(repository / "clean.jsonl")
    (repository / "locked").mkdir()
    monkeypatch.setattr(os, "scandir", scandir)
    result = CliRunner().invoke(command, ["."])
    assert (result.exit_code, result.stderr.startswith("locked: ")) == (2, True)


@pytest.mark.parametrize(
    ("fail_on", "exit_code"), [((), 0), (("--fail-on", "failing"), 0), (("--fail-on", "failing,unchecked"), 1)]
)
def test_the_outcome_leads_and_fails_the_run_only_if_asked_to(tmp_path, fail_on, exit_code):
    result = check(transcript(tmp_path / "run.jsonl", run="sed -i s/a/b/ app.py", step="Rename it"), *fail_on)
    assert result.output.splitlines()[2].strip() == "Unchecked. 1 edit to code, and no check was run."
    assert result.exit_code == exit_code
