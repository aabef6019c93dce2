import json
import os
import pty
import subprocess

import pytest

from tests.sources import reading
from tests.sources.reading import FIXTURES, ClaudeLines, lines, write
from tests.support import processes
from tests.support.server import TODOBOARD, free_port


@pytest.fixture
def run(project, tmp_path):
    def run(*arguments, **settings):
        environment = project.client_environment(tmp_path) | settings
        return processes.run([TODOBOARD, "import", *arguments], env=environment, cwd=tmp_path)

    return run


def test_a_folder_is_stored_and_a_second_run_sends_nothing(project, run):
    first = run(FIXTURES)
    assert (first.returncode, first.stderr) == (0, "")
    assert "Read 16 sessions from 17 files" in first.stdout
    session = project.session(reading.CLAUDE.stem)
    assert (session["repository"], session["tool_calls"], len(session["todos"])) == ("project", 24, 4)
    assert [subagent["tool_calls"] for subagent in session["subagents"]] == [3]
    assert run(FIXTURES).stdout.startswith("Nothing new in 17 files.\nSkipped 7 files of no known format")
    assert "stored 0 events; it already had" in run(FIXTURES, "--again").stdout


def test_with_no_path_the_agents_folders_are_read(project, run, tmp_path):
    assert "Found no transcripts" in run().stderr
    write(tmp_path / ".claude/projects/web/a.jsonl", [ClaudeLines("at home").user("Go")])
    assert run().returncode == 0
    assert project.session("at home")["state"] == "ended"


def test_skipped_lines_and_files_are_named_in_plain_text(project, run, tmp_path):
    path = write(tmp_path / "logs/a\x1b[2J.jsonl", [])
    path.write_text("{oops\n" + lines([ClaudeLines("damaged").user("Go")]))
    (tmp_path / "logs/package.json").write_text("{}")
    done = run(tmp_path / "logs")
    assert done.returncode == 0
    assert done.stderr == f"{tmp_path}/logs/a\\x1b[2J.jsonl:1: broken JSON\n"
    assert "Skipped 1 file of no known format" in done.stdout
    assert project.session("damaged")["title"] == "Go"


def test_a_named_file_of_no_known_format_fails_but_does_not_stop_the_others(project, run, tmp_path):
    (tmp_path / "notes.txt").write_text("Dear diary")
    done = run(tmp_path / "notes.txt", write(tmp_path / "a.jsonl", [ClaudeLines("beside").user("Go")]))
    assert done.returncode == 1
    assert "notes.txt: not a known format. todoboard reads: Claude Code" in done.stderr
    assert project.session("beside")


def test_an_absent_server_gets_one_line(run):
    done = run(reading.CODEX, TODOBOARD_URL=f"http://127.0.0.1:{free_port()}")
    assert done.returncode == 1
    assert done.stderr.startswith("Error: Cannot reach")
    assert done.stderr.count("\n") == 1


def test_the_limits_chosen_at_connect_hold_for_history(project, run, tmp_path):
    choices = {"version": 1, "folders": ["/home/dev/web"], "content": False}
    write(tmp_path / ".local/state/todoboard/settings.json", [choices])
    write(tmp_path / "logs/a.jsonl", [ClaudeLines("inside").user("Private words")])
    write(tmp_path / "logs/b.jsonl", [ClaudeLines("outside").user("Go", cwd="/home/dev/diary")])
    assert "Skipped 1 session outside the folders" in run(tmp_path / "logs").stdout
    assert project.session("outside") is None
    assert "Private" not in json.dumps(project.session("inside"))
    assert project.session("inside")["repository"] == "web"


def test_a_terminal_gets_a_progress_bar(project, tmp_path):
    screen, terminal = pty.openpty()
    try:
        environment = project.client_environment(tmp_path) | {"TERM": "xterm"}
        subprocess.run([TODOBOARD, "import", reading.GEMINI], env=environment, stdout=subprocess.PIPE, stderr=terminal)
        assert b"Importing" in os.read(screen, 65536)
    finally:
        os.close(screen)
        os.close(terminal)


def test_options_name_a_server_ahead_of_the_environment(project, run, tmp_path):
    settings = project.client_environment(tmp_path)
    options = "--url", settings["TODOBOARD_URL"], "--key", settings["TODOBOARD_KEY"]
    path = write(tmp_path / "a.jsonl", [ClaudeLines("by option").user("Go")])
    assert run(path, *options, TODOBOARD_URL="nowhere", TODOBOARD_KEY="wrong").returncode == 0
    assert project.session("by option")["title"] == "Go"
