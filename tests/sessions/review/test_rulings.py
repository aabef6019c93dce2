import pytest

from sessions.models import Finding
from sessions.projections.rebuild import rebuild
from tests.sessions.review.reviewing import Reviewer, careless_run
from tests.support.events import ago, call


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
