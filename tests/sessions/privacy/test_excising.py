"""Erasing a text finds it as it is shown, and keeps all the rest."""

import io
import json

import pytest

from sessions.actions.erasure import erase, erase_events
from sessions.actions.policy import set_patterns
from sessions.actions.restore import restore
from sessions.models import AgentSession, Comment, Ruling
from sessions.projections.rebuild import rebuild
from tests.sessions.log.helpers import SECRET, exported, kinds_found, tables_holding, verified, verified_export
from tests.sessions.review.reviewing import Reviewer, careless_run
from tests.support.events import ago, call, message, plan, state
from todoboard.events.excising import MARK, Trace, excised

STEP = f"Log in with {SECRET}"


@pytest.mark.parametrize(
    ("secret", "stored"),
    [
        ("plumquartz", "plum\x1b[1;31mquartz"),
        ("plumquartz", "plum\x1b[m\x1b[Kqua\u200brtz"),
        ("plumquartz", r"plum\u001b[0mquartz"),
        ("plum/quärtz😀", r"plum\/qu\u00e4rtz\ud83d\ude00"),
        ('pl"um\\nq', json.dumps(json.dumps('pl"um\\nq'))[3:-3]),
        ("plum_quartz", r"plum\_quartz"),
        ("plum_quartz", "plum**_qua**rtz"),
        ("plum&quartz", "plum&amp;quartz"),
        ("plum@quartz", "plum%40quartz"),
        ("plum quartz", "plum \n quartz"),
        ("plumquartz", "PLUM\x1b[mQuartz"),
        ("pilé", "PİLÉ"),
    ],
)
def test_only_the_stored_form_of_a_text_is_cut(secret, stored):
    text = f"\x1b[1ma\\n `b` {stored} c &lt; {stored}\x1b[0m"
    assert excised({"out": [text]}, secret) == {"out": [text.replace(stored, MARK)]}
    trace = Trace.of(secret, b"key")
    assert [trace.find([text], b"key"), trace.find([text], b"other"), trace.find(["plum"], b"key")] == [
        secret,
        None,
        None,
    ]


@pytest.fixture
def reviewer(team):
    return Reviewer(team)


@pytest.fixture
def reviewed(team, reviewer):
    team.send(
        call("s", "ExitPlanMode", {"plan": f"Use {SECRET} to log in"}),
        plan("s", "> Fix the redirect", STEP, f"Rotate {SECRET} later", "Run the tests"),
        call("s", "Edit", {"file_path": "views.py", "old_string": "a", "new_string": "b"}),
        plan("s", "x Fix the redirect", STEP, "> Run the tests"),
        call("s", "Bash", {"command": f"KEY={SECRET} pytest"}, "plumquartz\x1b[0mwombat\n3 failed in 1s", exit_code=1),
        plan("s", "x Fix the redirect", STEP, "x Run the tests"),
        message("s", "assistant", f"All tests pass with {SECRET}."),
    )
    reviewer.comment(f"Why {SECRET}?", step=reviewer.step(STEP))
    reviewer.judge("dropped_step", "dismissed", f"{SECRET} is rotated")
    reviewer.judge_plan()


def state_of(team):
    document = team.document("s")
    step_numbers = {step["id"]: number for number, step in enumerate(document["steps"])}
    reviews = document["reviews"]
    parts = [
        [(step["content"], step["status"], step["verdict"]) for step in document["steps"]],
        [(finding["kind"], finding["evidence"]) for finding in document["findings"]],
        [(comment["text"], step_numbers[comment["step_id"]]) for comment in reviews["comments"]],
        [(ruling["outcome"], ruling["reason"], ruling["outdated"]) for ruling in reviews["rulings"]],
        (reviews["verdict"]["outdated"], document["outcome"]["state"]),
    ]
    return json.dumps(parts)


@pytest.mark.usefixtures("reviewed")
def test_plans_findings_and_reviews_lose_the_secret_and_nothing_else(team, reviewer):
    expected = state_of(team).replace(SECRET, MARK)
    erased = erase(reviewer.session, team.owner, text=SECRET, reason=f"{SECRET} leaked")
    assert (erased.losses, erased.whole, tables_holding("quartz")) == ([], set(), set())
    assert state_of(team) == expected
    assert f"All tests pass with {MARK}" in team.client_of(team.owner).get(f"/sessions/{reviewer.session.uid}/log").text
    assert "An owner erased this" not in reviewer.page()
    assert reviewer.queue().plans == []

    erase(reviewer.session, team.owner, text="Log in")
    expected, lines = expected.replace("Log in", MARK), exported(reviewer.session)
    assert verified().erased == verified_export(lines).erased == 8
    AgentSession.objects.all().delete()
    restore(io.BytesIO(b"".join(lines)))
    assert state_of(team) == expected


