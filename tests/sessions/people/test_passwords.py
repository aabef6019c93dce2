import pytest
from django.test import Client
from django.utils import timezone

from sessions.actions import throttle
from sessions.actions.accounts import create_sign_in_link, set_role
from sessions.models import SignInThrottle, User
from tests.sessions.people.pages import (
    PASSWORD,
    commands_on,
    is_signed_in,
    link_from,
    new_password,
    sign_in,
    url,
    with_password,
)

NEW = "a quite different phrase"


def test_someone_with_no_password_sets_their_first(team, log_of):
    team.client_of(team.owner).post(url("password"), new_password())
    assert sign_in("web-owner") == 302
    assert log_of(team.project)[-1] == "web-owner set the password of web-owner"


def test_a_change_takes_the_current_password_and_signs_other_browsers_out(team):
    here, there = (team.client_of(user) for user in [with_password(team.viewer)] * 2)
    for fields in ({}, {"current": "wrong"}, {"current": PASSWORD, "password2": "typo"}):
        assert here.post(url("password"), new_password(NEW) | fields).context["form"].errors
    assert is_signed_in(there)
    here.post(url("password"), {"current": PASSWORD, **new_password(NEW)})
    assert (is_signed_in(here), is_signed_in(there)) == (True, False)
    assert (sign_in("web-viewer"), sign_in("web-viewer", NEW)) == (200, 302)


def test_a_sign_in_link_lets_a_lost_password_be_replaced_once(team):
    browser = Client()
    browser.get(create_sign_in_link(with_password(team.viewer)))
    assert browser.post(url("password"), new_password(NEW)).status_code == 302
    assert browser.post(url("password"), new_password()).context["form"].has_error("current")


def reset_link(team, member):
    return link_from(team.client_of(team.owner), url("make-reset-link", team.project, member))


def test_an_owners_link_sets_a_new_password_once(team, log_of):
    old_browser, link, browser = team.client_of(with_password(team.viewer)), reset_link(team, team.viewer), Client()
    assert browser.get(link).status_code == 200
    assert not is_signed_in(browser)
    browser.post(link, new_password(NEW))
    assert (is_signed_in(browser), is_signed_in(old_browser)) == (True, False)
    assert Client().post(link, new_password()).status_code == 403
    assert sign_in("web-viewer", NEW) == 302
    assert log_of(team.project)[-2:] == [
        "web-owner made a link that resets the password of web-viewer",
        "web-viewer set the password of web-viewer, with a link from web-owner",
    ]


def test_a_new_link_ends_the_one_before(team):
    links = [reset_link(team, team.viewer) for _ in range(2)]
    assert [Client().get(link).status_code for link in links] == [403, 200]


def _joins_another_project(team, outsiders):
    set_role(outsiders.project, team.viewer, "viewer")


def _outranks_the_owner_elsewhere(team, outsiders):
    set_role(outsiders.project, team.owner, "reviewer")
    set_role(outsiders.project, team.viewer, "owner")


def _becomes_a_superuser(team, outsiders):
    set_role(outsiders.project, team.owner, "owner")
    User.objects.filter(pk=team.viewer.pk).update(is_superuser=True)


@pytest.mark.parametrize("change", [_joins_another_project, _outranks_the_owner_elsewhere, _becomes_a_superuser])
def test_no_owner_can_take_over_an_account_that_opens_more_than_they_own(team, outsiders, change):
    made_before = reset_link(team, team.viewer)
    change(team, outsiders)
    assert Client().post(made_before, new_password()).status_code == 403
    page = team.client_of(team.owner).post(url("make-reset-link", team.project, team.viewer), follow=True)
    assert commands_on(page) == []
    assert "todoboard login" in page.text


def test_an_owner_cannot_skip_their_own_current_password(team):
    page = team.client_of(team.owner).post(url("make-reset-link", team.project, team.owner), follow=True)
    assert commands_on(page) == []


def guess(name, client=None):
    return [sign_in(name, "wrong", client) for _ in range(throttle.ATTEMPTS + 1)]


@pytest.mark.parametrize("name", ["web-viewer", "nobody"])
def test_guessing_is_throttled_the_same_whether_or_not_the_name_exists(team, name):
    with_password(team.viewer), with_password(team.owner)
    assert guess(name) == [200] * throttle.ATTEMPTS + [429]
    assert sign_in(name, client=Client(REMOTE_ADDR="127.0.0.2", headers={"X-Forwarded-For": "127.0.0.3"})) == 429
    assert sign_in("web-owner") == 302


def test_more_guesses_do_not_lengthen_the_wait(team):
    guess(with_password(team.viewer).username)
    ends_at = SignInThrottle.objects.get().ends_at
    guess("web-viewer")
    assert SignInThrottle.objects.get().ends_at == ends_at
    SignInThrottle.objects.update(ends_at=timezone.now())
    assert sign_in("web-viewer") == 302


def test_a_stranger_cannot_lock_out_a_browser_that_has_signed_in_before(team):
    own = Client()
    sign_in(with_password(team.viewer).username, client=own)
    own.post(url("logout"))
    guess("web-viewer")
    assert sign_in("web-viewer", client=own) == 302
    assert sign_in("web-viewer") == 429


def test_a_known_browser_is_throttled_too_and_is_a_stranger_to_other_names(team):
    own = Client()
    sign_in(with_password(team.viewer).username, client=own)
    assert guess("web-viewer", own)[-1] == 429
    guess(with_password(team.owner).username)
    assert sign_in("web-owner", client=own) == 429


def test_the_current_password_cannot_be_guessed_at_an_open_browser(team):
    browser = team.client_of(with_password(team.viewer))
    for _ in range(throttle.ATTEMPTS):
        browser.post(url("password"), {"current": "wrong"})
    assert "Too many" in browser.post(url("password"), {"current": PASSWORD, **new_password(NEW)}).text


@pytest.mark.parametrize("name", ["", "a\0", "x" * 5000])
def test_an_unfit_name_is_a_plain_mistake(db, name):
    assert sign_in(name) == 200
