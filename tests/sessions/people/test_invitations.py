from datetime import timedelta

import pytest
from django.core.exceptions import ValidationError
from django.db import connection
from django.test import Client
from django.utils import timezone

from sessions.actions.accounts import remove_member, set_role
from sessions.actions.invitations import accept_invitation
from sessions.models import Invitation, User
from tests.sessions.people.pages import commands_on, link_from, new_password, url
from tests.support.events import plan


@pytest.fixture
def link(team):
    return link_from(team.client_of(team.owner), url("invite", team.project), role="reviewer", note="Ana")


def join(link, name="ana", client=None):
    return (client or Client()).post(link, {"username": name, **new_password()}, follow=True)


def test_accepting_makes_an_account_and_shows_commands_with_a_personal_key(team, link, log_of):
    number = Invitation.objects.get().pk
    install, connect, *_, key = commands_on(join(link))
    assert install.startswith("uv tool install --reinstall http://testserver/install/todoboard-")
    assert connect == f"todoboard connect claude-code --url http://testserver --key {key}"
    team.send(plan("s", "Build"), key=key)
    assert team.document("s")["person"] == "ana"
    assert team.project.memberships.get(user__username="ana").role == "reviewer"
    assert log_of(team.project)[-3:] == [
        f"web-owner made invitation {number} for a reviewer (Ana)",
        f"ana joined as a reviewer, with invitation {number} from web-owner",
        f"ana created the write key {key[:12]} (First machine) for ana",
    ]


def test_the_link_and_the_key_are_shown_once_and_never_stored(team, link):
    browser = Client()
    welcome = join(link, client=browser)
    assert "no-store" in welcome["Cache-Control"]
    assert commands_on(browser.get(url("connect", team.project))) == []
    with connection.cursor() as cursor:
        for table in connection.introspection.django_table_names(only_existing=True):
            cursor.execute(f"SELECT * FROM {table}")
            stored = str(cursor.fetchall())
            assert commands_on(welcome)[-1] not in stored
            assert link.rpartition("/")[2] not in stored


def test_a_link_works_once_but_looking_at_it_is_free(link):
    assert Client().get(link).status_code == 200
    assert join(link).status_code == 200
    assert join(link, "bo").status_code == 403
    assert not User.objects.filter(username="bo").exists()


def test_of_two_who_accept_at_once_the_second_gets_no_account(link):
    first, second = Invitation.objects.get(), Invitation.objects.get()
    accept_invitation(first, User(username="ana"))
    with pytest.raises(ValidationError):
        accept_invitation(second, User(username="bo"))
    assert not User.objects.filter(username="bo").exists()


@pytest.mark.parametrize(
    "fields",
    [
        {"username": "web-owner"},
        {"username": "WEB-OWNER"},
        {"username": "a b"},
        {"username": "a\0"},
        {"username": "a" * 151},
        {"password2": "something else"},
        new_password("password"),
    ],
)
def test_a_mistake_in_the_form_does_not_use_the_link_up(link, fields):
    page = Client().post(link, {"username": "ana", **new_password(), **fields})
    assert page.context["form"].errors
    assert Invitation.objects.count() == 1


def test_someone_with_an_account_joins_with_it(team, outsiders, link):
    browser = outsiders.client_of(outsiders.viewer)
    assert "Join as other-viewer" in browser.get(link).text
    assert commands_on(browser.post(link, follow=True))
    assert team.project.memberships.get(user=outsiders.viewer).role == "reviewer"


def test_a_member_keeps_their_role_and_leaves_the_link_for_another(team, link):
    assert "in web already" in team.client_of(team.owner).post(link, follow=True).text
    assert team.project.memberships.get(user=team.owner).role == "owner"
    assert Client().get(link).status_code == 200


def test_a_link_ends_after_a_week(link):
    assert Invitation.objects.get().expires_at - timezone.now() > timedelta(days=6, hours=23)
    Invitation.objects.update(expires_at=timezone.now())
    assert join(link).status_code == 403


def test_an_owner_withdraws_a_link(team, link):
    team.client_of(team.owner).post(url("withdraw-invitation", team.project, Invitation.objects.get()))
    assert join(link).status_code == 403


@pytest.mark.parametrize("is_removed", [True, False])
def test_a_former_owner_cannot_come_back_by_a_link_that_they_kept(team, link, is_removed):
    set_role(team.project, team.reviewer, "owner")
    if is_removed:
        remove_member(team.project, team.owner, by=team.reviewer)
    else:
        set_role(team.project, team.owner, "viewer")
    assert join(link).status_code == 403
    assert not Invitation.objects.exists()


@pytest.mark.parametrize(("public_url", "is_warned"), [("", True), ("https://board.example.com", False)])
def test_an_invitation_link_says_if_no_other_machine_can_open_it(team, settings, public_url, is_warned):
    settings.CONFIG = settings.CONFIG.model_copy(update={"public_url": public_url})
    page = team.client_of(team.owner).post(url("invite", team.project), {"role": "viewer"}, follow=True)
    assert ("only from its own machine" in page.text) == is_warned
