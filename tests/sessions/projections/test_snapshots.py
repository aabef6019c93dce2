import json
from datetime import UTC, datetime, timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from sessions.projections.rebuild import rebuild
from tests.support.events import call, plan
from todoboard.events.calls import merge_call
from todoboard.events.types import parse_event
from todoboard.plans import deltas
from todoboard.plans.fold import apply_call
from todoboard.plans.plan import Plan

START = datetime(2026, 1, 1, tzinfo=UTC)


def in_turn(events):
    return [event | {"at": (START + timedelta(seconds=second)).isoformat()} for second, event in enumerate(events)]


def tasks(session, count):
    created = [
        call(session, "TaskCreate", {"subject": f"Port module {n}"}, f"Task #{n} created successfully")
        for n in range(count)
    ]
    ticked = [call(session, "TaskUpdate", {"taskId": str(n), "status": "completed"}, "ok") for n in range(count)]
    return in_turn(created + ticked)


def folded(events):
    plans = [Plan()]
    for event in events:
        plans.append(apply_call(plans[-1], merge_call([parse_event(event)])).plan)
    return plans[1:]


def stored_plans(session):
    return [snapshot.plan for snapshot in session.snapshots.order_by("revision")]


@pytest.fixture
def short_runs(monkeypatch):
    monkeypatch.setattr(deltas, "WHOLE_EVERY", 4)


def test_small_calls_on_a_long_plan_take_little_space(team):
    team.send(*tasks("short", 10), *tasks("long", 100))
    short, long = (
        len(json.dumps(list(team.session(name).snapshots.values_list("plan_data")))) for name in ("short", "long")
    )
    assert long < 20 * short


def test_every_revision_gives_its_list_whatever_the_order_of_arrival(team, short_runs):
    lists = [("A", "B", "C"), ("C", "A", "B"), ("C", "> A", "B"), ("x A", "B"), (), ("D", "C"), ("D", "x C", "E")]
    events = in_turn([*(plan("s", *steps) for steps in lists), *tasks("s", 3)])
    for position in (0, 1, 2, 3, 4, 5, 7, 8, 9, 11, 12, 10, 6):
        team.send(events[position])
    assert stored_plans(team.session("s")) == folded(events)
    rebuild(team.session("s"))
    assert stored_plans(team.session("s")) == folded(events)


def test_a_revision_is_read_in_one_query_and_so_is_a_page_of_them(team, short_runs):
    team.send(*(events := tasks("s", 6)))
    session, expected = team.session("s"), folded(events)
    snapshot = session.snapshots.get(revision=12)
    with CaptureQueriesContext(connection) as queries:
        assert snapshot.plan == expected[11]
        page = team.reader().get(f"/api/v1/sessions/{session.uid}/revisions?cursor=6&limit=4").json()
    assert sum("board_todosnapshot" in query["sql"] for query in queries) == 2
    assert [[todo["status"] for todo in item["todos"]] for item in page["items"]] == [
        [step.status for step in each.todos] for each in expected[6:10]
    ]
    assert page["next"] == "10"


def test_rows_that_each_hold_a_whole_plan_still_open_and_can_be_built_on(team):
    events = tasks("s", 3)
    team.send(*events[:4])
    for snapshot, whole in zip(team.session("s").snapshots.order_by("revision"), folded(events), strict=False):
        snapshot.plan_data = whole.model_dump(mode="json", exclude_defaults=True)
        snapshot.save()
    team.send(*events[4:])
    assert stored_plans(team.session("s")) == folded(events)


def test_a_large_sql_table_is_stored_now_and_then_and_a_late_call_still_finds_it(team, short_runs):
    def insert(n):
        query = f"INSERT INTO todos (id, title, description) VALUES ('t{n}', 'Port module {n}', '{'x' * 5000}')"
        return call("s", "sql", {"description": "Plan", "query": query}, "1 row(s) inserted.")

    events = in_turn([insert(n) for n in range(8)])
    team.send(*events[:6], events[7])
    team.send(events[6])
    session = team.session("s")
    assert session.plan == folded(events)[-1]
    assert [plan.revision for plan in stored_plans(session) if plan.sql_tables] == [1, 5]
