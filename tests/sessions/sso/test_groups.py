import pytest

from sessions.actions.accounts import remove_member, set_role
from sessions.actions.groups import apply_groups
from sessions.actions.identities import create_person, person_with
from sessions.actions.invitations import invite
from sessions.actions.keys import create_key
from sessions.log_entries.base import entry_of
from sessions.models import Invitation, Project, User
from sessions.sso.claims import Claims, SignOnError


@pytest.fixture
def ana(team, configure):
    roles = {"leads": {"web": "owner"}, "all": {"web": "viewer"}, "eng": {"web": "reviewer"}, "new": {"app": "viewer"}}
    configure(oidc_groups=roles)
    return User.objects.create_user("ana")


def role_after(user, *groups):
    apply_groups(user, groups)
    return user.memberships.filter(project__name="web").values_list("role", flat=True).first()


def log_of(project):
    return [f"{record.writer} {entry_of(record).describe()}" for record in project.log.order_by("seq")]


def test_the_highest_group_wins_and_only_changes_are_logged(team, ana):
    before = len(log_of(team.project))
    steps = [("all", "eng"), ("eng",), ("eng", "leads", "all"), ("all",), ("Leads",), ()]
    assert [role_after(ana, *groups) for groups in steps] == ["reviewer", "reviewer", "owner", "viewer", None, None]
    assert log_of(team.project)[before:] == [
        "single sign-on added ana as a reviewer, for the group eng",
        "single sign-on changed ana from reviewer to owner, for the group leads",
        "single sign-on changed ana from owner to viewer, for the group all",
        "single sign-on removed ana",
    ]


def test_groups_never_take_what_was_given_directly(team, ana):
    set_role(team.project, ana, "reviewer")
    create_key(team.project, "write", ana)
    steps = [("all",), ("eng",), ("leads",), ("leads",), ()]
    assert [role_after(ana, *groups) for groups in steps] == ["reviewer", "reviewer", "owner", "owner", "reviewer"]
    assert ana.keys.active().exists()


def test_an_owners_promotion_outlasts_the_group_and_a_demotion_grants_nothing(team, ana):
    role_after(ana, "eng")
    set_role(team.project, ana, "viewer")
    assert role_after(ana) is None
    role_after(ana, "all")
    set_role(team.project, ana, "reviewer")
    assert role_after(ana) == "reviewer"
    role_after(ana, "leads")
    set_role(team.project, ana, "viewer")
    assert role_after(ana) == "viewer"


def test_losing_a_group_revokes_keys_and_invitations(team, ana):
    role_after(ana, "leads")
    create_key(team.project, "read", ana)
    invite(team.project, "owner", by=ana)
    role_after(ana)
    assert (ana.keys.active().count(), Invitation.objects.count()) == (0, 0)


def test_the_only_owner_stays_until_there_is_another(team, ana):
    role_after(ana, "leads")
    remove_member(team.project, team.owner, by=ana)
    assert role_after(ana) == "owner"
    assert "kept ana as the only owner, although the group leads" in log_of(team.project)[-1]
    set_role(team.project, team.reviewer, "owner")
    assert role_after(ana) is None


def test_a_project_that_is_new_goes_to_the_first_owner(team, ana):
    apply_groups(ana, ["new"])
    members = Project.objects.get(name="app").memberships.values_list("user__username", "role")
    assert dict(members) == {"web-owner": "owner", "ana": "viewer"}


def test_the_same_subject_at_another_issuer_is_someone_else(ana):
    claims = Claims(issuer="https://issuer.test", subject="1", groups=["all"])
    bo, _ = create_person("bo", claims, None)
    assert (person_with(claims), person_with(claims.model_copy(update={"issuer": "https://other.test"}))) == (bo, None)


@pytest.mark.parametrize(
    ("id_token", "userinfo", "groups"),
    [({}, {}, []), ({"roles": "a"}, {}, ["a"]), ({"groups": ["x"]}, {"sub": "1", "roles": ["a", "b"]}, ["a", "b"])],
)
def test_groups_are_read_from_the_named_claim(id_token, userinfo, groups):
    assert Claims.read({"iss": "i", "sub": "1", **id_token}, userinfo, "roles").groups == groups


def test_groups_that_were_left_out_are_not_taken_for_none():
    with pytest.raises(SignOnError, match="left your groups out"):
        Claims.read({"iss": "i", "sub": "1", "_claim_names": {"groups": "src1"}}, {}, "groups")
