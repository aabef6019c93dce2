"""Codex's forks, renames and compressed rollouts, and its own internal threads."""

import json

import pytest

from tests.sources.reading import calls, labels, lines, read, said, tokens, write
from todoboard.sources.base.notes import REWOUND
from todoboard.sources.files.containers import zstd
from todoboard.sources.files.discovery import find_files, unread_history
from todoboard.sources.files.problems import UnreadableFileError
from todoboard.sources.files.transcript import read_chunks


def uuid7(milliseconds):
    return f"00000000-{milliseconds:04x}-7000-8000-000000000000"


PARENT, FORK = uuid7(100), uuid7(500)


def record(kind, second=0, **payload):
    return {"timestamp": f"2025-01-01T00:00:{second:02}Z", "type": kind, "payload": payload}


def prompt(text, second=0):
    return record("response_item", second, type="message", role="user", content=[{"type": "input_text", "text": text}])


def turn(name, second, turn_id=None, total=1):
    usage = {"last_token_usage": {"input_tokens": 100}, "total_token_usage": {"input_tokens": total}}
    return [
        *([record("event_msg", second, type="task_started", turn_id=turn_id)] if turn_id else []),
        prompt(name, second),
        record("response_item", second, type="function_call", name=name, call_id=name, arguments="{}"),
        record("response_item", second, type="function_call_output", call_id=name, output="ok"),
        record("event_msg", second, type="token_count", info=usage),
        record("event_msg", second, type="task_complete", turn_id=turn_id),
    ]


@pytest.mark.parametrize("told_by", ["turn ids", "a pause", "no copy"])
def test_a_fork_counts_only_its_own_calls_and_tokens(tmp_path, told_by):
    has_ids = told_by != "a pause"
    copied = [record("session_meta", id=PARENT), *turn("old", 0, has_ids and uuid7(200))] * (told_by != "no copy")
    own = turn("new", 0 if has_ids else 9, has_ids and uuid7(600), total=2)
    events = read(write(tmp_path / "r.jsonl", [record("session_meta", id=FORK, forked_from_id=PARENT), *copied, *own]))
    assert ([call.tool for call in calls(events)], tokens(events, "input")) == (["new"], 100)
    assert [text for _, text in said(events)] == ["old", "new"][told_by == "no copy" :]


def test_a_subagent_begins_at_the_ordinal_that_it_states(tmp_path):
    copied = [record("session_meta", id=PARENT), *turn("old", 0)]
    header = record("session_meta", id=FORK, parent_thread_id=PARENT, subagent_history_start_ordinal=len(copied) + 1)
    records = [each | {"ordinal": place} for place, each in enumerate([header, *copied, *turn("new", 0, total=2)])]
    events = read(write(tmp_path / "r.jsonl", records))
    assert ([call.tool for call in calls(events, FORK)], said(events, FORK)) == (["new"], [("user", "new")])


def test_an_approval_review_is_no_session(tmp_path):
    header = record("session_meta", id=FORK, source={"subagent": {"other": "guardian"}})
    assert read(write(tmp_path / "r.jsonl", [header, *turn("assess", 0)])) == []


def test_a_rollback_is_marked(tmp_path):
    records = [prompt("A"), record("event_msg", 1, type="thread_rolled_back", num_turns=1), prompt("B", 2)]
    assert [text for _, text in said(read(write(tmp_path / "r.jsonl", records)))] == ["A", REWOUND, "B"]


def test_a_tag_that_looks_like_context_is_a_prompt_once_codex_says_so(tmp_path):
    text = "<project_context>Fix it</project_context>"
    records = [
        prompt("<turn_aborted>Stopped</turn_aborted>"),
        prompt(text, 1),
        record("event_msg", 1, type="user_message", message=text),
    ]
    assert said(read(write(tmp_path / "r.jsonl", records))) == [("user", text)]


def test_a_rename_arrives_though_the_rollout_has_not_changed(tmp_path):
    path = write(tmp_path / "sessions/2025/r.jsonl", [record("session_meta", id=PARENT), prompt("Look")])
    *_, first = read_chunks(path, None, print)
    write(tmp_path / "session_index.jsonl", [{"id": PARENT, "thread_name": name} for name in ("Draft", "Refunds")])
    *_, second = read_chunks(path, first.position, print)
    assert labels(second.events)["title"] == "Refunds"
    assert list(read_chunks(path, second.position, print)) == []


def test_a_compressed_rollout_reads_like_the_plain_one_and_what_is_not_read_is_counted(tmp_path, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path))
    records = [record("session_meta", id=PARENT), *turn("ls", 0)]
    plain = write(tmp_path / "sessions/r.jsonl", records)
    (packed := tmp_path / "sessions/r.jsonl.zst").write_bytes(zstd.compress(lines(records).encode()))
    (other := tmp_path / "sessions/rollout-old.json").write_text(json.dumps({}))
    assert (read(packed), find_files(), unread_history()) == (read(plain), [plain, packed], [other])
    packed.write_bytes(packed.read_bytes()[:-9])
    with pytest.raises(UnreadableFileError, match="cut short"):
        read(packed)
