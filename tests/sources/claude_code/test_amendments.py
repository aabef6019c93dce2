"""A large output's file, and a background run's notification."""

import os

import pytest

from tests.audit.story import audit
from tests.sources.reading import ClaudeLines, read, write
from todoboard.client.privacy import Privacy

SESSION = "67246f04-7b43-5a70-81a5-73e35e317701"
LONG = "ok  \texample.com/a\t0.1s\n" * 9000
FAILING = f"{LONG}FAIL\texample.com/secret\t0.1s\n"
STARTED = "Command running in background with ID: b1. Output is being written to: /tmp/claude/tasks/b1.output"


def session(folder, *steps):
    """Each step is a call's tool, input and output, or a text from the client. "tick" ticks "Run the tests"."""
    say = ClaudeLines(SESSION)
    records = []
    for number, step in enumerate(["start", *steps]):
        if step in ("start", "tick"):
            status = "completed" if step == "tick" else "in_progress"
            step = "TodoWrite", {"todos": [{"content": "Run the tests", "status": status}]}, "ok"
        if isinstance(step, str):
            records.append(say.user(step))
        else:
            records += [say.call(f"c{number}", *step[:2]), say.result(f"c{number}", step[2])]
    return read(write(folder / f"{SESSION}.jsonl", records))


def previewed(folder, path=f"{SESSION}/tool-results/out.txt"):
    preview = f"<persisted-output>\nOutput too large (1MB). Full output saved to: /home/x/{path}\n\n{LONG[:2000]}"
    return session(folder, ("Bash", {"command": "go test ./... | cat"}, preview), "tick")


def verdict(events):
    return audit(events).steps[0].verdict


@pytest.fixture
def side_file(tmp_path):
    (tmp_path / SESSION / "tool-results").mkdir(parents=True)
    return tmp_path / SESSION / "tool-results" / "out.txt"


@pytest.mark.parametrize(("text", "expected"), [(FAILING, "contradicted"), (LONG, "proved")], ids=["fails", "passes"])
def test_the_file_decides_and_a_preview_proves_nothing(tmp_path, side_file, text, expected):
    before = previewed(tmp_path)
    side_file.write_text(text)
    after = previewed(tmp_path)
    assert (verdict(before), verdict(after)) == ("cannot_tell", expected)
    [amendment] = [event for event in after if event not in before]
    assert len(amendment["output"]) < 60_000
    assert len(after) == len(before) + 1


def test_no_content_holds_for_the_file(tmp_path, side_file):
    side_file.write_text(FAILING)
    assert "secret" not in str(list(Privacy(content=False).filter(previewed(tmp_path))))


@pytest.mark.parametrize("way", ["other session", "dots", "linked file", "linked folder", "pipe"])
def test_no_other_file_is_read(tmp_path, side_file, way):
    other = tmp_path / "other" / "tool-results"
    other.mkdir(parents=True)
    (other / "out.txt").write_text(FAILING)
    path = {
        "other session": "other/tool-results/out.txt",
        "dots": f"{SESSION}/tool-results/../../other/tool-results/out.txt",
    }.get(way, f"{SESSION}/tool-results/out.txt")
    if way == "linked file":
        side_file.symlink_to(other / "out.txt")
    elif way == "linked folder":
        side_file.parent.rmdir()
        side_file.parent.symlink_to(other)
    elif way == "pipe":
        os.mkfifo(side_file)
    assert "secret" not in str(previewed(tmp_path, path))


def notification(ending, task="b1"):
    summary = f'<summary>Background command "Test (exit code 0)" {ending}</summary>'
    return f"<task-notification>\n<task-id>{task}</task-id>\n{summary}\n</task-notification>"


def in_background(command):
    return "Bash", {"command": command, "run_in_background": True}, STARTED


@pytest.mark.parametrize(
    ("command", "then", "expected"),
    [
        ("pytest", [notification("completed (exit code 0)"), "tick"], "proved"),
        ("pytest", [notification("failed with exit code 1"), "tick"], "contradicted"),
        ("pytest", [notification("was stopped"), "tick"], "cannot_tell"),
        ("pytest", [notification("completed (exit code 0)", task="b2"), "tick"], "cannot_tell"),
        ("pytest", ["tick", notification("completed (exit code 0)")], "cannot_tell"),
        ("pytest; echo $?", [notification("completed (exit code 0)"), "tick"], "cannot_tell"),
        (
            "pytest | tail",
            [("Read", {"file_path": "/t/tasks/b1.output"}, "  1→1 failed in 1s"), "tick"],
            "contradicted",
        ),
        ("go test ./...", [("Bash", {"command": "tail /t/tasks/b1.output"}, LONG[:48]), "tick"], "cannot_tell"),
    ],
)
def test_a_background_run_ends_with_its_notification(tmp_path, command, then, expected):
    assert verdict(session(tmp_path, in_background(command), *then)) == expected
