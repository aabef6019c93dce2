"""The stored outcome and working time against those that `todoboard check` computes in memory."""

import random
from datetime import UTC, datetime, timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from sessions.actions import erasure
from sessions.projections import outcome as projection
from sessions.projections.rebuild import rebuild
from sessions.queries.outcome import outcome_of_commit, pauses_of
from tests.audit.story import audited
from tests.support.events import call
from todoboard.audit.changes.commits import Commit
from todoboard.audit.outcome import fold

START = datetime(2026, 1, 1, tzinfo=UTC)
EDIT = ("Edit", {"file_path": "app.py"}, "ok", None)
PASSING = ("Bash", {"command": "pytest -q"}, "3 passed in 0.1s", 0)
CALLS = [
    EDIT,
    EDIT,
    PASSING,
    ("Edit", {"file_path": "README.md"}, "ok", None),
    ("Read", {"file_path": "app.py"}, "text", None),
    ("Task", {"prompt": "Help"}, "Helped.", None),
    ("AskUserQuestion", {"question": "Which?"}, "That.", None),
    ("Bash", {"command": "pytest -q"}, "1 failed, 2 passed in 0.1s", 1),
    ("Bash", {"command": "ruff check"}, "All checks passed!", 0),
    ("Bash", {"command": "./frobnicate"}, "done", 0),
    ("Bash", {"command": "git push"}, "To host:web\n   1a2b3c4..5d6e7f8  main -> main", 0),
    ("Bash", {"command": "git stash"}, "Saved", 0),
    ("Bash", {"command": "git stash pop"}, "Dropped", 0),
    ("exec_command", {"cmd": "mypy ."}, "Process running with session ID 7", None),
    ("write_stdin", {"session_id": 7}, "Process exited with code 0\nOutput:\n", None),
]
OTHERS = [
    {"type": "message", "role": "user", "text": "Go on"},
    {"type": "message", "role": "assistant", "text": "Going"},
    {"type": "state", "state": "waiting"},
    {"type": "state", "state": "idle"},
]


@pytest.fixture
def short_stretches(monkeypatch):
    """So that a few dozen calls make many checkpoints."""
    for name, calls in {"SHORTEST_STRETCH": 2, "_REACH": 3, "LONGEST_STRETCH": 6}.items():
        monkeypatch.setattr(fold, name, calls)


def random_session(chance):
    events, second = [], 0
    for number in range(24):
        second += chance.choice([5, 5, 40, 900])
        tool, arguments, output, code = chance.choice(CALLS)
        agent, took = chance.choice([None, None, None, "helper"]), chance.choice([0, 2, 20])
        for lag, feed in enumerate(chance.choice([["hook"], ["transcript"], ["transcript", "hook"]])):
            common = {"call_id": f"c{number}", "agent": agent, "feed": feed}
            events.append((second + lag, {**common, "type": "tool_call", "tool": tool, "input": arguments}))
            events.append((second + lag + took, {**common, "type": "tool_result", "output": output, "exit_code": code}))
        if chance.random() < 0.4:
            events.append((second + chance.choice([0, 2, 3]), chance.choice(OTHERS)))
    return [
        {**event, "session": "s", "id": str(number), "at": (START + timedelta(seconds=second)).isoformat()}
        for number, (second, event) in enumerate(events)
    ]


def assert_agrees_with_memory(team):
    root = team.session("s")
    events = [record.as_event("s").model_dump(mode="json") for record in root.log.by_agents().order_by("seq")]
    expected = audited(events)
    for agent, pure in zip((root, *root.subagents.all()), (expected, *expected.subagents), strict=True):
        assert (agent.outcome, agent.outcome_state) == (pure.outcome, pure.outcome.state)
        assert (agent.duration, pauses_of(agent, START, agent.updated_at)) == (pure.working_time, pure.pauses)
    for record in expected.report.records[::5]:
        then = fold.outcome_at(
            expected.report.records, expected.outcome.coverage, record.at, expected.outcome.weakenings
        )
        assert outcome_of_commit(root, Commit(sha="1234567", at=record.at)) == then
    assert team.document("s")["outcome"] == expected.outcome_document.model_dump(mode="json")


