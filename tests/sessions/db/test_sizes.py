import pytest
from django.db import connection
from django.db.models import Q
from django.test.utils import CaptureQueriesContext

from sessions.db import sizes
from sessions.db.sizes import any_of, in_batches
from sessions.models import AgentSession, Finding
from tests.support.events import call, labels, message

MORE_THAN_SQLITE_NESTS = 1050


def test_batches_keep_the_order_and_the_remainder():
    assert list(in_batches(iter(range(5)), 2)) == [[0, 1], [2, 3], [4]]
    assert list(in_batches([], 2)) == []


@pytest.mark.parametrize("field", ["pk", "project", "name", "uid", "started_at"])
def test_a_long_list_is_one_parameter_and_matches_as_a_short_one(team, outsiders, field):
    team.send(labels("007"))
    outsiders.send(labels("7"))
    rows = AgentSession.objects.filter(project=team.project)
    value = rows.values_list(field, flat=True).get()
    others = {
        "name": lambda n: f"other {n}",
        "uid": lambda n: type(value)(int=n),
        "started_at": lambda n: value.replace(year=1000 + n),
    }.get(field, lambda n: -n)
    found = AgentSession.objects.filter(**{f"{field}__in": [value, *map(others, range(1, 600))]})
    assert list(found) == list(rows)
    assert connection.vendor != "sqlite" or len(found.query.get_compiler("default").as_sql()[1]) == 1


def test_any_number_of_conditions_can_be_asked(team):
    team.send(labels("0"), labels("1049"), labels("other"))
    conditions = (Q(name=str(n)) for n in range(MORE_THAN_SQLITE_NESTS))
    assert [row.name for some in any_of(conditions) for row in AgentSession.objects.filter(some)] == ["0", "1049"]


def test_no_statement_grows_with_the_number_of_agents_that_fail_in_one_request(team, monkeypatch):
    monkeypatch.setattr(sizes, "_CONDITIONS_PER_QUERY", 5)
    names = [f"s{n}" for n in range(12)]
    team.send(*(message(name, "assistant", "All tests pass.", at="2026-01-02T00:00:00Z") for name in names))
    failed = {"exit_code": 1, "at": "2026-01-01T00:00:00Z"}
    with CaptureQueriesContext(connection) as queries:
        team.send(*(call(name, "Bash", {"command": "pytest"}, "1 failed", **failed) for name in names))
    assert max(query["sql"].count(" OR ") for query in queries) == 4
    assert list(Finding.objects.values_list("kind", flat=True)) == ["false_claim"] * len(names)
