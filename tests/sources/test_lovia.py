import json
import shutil
import sqlite3
import time
from contextlib import closing

from tests.sources.reading import FIXTURES, calls, of_type, read, tokens, write


def test_stored_messages_yield_to_the_plugin_and_commands_keep_their_code():
    events = read(FIXTURES / "lovia/sessions.db")
    assert {event["session"] for event in events} == {"slug-fix"}
    assert {message["yields_to"] for message in of_type(events, "message")} == {"plugin"}
    assert next(call for call in calls(events) if call.tool == "shell").exit_code == 1


def test_a_database_in_use_ends_only_its_old_sessions(tmp_path):
    path = shutil.copy(FIXTURES / "lovia/sessions.db", tmp_path)
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.execute("PRAGMA journal_mode = WAL")
        database.execute("UPDATE session_runs SET created_at = 1735689600")
        database.execute("UPDATE session_runs SET session_id = 'new', created_at = ? WHERE id = 2", [time.time()])
        states = {event["session"]: event["state"] for event in of_type(read(path), "state")}
    assert states == {"slug-fix": "ended", "new": "idle"}


def test_repeated_call_ids_are_numbered_and_paired(tmp_path):
    def call(arguments):
        return {"type": "tool_call", "call_id": "c", "name": "shell", "arguments": arguments}

    def result(output):
        return {"type": "tool_result", "call_id": "c", "output": output}

    entries = [call("1"), call("2"), result("one"), result("two"), call('{"_raw": "{oops"}'), result("three")]
    found = calls(read(write(tmp_path / "entries.json", [entries])))
    assert [(call.call_id, call.input, call.output) for call in found] == [
        ("entries:c:1", 1, "one"),
        ("entries:c:2", 2, "two"),
        ("entries:c:3", "{oops", "three"),
    ]


def test_the_web_uis_database_has_the_tokens_of_finished_runs(tmp_path):
    path = shutil.copy(FIXTURES / "lovia/sessions.db", tmp_path)
    usage = json.dumps({"input_tokens": 100, "output_tokens": 7, "cache_read_tokens": 60, "cache_write_tokens": 10})
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.execute("UPDATE session_runs SET created_at = 1735689600 + id * 60")
        database.execute("CREATE TABLE chat_runs (id, session_id, status, finished_at, usage_json)")
        database.executemany(
            "INSERT INTO chat_runs VALUES (?, ?, ?, ?, ?)",
            [
                ("a", "slug-fix", "completed", 1735689661, usage),
                ("b", "slug-fix", "failed", 1735689700, usage),
                ("c", "slug-fix", "interrupted", 1735689800, usage),
                ("d", "slug-fix", "cancelled", 1735689900, None),
                ("e", "never-stored", "failed", 1735689900, usage),
            ],
        )
    events = read(path)
    assert [tokens(events, kind) for kind in ("input", "cache_read", "cache_write", "output")] == [60, 120, 20, 14]
    assert [(event["at"], event["yields_to"]) for event in events if "usage" in event] == [
        ("2025-01-01T00:01:01+00:00", "plugin"),
        ("2025-01-01T00:01:40+00:00", "plugin"),
    ]
