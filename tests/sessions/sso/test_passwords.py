"""Where single sign-on has taken the place of a password, for everyone or for a linked account."""

import pytest
from django.core.exceptions import ValidationError
from django.test import Client

from sessions.actions.accounts import add_person, create_sign_in_link
from sessions.actions.invitations import invite
from sessions.actions.log_entries import System
from sessions.actions.passwords import create_reset_link, set_password
from sessions.models import Identity, PasswordReset, User
from tests.support.server import PASSWORD

NEW = {"password1": "another long one", "password2": "another long one"}


def signs_in(user, path="/accounts/login/"):
    client = Client()
    client.post(path, {"username": user.username, "password": PASSWORD})
    return "_auth_user_id" in client.session


@pytest.mark.parametrize("is_off_for_all", [True, False])
def test_no_password_is_taken_set_or_reset_until_it_is_back(team, configure, is_off_for_all):
    user = team.viewer
    set_password(user, PASSWORD, by=user)
    earlier_link = create_reset_link(user, by=team.owner)
    configure(passwords=not is_off_for_all)
    if not is_off_for_all:
        Identity.objects.create(user=user, issuer="https://issuer.test", subject="1")

    assert not signs_in(user)
    assert not signs_in(user, "/admin/login/")
    assert Client().post(earlier_link, NEW).status_code == 403
    PasswordReset.objects.all().delete()
    owner, members = team.client_of(team.owner), team.project.get_absolute_url()
    page = owner.post(f"{members}/members/{user.pk}/reset", follow=True).text
    assert ("no password to reset" in page, f"/{user.pk}/reset" in page) == (True, False)
    assert not PasswordReset.objects.exists()
    with pytest.raises(ValidationError, match="can have no password"):
        add_person(user.username, "another long one", "web", "viewer", by=System.COMMAND_LINE)
    by_link = Client()
    assert "/accounts/password/" not in by_link.get(create_sign_in_link(user), follow=True).text
    assert by_link.post("/accounts/password/", NEW).url == "/accounts/sso/link"

    configure(oidc_issuer=None, passwords=True)
    assert signs_in(user)


def test_with_passwords_off_no_page_asks_for_one(team, configure):
    configure(passwords=False)
    link = invite(team.project, "viewer", by=team.owner)
    for page in (Client().get("/accounts/login/"), Client().post(link, {"username": "new", **NEW})):
        assert ('type="password"' in page.text, "with single sign-on" in page.text) == (False, True)
    assert not User.objects.filter(username="new").exists()


def test_with_passwords_off_the_command_line_adds_people_without_one(own_server):
    own_server.env |= {
        f"TODOBOARD_OIDC_{name}": "https://issuer.test" for name in ("ISSUER", "CLIENT_ID", "CLIENT_SECRET")
    }
    own_server.env["TODOBOARD_PASSWORDS"] = "off"
    assert own_server.output_of("user", "create", "ana", "--role", "owner") == "Added ana: owner of default."
    assert "/accounts/link/" in own_server.sign_in_link("ana")
    refused = own_server.run("user", "create", "bo", "--role", "owner", "--password-stdin", stdin=PASSWORD)
    assert "can have no password" in refused.stderr