def test_what_arrives_later_loses_the_secret_too(team):
    running = call("s", "Bash", {"command": f"login {SECRET}"}, None, call_id="c", id="1", feed="hook")
    team.send(running, plan("s", STEP, "Ship"))
    erase(team.session("s"), team.owner, text=SECRET)
    rebuild(team.session("s"))
    team.send(running, running | {"feed": "transcript", "output": "Welcome, plumquartz\x1b[0mwombat"})
    team.send(plan("s", f"> {STEP}", "Ship"))
    assert (tables_holding("quartz"), kinds_found(team, "s")) == (set(), [])
    assert [step["status"] for step in team.document("s")["steps"]] == ["in_progress", "pending"]
    assert tables_holding(f"Welcome, {MARK}")


def test_copies_in_another_case_go_too_as_search_would_find_them(team):
    team.send(message("s", "user", f"İß {SECRET.upper()}!"), call("s", SECRET.title(), {"host": f"{SECRET}.test"}))
    url = f"/sessions/{team.session('s').uid}/log/erase"
    page = team.client_of(team.owner).post(url, {"text": SECRET.upper()}).text
    assert all(text in page for text in ("from 2 records", "in a tool's or model's name"))
    erase(team.session("s"), team.owner, text=SECRET.title())
    team.send(message("s", "assistant", f"Using {SECRET.upper()}"))
    assert tables_holding(SECRET) == tables_holding(SECRET.upper()) == set()
    assert tables_holding(f"İß {MARK}!")


def test_a_record_that_lost_a_text_can_still_be_erased_whole(team):
    team.send(message("s", "user", f"{SECRET} and more", at=ago(minutes=1)))
    erase(team.session("s"), team.owner, text=SECRET)
    assert len(erase_events(team.session("s"), [1], team.owner)) == 1
    assert (tables_holding("and more"), verified().erased) == (set(), 1)


def test_the_confirmation_says_what_cannot_be_kept_and_changes_nothing(team, reviewer):
    team.send(*careless_run(), call("s", "exec", {"command": ["login", "plum", "quartz"]}, call_id="plum quartz"))
    reviewer.judge_plan()
    owner, url, head = team.client_of(team.owner), f"/sessions/{reviewer.session.uid}/log/erase", reviewer.session.head
    page = owner.get(url, {"seq": 1}).text
    assert all(
        text in page for text in ("“Write a rollback migration” leaves the plan", "“Dropped without a word” goes")
    )
    page = owner.post(url, {"text": "plum quartz"}).text
    assert all(text in page for text in ("Record 6 will lose all its content", "also in the session's name or its ids"))
    assert (reviewer.session.head, verified().erased) == (head, 0)


def test_an_erased_plan_leaves_nothing_on_the_review_page_that_cannot_be_cleared(team, reviewer):
    team.send(plan("s", STEP))
    reviewer.judge_plan()
    erase_events(reviewer.session, [1], team.owner)
    assert reviewer.queue().plans == []
    reviewer.post("request-review")
    assert "Approve plan" in reviewer.page()
    reviewer.judge_plan()
    assert reviewer.queue().plans == []


def test_erasing_a_rulings_reason_keeps_the_ruling(team, reviewer):
    team.send(*careless_run())
    reviewer.judge("failed_check", "dismissed", SECRET)
    erase_events(reviewer.session, [6], team.owner)
    [ruling] = reviewer.review.rulings.values()
    assert (ruling.outcome, ruling.reason, tables_holding(SECRET), verified().erased) == ("dismissed", "", set(), 1)
    assert erase_events(reviewer.session, [6], team.owner) == []


def test_a_projects_patterns_apply_to_what_people_write(team, reviewer):
    set_patterns(team.project, "plumq[a-z]+", team.owner)
    team.send(*careless_run())
    reviewer.comment(f"Not {SECRET}")
    reviewer.judge_plan(text=SECRET)
    reviewer.judge("failed_check", "dismissed", SECRET)
    erase_events(reviewer.session, [2], team.owner, SECRET)
    assert tables_holding(SECRET) == set()
    assert (Comment.objects.first().text, Ruling.objects.count()) == ("Not [redacted by pattern]", 1)


def test_a_secret_leaves_waits_commits_claims_and_the_outcome_and_their_findings_stay(team):
    commit = {"session": "s", "type": "commit", "sha": "a" * 40, "subject": f"Use {SECRET}", "branch": SECRET}
    team.send(
        call("s", "Edit", {"file_path": f"/src/{SECRET}.py", "old_string": "a", "new_string": "b"}),
        call("s", "Bash", {"command": f"pytest -k {SECRET}"}, "3 failed in 1s", exit_code=1),
        call("s", "Bash", {"command": f"git push origin {SECRET}"}, "Done", exit_code=0),
        commit | {"files": {f"/src/{SECRET}.py": [1, 1]}},
        message("s", "assistant", f"All tests pass with {SECRET}."),
        state("s", "idle"),
        state("s", "waiting", kind="permission", reason=f"login {SECRET}", wait_id="w"),
    )
    before = team.document("s")
    assert erase(team.session("s"), team.owner, text=SECRET).losses == []
    after = team.document("s")
    assert tables_holding(SECRET) == set()
    assert [each["kind"] for each in after["findings"]] == [each["kind"] for each in before["findings"]]
    assert (after["waiting"]["reason"], after["outcome"]["state"]) == (f"login {MARK}", "failing")
    assert after["outcome"]["commits"][0]["subject"] == f"Use {MARK}"
