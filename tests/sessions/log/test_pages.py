import pytest

from sessions.models import AgentSession, Policy
from tests.sessions.log.helpers import SECRET, tables_holding
from tests.support.events import call, message


@pytest.fixture
def url(team):
    team.send(message("s", "user", "<b>Deploy</b>"), call("s", "Bash", {"command": "env"}, SECRET, call_id="a&b"))
    return team.session("s").get_absolute_url()


@pytest.fixture
def owner(team):
    return team.client_of(team.owner)


def test_members_see_the_log_and_its_head_and_only_owners_are_offered_erasure(team, owner, url):
    page = team.client_of(team.viewer).get(f"{url}/log").text
    assert team.session("s").head in page
    assert "&lt;b&gt;Deploy" in page
    assert "Erase" not in page
    assert "Erase" in owner.get(f"{url}/log").text


def test_the_sessions_page_shows_the_head_hash(team, url):
    assert team.session("s").head in team.client_of(team.viewer).get(url).text


def test_only_owners_erase_and_set_policy(team, outsiders, url):
    asked = {"positions": "2", "confirmed": "on", "days": "1"}
    for path in (f"{url}/log/erase", f"{url}/erase", f"/projects/{team.project.pk}/forgetting"):
        assert team.client_of(team.reviewer).post(path, asked).status_code == 403
        assert team.client_of(outsiders.owner).post(path, asked).status_code == 404
    assert tables_holding(SECRET)


@pytest.mark.django_db(transaction=True)
def test_erasing_a_call_takes_a_confirmation(owner, url):
    for page in (owner.get(f"{url}/log/erase", {"call": "a&b"}), owner.post(f"{url}/log/erase", {"text": SECRET})):
        assert page.context["form"]["positions"].value() == "2"
    assert "is required" in owner.post(f"{url}/log/erase", {"positions": "2"}).text
    assert tables_holding(SECRET)
    assert "Erased 1 record" in owner.post(f"{url}/log/erase", {"positions": "2", "confirmed": "on"}).text
    assert tables_holding(SECRET) == set()
    assert "web-owner erased event 2" in owner.get(f"{url}/log").text
    assert owner.get(url).status_code == 200


@pytest.mark.django_db(transaction=True)
def test_erasing_a_session_takes_a_confirmation_and_is_logged(team, owner, url):
    owner.post(f"{url}/erase", {"reason": "Asked to"})
    assert AgentSession.objects.exists()
    owner.post(f"{url}/erase", {"reason": "Asked to", "confirmed": "on"})
    assert owner.get(url).status_code == 404
    assert "(2 events): Asked to" in owner.get(f"/projects/{team.project.pk}/log").text


@pytest.mark.parametrize(
    "asked", [{"seq": "9" * 30}, {"seq": "x"}, {"call": "\0"}, {"text": "\0abcd"}, {"positions": "1,"}]
)
def test_a_malformed_choice_offers_nothing(owner, url, asked):
    for answer in (owner.get(f"{url}/log/erase", asked), owner.post(f"{url}/log/erase", asked | {"confirmed": "on"})):
        assert (answer.status_code, answer.context["count"]) == (200, 0)


def test_retention_takes_a_confirmation_and_a_bad_pattern_is_explained(team, owner):
    path = f"/projects/{team.project.pk}/forgetting"
    assert "No session is that old" in owner.post(path, {"days": "30"}).text
    assert "not RE2 syntax" in owner.post(path, {"patterns": "("}).text
    assert not Policy.objects.exists()
    owner.post(path, {"days": "30", "confirmed": "yes"})
    owner.post(path, {"patterns": "acme-[0-9]+"})
    assert Policy.objects.values_list("retention_days", "patterns").get() == (30, "acme-[0-9]+")
    owner.post(path, {"days": ""})
    assert Policy.objects.get().retention_days is None
