import json
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.sources import reading
from tests.sources.reading import ClaudeLines, just_now, lines, of_type, said, write
from todoboard.client.connection import Connection
from todoboard.client.folders import client_folder
from todoboard.client.importing.follower import Follower
from todoboard.sources.files.transcript import read_chunks

CONNECTION = Connection("http://127.0.0.1:1", "key")


def news(path, *, commit=True, connection=CONNECTION, **options):
    """Each call is a fresh follower, as after a restart."""
    events = []
    with Follower(connection, lambda problem: None, **{"end_quiet": False} | options) as follower:
        for chunk in follower.read(path):
            events += chunk.events
            if commit:
                follower.commit(chunk)
    return events


def texts(events):
    return [text for _, text in said(events)]


def append(path, content):
    with path.open("ab") as file:
        file.write(content)


@pytest.fixture
def make():
    return ClaudeLines(start=just_now())


@pytest.mark.parametrize("sample", [reading.CLAUDE, reading.CODEX, reading.CODEX_SCRIPTS, reading.GEMINI])
@settings(max_examples=8, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(random=st.randoms(use_true_random=True), encoding=st.sampled_from(["utf-8", "utf-16"]))
def test_a_file_followed_in_any_pieces_gives_the_same_events(tmp_path_factory, sample, random, encoding):
    content = sample.read_text().encode(encoding)
    cuts = sorted(random.sample(range(len(content) // 4, len(content)), 12))
    path = tmp_path_factory.mktemp("growing") / sample.name
    events = []
    for start, end in zip([0, *cuts], [*cuts, len(content)], strict=True):
        append(path, content[start:end])
        events += news(path)
    assert events == [event for chunk in read_chunks(path, None, print, end_quiet=False) for event in chunk.events]


def test_what_was_not_committed_comes_again_and_what_was_does_not(tmp_path, make):
    path = write(tmp_path / "a.jsonl", [make.user("one")])
    assert texts(news(path, commit=False)) == texts(news(path)) == ["one"]
    assert news(path) == []
    assert texts(news(path, again=True)) == ["one"]
    assert texts(news(path, connection=Connection(CONNECTION.url, "another project"))) == ["one"]


def test_a_long_file_resumes_after_the_last_committed_chunk(tmp_path, make):
    path = write(tmp_path / "a.jsonl", [make.user(str(number)) for number in range(2500)])
    with Follower(CONNECTION, print) as follower:
        follower.commit(first := next(follower.read(path)))
    assert 0 < len(first.events) < 2500
    assert texts(first.events + news(path)) == [str(number) for number in range(2500)]


@pytest.mark.parametrize("replacement", [["x"], ["six", "ten"], ["six", "ten", "longer"]])
def test_a_file_that_shrinks_or_is_replaced_is_read_afresh(tmp_path, make, replacement):
    path = write(tmp_path / "a.jsonl", [make.user("one"), make.user("two")])
    news(path)
    write(path, map(make.user, replacement))
    assert texts(news(path)) == replacement


def test_a_subagent_that_starts_later_is_picked_up(tmp_path, make):
    path = write(tmp_path / "s1.jsonl", [make.user("one")])
    news(path)
    write(tmp_path / "s1/subagents/agent-a.jsonl", [make.user("scout", isSidechain=True, agentId="a")])
    assert said(news(path), "a") == [("user", "scout")]


def test_a_session_ends_once_when_its_file_goes_quiet_and_again_after_more(tmp_path, make, monkeypatch):
    path = write(tmp_path / "a.jsonl", [make.user("one")])
    assert of_type(news(path, end_quiet=True), "state") == []
    monkeypatch.setattr("todoboard.sources.files.transcript.QUIET_SECONDS", -1)
    [first] = news(path, end_quiet=True)
    assert news(path, end_quiet=True) == []
    append(path, lines([make.user("two")]).encode())
    _, second = news(path, end_quiet=True)
    assert first["state"] == second["state"] == "ended"
    assert first["id"] != second["id"]


def test_a_rewritten_document_gives_only_what_it_gained(tmp_path):
    messages = [{"role": "user", "content": "one"}, {"role": "assistant", "content": "two"}]
    path = tmp_path / "chat.json"
    path.write_text(json.dumps(messages, indent=1))
    news(path)
    path.write_text(json.dumps([*messages, {"role": "user", "content": "three"}], indent=1))
    assert texts(news(path)) == ["three"]


def test_an_unchanged_database_gives_nothing(tmp_path):
    path = shutil.copy(reading.FIXTURES / "lovia/sessions.db", tmp_path)
    assert news(path)
    assert news(path) == []


def test_progress_is_private_and_damage_to_it_only_means_sending_again(tmp_path, make):
    path = write(tmp_path / "a.jsonl", [make.user("one")])
    news(path)
    [saved] = Path(client_folder()).glob("history-*")
    assert saved.stat().st_mode & 0o077 == 0
    saved.write_bytes(b"rubbish" * 100)
    assert texts(news(path)) == ["one"]
    assert news(path) == []
