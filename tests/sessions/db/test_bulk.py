from datetime import datetime, timedelta, timezone

from django.forms import model_to_dict

from sessions.db.bulk import candidates, insert_rows, save_rows
from sessions.models import AgentSession


def test_inserted_rows_get_their_keys_and_read_back_as_the_orm_would_store_them(team):
    at = datetime(2026, 3, 1, 9, 30, 0, 250, tzinfo=timezone(timedelta(hours=9)))
    fields = {"project": team.project, "title": "100% 'é' %s", "started_at": at, "plan_data": {"steps": [None, 1.5]}}
    rows = [AgentSession(name=str(number), **fields) for number in range(900)]  # More than one statement holds.
    insert_rows(AgentSession, rows)
    stored = AgentSession.objects.filter(started_at=at).order_by("pk")
    assert [(row.uid, model_to_dict(row)) for row in stored] == [(row.uid, model_to_dict(row)) for row in rows]


def test_saving_changes_only_the_named_fields_of_rows_that_exist(team):
    old = AgentSession.objects.create(project=team.project, name="old", title="Before", branch="main")
    rows = [AgentSession(project=team.project, name=name, title="After", branch="fix") for name in ("old", "new")]
    save_rows(AgentSession, rows, unique=["project", "name", "agent"], fields=["title"])
    assert list(AgentSession.objects.order_by("pk").values_list("pk", "title", "branch")) == [
        (old.pk, "After", "main"),
        (rows[1].pk, "After", "fix"),
    ]


def test_candidates_hold_every_wanted_pair_however_many_groups_there_are():
    wanted = {group: {f"value {group % 7}"} for group in range(100)}
    found = candidates(lambda groups, values: [(group, value) for group in groups for value in values], wanted)
    assert set(found) >= {(group, value) for group, values in wanted.items() for value in values}
