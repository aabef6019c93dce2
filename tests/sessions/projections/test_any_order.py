from datetime import UTC, datetime, timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sessions.models import TodoSnapshot, ToolCall
from sessions.projections.rebuild import rebuild
from tests.support.events import call, labels, message, plan, state, todos

START = datetime(2026, 1, 1, tzinfo=UTC)
STEPS = ["Read the parser", "Fix the parser", "Fix the parser bug", "Run the tests", "Update the changelog"]


def at(second):
    return (START + timedelta(seconds=second)).isoformat()


def projected(team, name):
    """All that a reader can learn of a session, less what only names it."""

    def unnamed(document):
        kept = {field: value for field, value in document.items() if field not in ("id", "url", "session", "head")}
        return {**kept, "subagents": [unnamed(subagent) for subagent in document["subagents"]]}

    mine = {"session__project": team.project, "session__name": name}
    calls = ToolCall.objects.filter(**mine).order_by("session__agent", "call_id")
    snapshots = TodoSnapshot.objects.filter(**mine).order_by("session__agent", "revision")
    return (
        unnamed(team.document(name)),
        list(calls.values_list("call_id", "tool", "started_at", "finished_at", "outcome", "plan_note")),
        list(snapshots.values_list("revision", "call__call_id", "plan_data", "change_data")),
    )


todo_lists = st.lists(st.tuples(st.sampled_from(["", "> ", "x ", "- "]), st.sampled_from(STEPS)), max_size=4)
actions = st.one_of(
    todo_lists.map(lambda steps: ("todo_write", {"todos": todos(*map("".join, steps))}, "")),
    st.sampled_from(
        [
            ("todo_write", {"todos": "[{"}, ""),
            ("TaskCreate", {"subject": "Profile it"}, "Task #1 created successfully: Profile it"),
            ("TaskUpdate", {"taskId": "1", "status": "completed"}, "Updated task #1 status"),
            ("Bash", {"command": "pytest"}, "1 failed, 2 passed in 0.1s"),
            ("Bash", {"command": "pytest"}, "3 passed in 0.1s"),
            ("Edit", {"file_path": "parser.py"}, "ok"),
        ]
    ),
)


@st.composite
def sessions(draw):
    """What a hook and a transcript might each report of one session, in the order that it happened."""
    events = [labels("", id="labels", at=at(0), cwd="/srv/web"), message("", "user", "Go", id="go", at=at(1))]
    for number, (tool, arguments, output) in enumerate(draw(st.lists(actions, min_size=1, max_size=8)), 1):
        agent = draw(st.sampled_from([None, None, "scout"]))
        failed, duration = draw(st.integers(0, 7)) == 0, draw(st.sampled_from([2, 25]))
        feeds = draw(st.sampled_from([["hook"], ["transcript"], ["transcript", "hook"], ["standby"]]))
        for lag, feed in enumerate(feeds):
            common = {"call_id": f"c{number}", "agent": agent, "feed": feed}
            common["yields_to"] = "transcript" if feed == "standby" else None
            shared = tool.startswith("Task")
            start = {"type": "tool_call", "tool": tool, "input": arguments, "parent_list": shared}
            result = {"type": "tool_result", "output": output, "is_error": failed}
            events.append({**common, **start, "id": f"s{number}", "at": at(10 * number + lag)})
            events.append({**common, **result, "id": f"r{number}", "at": at(10 * number + lag + duration)})
    return [*events, state("", draw(st.sampled_from(["ended", "waiting"])), id="end", at=at(200))]


# The fixture outlives each example, which only ever adds sessions under new names.
@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])
@given(sessions(), st.data())
def test_shuffled_repeated_and_split_delivery_ends_like_a_rebuild(team, events, data):
    tidy, messy = (f"{kind}-{team.project.sessions.count()}" for kind in ("tidy", "messy"))
    team.send(*({**event, "session": tidy} for event in events))
    waiting = data.draw(st.permutations(events + data.draw(st.lists(st.sampled_from(events), max_size=5))))
    while waiting:
        size = data.draw(st.integers(1, 6))
        team.send(*({**event, "session": messy} for event in waiting[:size]))
        waiting = waiting[size:]
    delivered = projected(team, messy)
    assert delivered == projected(team, tidy)
    rebuild(team.session(messy))
    assert delivered == projected(team, messy)


def test_a_late_todo_call_replays_a_subagents_call_on_its_parents_list(team):
    team.send(plan("s", "x A", "B", agent="scout", parent_list=True, at=at(20)))
    team.send(plan("s", "A", at=at(10)))
    assert [(step.content, step.planned_in) for step in team.session("s").plan.todos] == [("A", 1), ("B", 2)]


def test_a_todo_call_applies_only_once_its_result_is_known(team):
    team.send(plan("s", "A", call_id="first", output=None), plan("s", "B", call_id="second", output=None))
    assert team.session("s").plan.revision == 0
    team.send(
        {"session": "s", "type": "tool_result", "call_id": "first", "output": "ok"},
        {"session": "s", "type": "tool_result", "call_id": "second", "output": "no", "is_error": True},
    )
    assert [step.content for step in team.session("s").plan.todos] == ["A"]
    assert team.session("s").calls.get(call_id="second").outcome == "refused"


def test_a_late_call_takes_its_place_in_history_and_steps_keep_their_ids(team):
    team.send(plan("s", "Read", "Write", at=at(1)), plan("s", "x Read", "x Write", at=at(3)))
    before = team.document("s")["todos"]
    team.send(plan("s", "x Read", "> Write", at=at(2)))
    assert team.document("s")["todos"] == before
    assert [snapshot.at for snapshot in team.session("s").snapshots.order_by("revision")] == [
        START + timedelta(seconds=second) for second in (1, 2, 3)
    ]


def test_stand_in_calls_give_way_when_their_authority_reports(team):
    team.send(plan("s", "Guessed", feed="hook", yields_to="transcript"))
    assert team.document("s")["tool_calls"] == 1
    team.send(plan("s", "Known", feed="transcript"))
    document = team.document("s")
    assert (document["tool_calls"], [step["content"] for step in document["steps"]]) == (1, ["Known"])
    assert team.session("s").log.count() == 2


def test_a_result_whose_call_was_never_seen_is_not_counted_until_it_is(team):
    team.send({"session": "s", "type": "tool_result", "call_id": "c", "output": "ok"})
    assert team.document("s")["tool_calls"] == 0
    team.send(call("s", "Bash", "ls", call_id="c"))
    assert team.document("s")["tool_calls"] == 1


@pytest.mark.parametrize("event_of", [lambda name: plan(name, "> A", "B", "C"), lambda name: call(name, "Bash", "ls")])
def test_a_commit_makes_no_more_queries_for_many_sessions_than_for_one(team, event_of):
    """A tick or a failure costs more: the audit then reads that session's latest calls."""

    def queries(names):
        team.send(*(event for name in names for event in (plan(name, "> A", "B"), call(name, "Read", {}))))
        with CaptureQueriesContext(connection) as captured:
            team.send(*map(event_of, names))
        return len(captured)

    team.send(labels("first-use-of-the-key"))
    assert queries([f"many-{number}" for number in range(10)]) == queries(["one"])
