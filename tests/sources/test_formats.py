import gzip
import json
import os
import sqlite3

import pytest

from tests.sources import reading
from tests.sources.reading import FIXTURES, calls, final_statuses, labels, of_type, read
from tests.support.needs import shared
from todoboard.sources.files.discovery import find_files
from todoboard.sources.files.problems import UnknownFormatError, UnreadableFileError

DONE, ACTIVE = "completed", "in_progress"
SAMPLES = [
    (reading.CLAUDE, "claude-code", 24, [DONE, DONE, DONE, ACTIVE]),
    (reading.CODEX, "codex", 10, [DONE, DONE, DONE, ACTIVE]),
    (reading.CODEX_SCRIPTS, "codex", 10, [DONE, DONE, DONE, "pending"]),
    (reading.GEMINI, "gemini-cli", 12, [DONE, DONE, DONE, DONE, ACTIVE]),
    (reading.OPENCODE, "opencode", 12, [DONE, DONE, DONE, DONE, ACTIVE]),
    (FIXTURES / "lovia/sessions.db", "lovia", 14, [DONE, DONE, DONE, ACTIVE]),
    (FIXTURES / "lovia/entries.json", "lovia", 14, [DONE, DONE, DONE, ACTIVE]),
    (FIXTURES / "ai-sdk/messages.json", "messages", 13, [DONE, ACTIVE, DONE, "pending"]),
]


@pytest.mark.parametrize(("path", "source", "call_count", "statuses"), SAMPLES)
def test_each_agents_real_output_gives_its_calls_and_final_plan(path, source, call_count, statuses):
    events = read(path)
    assert labels(events)["source"] == source
    assert len(calls(events)) == call_count
    assert all(call.finished for call in calls(events))
    assert final_statuses(events) == statuses


@pytest.mark.parametrize("path", [sample[0] for sample in SAMPLES])
def test_ids_are_unique_and_stable_and_times_keep_the_files_order(path):
    events = read(path)
    assert read(path) == events
    assert len({(event.get("agent"), event["id"]) for event in events}) == len(events)
    times = [event["at"] for event in events if "at" in event and "agent" not in event]
    assert times == sorted(set(times))


def test_published_sessions_of_older_versions_have_their_expected_calls():
    folder = shared("samples/public")
    for name, expected in json.loads((folder / "expected.json").read_text()).items():
        events = read(folder / name)
        assert {event["session"] for event in events} == {expected["session_id"]}
        assert len({event["call_id"] for event in events if "call_id" in event}) == expected["tool_calls"], name
        assert of_type(events, "state")[-1]["state"] == "ended"


@pytest.mark.parametrize("content", [b"Dear diary\n", b'{"name": "app"}', b"[1, 2]", bytes(range(256))])
def test_an_unknown_format_is_answered_with_the_known_ones(tmp_path, content):
    (tmp_path / "other").write_bytes(content)
    with pytest.raises(UnknownFormatError, match=r"Claude Code.*Codex.*opencode.*Gemini.*lovia.*AI SDK"):
        read(tmp_path / "other")


def test_another_programs_database_is_an_unknown_format(tmp_path):
    database = sqlite3.connect(tmp_path / "other.db")
    database.execute("CREATE TABLE credential (token)")
    database.close()
    with pytest.raises(UnknownFormatError):
        read(tmp_path / "other.db")


def test_a_missing_or_empty_file_says_so(tmp_path):
    with pytest.raises(UnreadableFileError, match="No such file"):
        read(tmp_path / "chat.jsonl")
    (tmp_path / "chat.jsonl").touch()
    with pytest.raises(UnreadableFileError, match="empty"):
        read(tmp_path / "chat.jsonl")


def test_a_folder_gives_its_transcripts_without_the_subagent_files_that_they_include():
    assert find_files([FIXTURES / "claude-code", reading.CLAUDE]) == [reading.CLAUDE_FORK, reading.CLAUDE]


def test_with_no_paths_only_the_agents_transcripts_are_found(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "moved"))
    for name in ("CLAUDE_CONFIG_DIR", "GEMINI_CLI_HOME"):
        monkeypatch.delenv(name, raising=False)
    wanted = [".claude/projects/web/a.jsonl", "moved/sessions/2026/rollout-a.jsonl", ".gemini/tmp/web/chats/a.json"]
    for name in [*wanted, ".claude/projects/web/index.json", ".gemini/tmp/web/logs.json", "moved/auth.json"]:
        reading.write(tmp_path / name, [])
    assert find_files([]) == [tmp_path / name for name in wanted]


@pytest.mark.parametrize(
    ("record", "advice"),
    [
        ({"type": "system", "subtype": "init", "session_id": "s"}, "~/.claude/projects"),
        ({"type": "thread.started", "thread_id": "s"}, "~/.codex/sessions"),
        ({"type": "init", "session_id": "s", "model": "m"}, "~/.gemini/tmp"),
        ({"type": "step_start", "sessionID": "s", "part": {}}, "opencode export SESSION_ID"),
    ],
)
def test_what_an_agent_prints_as_it_runs_is_answered_with_the_file_to_use(tmp_path, record, advice):
    with pytest.raises(UnknownFormatError, match=advice):
        read(reading.write(tmp_path / "run.jsonl", [record, {"type": "other"}]))


def test_opencodes_database_is_answered_with_the_export(tmp_path):
    database = sqlite3.connect(tmp_path / "opencode.db")
    database.execute("CREATE TABLE credential (token)")
    database.close()
    with pytest.raises(UnknownFormatError, match=r"credentials.*opencode export SESSION_ID"):
        read(tmp_path / "opencode.db")


def test_a_compressed_file_or_a_pipe_is_answered_with_the_cure(tmp_path):
    (tmp_path / "export.json.gz").write_bytes(gzip.compress(reading.OPENCODE.read_bytes()))
    with pytest.raises(UnknownFormatError, match="Unpack it"):
        read(tmp_path / "export.json.gz")
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(UnreadableFileError, match="Save it to a file"):
        read(tmp_path / "pipe")