@pytest.mark.parametrize("seed", range(6))
def test_any_order_repetition_batching_erasure_and_a_rebuild_agree_with_memory(team, short_stretches, seed):
    chance = random.Random(seed)
    events = random_session(chance)
    # From nearly in order, as two feeds are, to wholly shuffled.
    disorder = (2, 10, 1000)[seed % 3]
    places = {event["id"]: place + chance.random() * disorder for place, event in enumerate(events)}
    waiting = sorted(events, key=lambda event: places[event["id"]])
    while waiting:
        size = chance.randint(1, 6)
        team.send(*waiting[:size], *chance.sample(events, seed % 2))
        waiting = waiting[size:]
    assert team.session("s").outcome_checkpoints.count() > 1
    assert_agrees_with_memory(team)
    rebuild(team.session("s"))
    assert_agrees_with_memory(team)
    erased = team.session("s").log.filter(call_id=f"c{chance.randrange(24)}")
    erasure.erase_events(team.session("s"), [record.seq for record in erased], team.owner)
    assert team.session("s").outcome.has_unseen_calls
    assert_agrees_with_memory(team)


@pytest.mark.parametrize("agent", [None, "helper"])
@pytest.mark.parametrize("wait_comes_first", [False, True])
def test_an_edit_counts_only_once_it_no_longer_waits_for_permission(team, short_stretches, agent, wait_comes_first):
    def at(second, **fields):
        return {"session": "s", "at": (START + timedelta(seconds=second)).isoformat(), **fields}

    asked = {"call_id": "write", "agent": agent}
    asking = [
        at(1, type="tool_call", tool="Write", input={"file_path": "app.py"}, **asked),
        at(2, type="state", state="waiting", kind="permission", **asked),
    ]
    others = [call("s", "Bash", {"command": "pytest"}, "1 passed", exit_code=0) | at(3 + each) for each in range(5)]
    for event in [*(reversed(asking) if wait_comes_first else asking), *others]:
        team.send(event)
    assert team.session("s").outcome_state == "no_changes"

    team.send(at(9, type="state", state="working", **asked))
    assert team.session("s").outcome.edits == 1
    assert_agrees_with_memory(team)


@pytest.mark.parametrize("is_late", [False, True])
def test_a_call_takes_no_more_queries_and_reads_no_more_calls_in_a_long_session(team, monkeypatch, is_late):
    read, stored_calls = [], projection.stored_calls
    monkeypatch.setattr(projection, "stored_calls", lambda keys: read.append(len(keys)) or stored_calls(keys))

    def made(name, second, tool, arguments, output, code):
        return call(name, tool, arguments, output, exit_code=code, at=(START + timedelta(seconds=second)).isoformat())

    def cost(name, calls):
        team.send(*(made(name, second, *(EDIT, PASSING)[second % 2]) for second in range(calls)))
        with CaptureQueriesContext(connection) as captured:
            team.send(made(name, calls - 2.5 if is_late else calls, *EDIT))
        return len(captured), read[-1]

    cost("first-use-of-the-key", 1)
    assert cost("long", 50 * fold.SHORTEST_STRETCH) == cost("short", 2 * fold.SHORTEST_STRETCH)
    assert read[-1] <= fold.SHORTEST_STRETCH + 1


def test_a_scratch_file_outside_the_working_folder_is_no_change(team):
    folder = {"session": "s", "type": "session", "cwd": "/work/shop", "at": START.isoformat()}
    team.send(folder, call("s", "Write", {"file_path": "/tmp/x/y.py"}, "ok", agent="helper", at=START.isoformat()))
    assert team.session("s").outcome_state == "no_changes"
    rebuild(team.session("s"))
    assert_agrees_with_memory(team)
