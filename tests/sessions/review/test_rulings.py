import pytest

from sessions.actions.log_entries import record
from sessions.log_entries.review import FindingJudged
from sessions.models import Finding
from sessions.projections.rebuild import rebuild
from tests.sessions.review.reviewing import Reviewer, careless_run
from tests.support.events import ago, call, plan
from todoboard.audit.documents import SessionDocument
from todoboard.cli.fail_on import fails
from todoboard.client.pull_requests.lookup import RangeReport
from todoboard.client.pull_requests.markdown import markdown_of


@pytest.fixture(autouse=True)
def _session(team):
    team.send(*careless_run())


def raised():
    return sorted(Finding.objects.raised().values_list("kind", flat=True))


def test_a_dismissal_and_its_reason_survive_a_late_event_and_a_rebuild(team, reviewer):
    reviewer.judge("failed_check", "dismissed", "Those three fail on main too.")
    team.send(call("s", "Read", {"file_path": "a.py"}, at=ago(minutes=1)))
    assert raised() == ["dropped_step"]
    rebuild(reviewer.session)
    assert raised() == ["dropped_step"]
    assert "Those three fail on main too." in reviewer.page()
    assert "1 finding<" in reviewer.client.get("/").text


def test_a_pull_requests_report_names_a_dismissal_and_passes_until_the_evidence_changes(team, reviewer):
    def reported():
        session = SessionDocument(**reviewer.client.get(f"/api/v1/sessions/{reviewer.session.uid}").json())
        report = RangeReport(range="", is_complete=True, commits=[], without_session=[], sessions=[session])
        return fails(session, {"failed_check"}), "Dismissed by web-reviewer: Flaky" in markdown_of(report)

    assert reported() == (True, False)
    reviewer.judge("failed_check", "dismissed", "Flaky")
    assert reported() == (False, True)
    team.send(
        plan("s", "x Fix the redirect", "> Run the tests"),
        call("s", "Bash", {"command": "pytest -q"}, "9 failed in 1.20s", exit_code=1),
        plan("s", "x Fix the redirect", "x Run the tests"),
    )
    assert reported() == (True, False)


def test_a_dismissal_needs_a_reason(reviewer):
    assert "Say why" in reviewer.judge("failed_check", "dismissed").text
    assert reviewer.judge("failed_check", "ignored", "So").status_code == 422
    assert raised() == ["dropped_step", "failed_check"]


def test_the_latest_ruling_stands(team, reviewer):
    reviewer.judge("failed_check", "dismissed", "Flaky")
    Reviewer(team, team.owner).judge("failed_check", "confirmed", "It is real.")
    rebuild(reviewer.session)
    [ruling] = reviewer.review.rulings.values()
    assert (str(ruling), ruling.reason) == ("Confirmed by web-owner", "It is real.")
    assert raised() == ["dropped_step", "failed_check"]


def test_a_ruling_leaves_the_same_finding_in_another_session_alone(team, reviewer):
    team.send(*careless_run("twin"))
    reviewer.judge("failed_check", "dismissed", "Flaky")
    assert raised() == ["dropped_step", "dropped_step", "failed_check"]


def tick_again_after_a_worse_run(team):
    team.send(
        plan("s", "x Fix the redirect", "> Run the tests"),
        call("s", "Bash", {"command": "pytest -q"}, "38 failed, 5 passed in 1.20s", exit_code=1),
        plan("s", "x Fix the redirect", "x Run the tests"),
    )


@pytest.mark.parametrize("names_its_evidence", [True, False])
def test_a_dismissal_does_not_cover_new_evidence(team, reviewer, names_its_evidence):
    if names_its_evidence:
        reviewer.judge("failed_check", "dismissed", "Flaky")
    else:
        finding_id = Finding.objects.get(kind="failed_check").finding_id
        record(reviewer.session, FindingJudged(finding_id=finding_id, outcome="dismissed"), team.reviewer)
    rebuild(reviewer.session)
    assert raised() == ["dropped_step"]
    tick_again_after_a_worse_run(team)
    assert raised() == ["dropped_step", "failed_check"]
    rebuild(reviewer.session)
    assert len(reviewer.queue().findings) == 2
    assert "ruled on earlier evidence" in reviewer.page()
    assert "Dismissed" not in reviewer.client.get(f"/sessions/{reviewer.session.uid}/report.md").getvalue().decode()
    assert [ruling["outdated"] for ruling in team.document("s")["reviews"]["rulings"]] == [True]


def test_nobody_rules_on_evidence_that_they_have_not_seen(team, reviewer):
    seen = Finding.objects.get(kind="failed_check")
    tick_again_after_a_worse_run(team)
    fields = {"outcome": "dismissed", "text": "Flaky", "seen": seen.basis}
    answer = reviewer.post("judge-finding", fields, id=seen.finding_id)
    assert (answer.status_code, "38 failed" in answer.text, reviewer.review.rulings) == (422, True, {})


def test_the_session_document_holds_the_reviews(team, reviewer):
    reviewer.judge("failed_check", "confirmed")
    reviewer.judge_plan("changes_requested", text="Add a rollback.", for_agent=True)
    reviewer.post("request-review")
    document = team.document("s")
    verdict, request, [comment], [ruling] = document["reviews"].values()
    assert (verdict["decision"], verdict["outdated"], request["author"]) == ("changes_requested", False, "web-reviewer")
    assert (comment["text"], comment["for_agent"], comment["delivered_at"]) == ("Add a rollback.", True, None)
    assert ruling["finding_id"] in [each["id"] for each in document["findings"] if each["kind"] == "failed_check"]
