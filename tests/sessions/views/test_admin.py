import pytest
from django.contrib import admin
from django.urls import reverse

from tests.support.events import call, plan

MODELS = ["agentsession", "toolcall", "todosnapshot", "logevent"]


def first_row(name):
    [model] = [model for model in admin.site._registry if model._meta.model_name == name]
    return model.objects.order_by("pk").first()


@pytest.fixture
def history(team):
    team.send(call("s", "Bash", {"command": "make"}, "all built"), plan("s", "A"))


@pytest.mark.parametrize("name", MODELS)
def test_an_owner_reads_only_their_own_projects(team, outsiders, history, name):
    listing, detail = (
        reverse(f"admin:board_{name}_changelist"),
        reverse(f"admin:board_{name}_change", args=[first_row(name).pk]),
    )
    owner, stranger = team.client_of(team.owner), outsiders.client_of(outsiders.owner)
    assert owner.get(listing).context["cl"].result_count > 0
    assert owner.get(detail).status_code == 200
    assert stranger.get(listing).context["cl"].result_count == 0
    assert stranger.get(detail).status_code == 302


@pytest.mark.parametrize("name", MODELS)
def test_not_even_a_superuser_can_change_history(team, history, admin_client, name):
    pk = first_row(name).pk
    for action, arguments in (("add", []), ("change", [pk]), ("delete", [pk])):
        assert admin_client.post(reverse(f"admin:board_{name}_{action}", args=arguments)).status_code == 403


def test_a_call_shows_its_result(team, history):
    page = team.client_of(team.owner).get(reverse("admin:board_toolcall_change", args=[first_row("toolcall").pk]))
    assert "all built" in page.text


def test_others_are_turned_away(team, client):
    assert team.client_of(team.reviewer).get("/admin/", follow=True).status_code == 403
    assert client.get("/admin/", follow=True).redirect_chain[-1][0].startswith("/accounts/login/")
