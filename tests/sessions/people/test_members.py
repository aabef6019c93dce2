from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from threading import Barrier

import pytest
from django.core.exceptions import ValidationError
from django.db import connection
from django.test import Client

from sessions.actions.accounts import remove_member, set_role
from sessions.actions.invitations import invite
from sessions.actions.keys import create_key
from sessions.models import ApiKey, Invitation, Project
from tests.sessions.people.pages import commands_on, link_from, url
from tests.support.events import plan
from todoboard.sources.agents import AGENT_NAMES


def roles(project):
    return dict(project.memberships.values_list("user__username", "role"))


def read_with(key):
    return Client(headers={"Authorization": f"Bearer {key}"}).get("/api/v1/sessions").status_code


def test_an_owner_creates_a_project_and_owns_it(team, log_of):
    page = team.client_of(team.owner).post(url("projects"), {"name": " <b>api</b> "}, follow=True)
    assert "&lt;b&gt;api" in page.text
    assert log_of(Project.objects.get(name="<b>api</b>")) == [
        "web-owner created the project <b>api</b>",
        "web-owner added web-owner as an owner",
    ]


@pytest.mark.parametrize("name", ["other", "", "a\0", "x" * 101])
def test_a_name_that_is_taken_or_unfit_gains_nothing(team, outsiders, name):
    assert team.client_of(team.owner).post(url("projects"), {"name": name}).context["form"].errors
    assert team.owner.memberships.count() == 1


def test_a_change_of_role_is_logged_with_who_made_it(team, log_of):
    team.client_of(team.owner).post(url("change-role", team.project, team.viewer), {"role": "reviewer"})
    assert roles(team.project)["web-viewer"] == "reviewer"
    assert log_of(team.project)[-1] == "web-owner changed web-viewer from viewer to reviewer"


@pytest.mark.parametrize("route", ["change-role", "remove-member"])
def test_a_project_never_loses_its_last_owner(team, route):
    owner, path = team.client_of(team.owner), url(route, team.project, team.owner)
    assert "only owner" in owner.post(path, {"role": "viewer"}, follow=True).text
    assert roles(team.project)["web-owner"] == "owner"
    set_role(team.project, team.reviewer, "owner")
    assert owner.post(path, {"role": "viewer"}, follow=True).status_code == 200
    assert roles(team.project).get("web-owner") != "owner"


@pytest.mark.django_db(transaction=True)
def test_of_owners_who_all_leave_at_once_one_stays(team):
    owners, together = [team.owner, team.reviewer, team.viewer], Barrier(3, timeout=30)
    for person in owners:
        set_role(team.project, person, "owner")

    def leave(person):
        with closing(connection), suppress(ValidationError):
            together.wait()
            remove_member(team.project, person, by=person)

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(leave, owners))
    assert list(roles(team.project).values()) == ["owner"]


def test_removal_stops_keys_for_good_and_spares_sessions_and_other_projects(team, outsiders, log_of):
    set_role(outsiders.project, team.viewer, "viewer")
    write, read = (create_key(team.project, scope, team.viewer) for scope in ("write", "read"))
    elsewhere = create_key(outsiders.project, "read", team.viewer)
    team.send(plan("s", "Build"), key=write)
    team.client_of(team.owner).post(url("remove-member", team.project, team.viewer))
    assert log_of(team.project)[-1] == "web-owner removed web-viewer"
    assert team.client_of(team.viewer).get(team.session("s").get_absolute_url()).status_code == 404
    set_role(team.project, team.viewer, "viewer")
    assert team.send(plan("s", "Ship"), key=write).key_revoked
    assert (read_with(read), read_with(elsewhere)) == (401, 200)
    assert team.document("s")["person"] == "web-viewer"


def test_anyone_may_leave(team):
    page = team.client_of(team.viewer).post(url("remove-member", team.project, team.viewer), follow=True)
    assert "You are not in a project" in page.text


def test_a_key_is_named_seen_in_use_and_revoked(team, log_of):
    viewer, page = team.client_of(team.viewer), url("project-keys", team.project)
    key = link_from(viewer, page, name="Nightly report", scope="read")
    assert "Nightly report" in viewer.get(page).text
    assert "never used" in viewer.get(page).text
    assert key not in viewer.get(page).text
    assert read_with(key) == 200
    assert "last used" in viewer.get(page).text
    viewer.post(url("revoke-key", team.project, team.viewer.keys.get()))
    assert read_with(key) == 401
    assert log_of(team.project)[-1] == f"web-viewer revoked the key {key[:12]} of web-viewer"


def test_a_new_write_key_comes_inside_the_connect_command(team):
    fields = {"name": "Laptop", "scope": "write"}
    commands = commands_on(team.client_of(team.viewer).post(url("project-keys", team.project), fields, follow=True))
    assert [command.split()[2] for command in commands[1:-1]] == list(AGENT_NAMES)
    assert team.viewer.keys.get().prefix in commands[1]


def test_only_an_owner_sees_the_keys_of_others(team):
    prefix = create_key(team.project, "write", team.viewer)[:12]
    page = url("project-keys", team.project)
    assert prefix in team.client_of(team.owner).get(page).text
    assert prefix not in team.client_of(team.reviewer).get(page).text


def test_owning_one_project_gives_no_hold_on_the_rows_of_another(team, outsiders):
    invite(outsiders.project, "viewer", by=outsiders.owner)
    theirs = {
        "change-role": outsiders.viewer,
        "remove-member": outsiders.viewer,
        "make-reset-link": outsiders.viewer,
        "withdraw-invitation": Invitation.objects.get(),
        "revoke-key": ApiKey.objects.filter(project=outsiders.project).first(),
    }
    owner = team.client_of(team.owner)
    for route, row in theirs.items():
        assert owner.post(url(route, team.project, row), {"role": "owner"}).status_code == 404, route
        assert owner.post(url(route, team.project, 10**30), {"role": "owner"}).status_code == 404, route


def test_the_empty_board_of_a_shared_server_teaches_a_teammate_to_connect(team, settings):
    settings.CONFIG = settings.CONFIG.model_copy(update={"public_url": "https://board.example.com"})
    teammate, operator = (team.client_of(person).get("/") for person in (team.viewer, team.owner))
    assert url("connect", team.project) in teammate.text
    assert commands_on(teammate) == []
    assert commands_on(operator)
