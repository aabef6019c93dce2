import csv
import io

import pytest

from sessions.actions.accounts import set_role
from sessions.views import call_list
from tests.support.events import ago, call, labels, plan, state


def chunks_of(answer):
    return list(answer.streaming_content)


def downloaded(client, **filters):
    text = b"".join(chunks_of(client.get("/audit.csv", filters))).decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text, newline="")))


def test_the_finding_filter_shows_the_calls_that_findings_cite(team, client):
    team.send(
        plan("failed", "> Run the tests"),
        call("failed", "Read", {"file_path": "a.py"}, "text", call_id="é"),
        call("failed", "Bash", {"command": "pytest"}, "3 failed", exit_code=1, call_id='é"1', agent="helper"),
        plan("failed", "x Run the tests"),
        call("innocent", "Bash", {"command": "pytest"}, "3 failed", exit_code=1, call_id='é"1'),
        plan("open", "Migrate"),
        plan("open", "> Migrate", call_id="last list"),
        state("open", "ended"),
    )

    def shown(kind):
        rows = client.get("/audit", {"finding": kind}).context["page"].items
        return [(row.session.name, row.call_id) for row in rows]

    assert shown("failed_check") == [("failed", 'é"1')]
    assert shown("left_open") == [("open", "last list")]
    assert sorted(shown("any")) == shown("failed_check")  # A quiet kind is found only by its name.
    assert shown("stuck") == []
    assert "Ticked after a failing run" in client.get("/audit", {"finding": "any"}).text
    assert [row["call_id"] for row in downloaded(client, finding="failed_check")] == ['é"1']


def test_the_finding_filter_pages_in_order_through_sessions_that_overlap(team, outsiders, client, monkeypatch):
    monkeypatch.setattr(call_list, "_CALLS_A_CHUNK", 2)
    set_role(outsiders.project, team.viewer, "viewer")
    for age in range(1, 10):
        name = f"s{age}"
        # The older its evidence, the more recently it was active.
        (team if age % 3 else outsiders).send(
            plan(name, "Migrate", at=ago(hours=age)), state(name, "ended", at=ago(minutes=30 - age))
        )
    assert [row["session"] for row in downloaded(client, finding="left_open")] == [f"s{age}" for age in range(1, 10)]


def test_the_session_filter_takes_a_name_or_an_id_of_ones_own_projects(team, outsiders, client):
    team.send(call("s1", "Read", "a"), call("s1", "Grep", "b", agent="helper"), call("s2", "Bash", "c"))
    outsiders.send(call("s1", "Peek", "d"), plan("s1", "Migrate"), state("s1", "ended"))
    for name in ("s1", team.session("s1").uid):
        assert {row["tool"] for row in downloaded(client, session=name)} == {"Read", "Grep"}
    assert downloaded(client, session=outsiders.session("s1").uid) == downloaded(client, finding="left_open") == []


def test_the_csv_streams_every_page_of_the_current_filter_and_no_other_project(team, outsiders, client, monkeypatch):
    monkeypatch.setattr(call_list, "_CALLS_A_CHUNK", 2)
    team.send(*(call("s1", "Bash", {"command": f"echo 登录 {age}"}, at=ago(minutes=age)) for age in range(5)))
    team.send(call("s1", "Read", {"file_path": "a.py"}))
    outsiders.send(call("theirs", "Bash", {"command": "echo theirs"}))
    answer = client.get("/audit.csv", {"tool": "Bash"})
    assert answer.streaming
    assert answer["Content-Disposition"].startswith("attachment")
    assert len(chunks_of(answer)) == 4
    assert [row["summary"] for row in downloaded(client, tool="Bash")] == [f"echo 登录 {age}" for age in range(5)]


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        ("=1+1", "'=1+1"),
        ("+1", "'+1"),
        ("-rf", "'-rf"),
        ("@SUM(A1)", "'@SUM(A1)"),
        ("＝1", "'＝1"),
        (" =1", "' =1"),
        ("\t=1", "'\t'=1"),
        ("a;=1", "a;'=1"),
        ("a\n=1", "a\n'=1"),
        ('say "a, b" -n', 'say "a, b" -n'),
    ],
)
def test_no_cell_can_start_a_formula(team, client, text, cell):
    team.send(labels(text, title=text), call(text, text, "x", call_id=text, exit_code=-9))
    (row,) = downloaded(client)
    assert [row[name] for name in ("session", "title", "tool", "call_id")] == [cell] * 4
    assert row["exit_code"] == "-9"
