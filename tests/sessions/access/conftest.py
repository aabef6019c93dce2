import pytest
from django.contrib.contenttypes.models import ContentType

from sessions.actions import review
from sessions.actions.accounts import create_sign_in_link
from sessions.actions.invitations import invite
from sessions.actions.keys import create_key
from sessions.actions.passwords import create_reset_link
from sessions.models import Invitation, Webhook
from sessions.onboarding import client_wheel
from tests.sessions.answers.agent import Agent
from tests.support.events import call, labels, message, plan
from todoboard.plans.content import PlanContent


@pytest.fixture
def private():
    """A word that is in every part of the project's session."""
    return "quince"


@pytest.fixture
def rows(team, private):
    """What the table's paths refer to."""
    team.send(
        labels("s", title=private, cwd=f"/src/{private}"),
        message("s", "user", f"Fix the {private} tests"),
        plan("s", f"> Run the {private} tests"),
        call("s", "Bash", {"command": f"pytest {private}"}, f"{private} 3 failed in 1s", exit_code=1, call_id="run"),
        plan("s", f"x Run the {private} tests"),
        plan("s", private, agent="helper"),
    )
    Agent(team, title=private, cwd=f"/src/{private}").asks(
        private, id="asked", digest="exact", accepts=["message", "stop"]
    )
    session = team.session("s")
    review.comment(session, team.reviewer, private)
    create_key(team.project, "read", team.viewer)
    # Nothing is delivered: no sender runs beside the test database.
    Webhook.objects.create(user=team.owner, url="http://127.0.0.1/")
    Webhook.objects.create(project=team.project, url="http://127.0.0.1/")
    return {
        "project": team.project.pk,
        "member": team.viewer.pk,
        "key": team.viewer.keys.get().pk,
        "invitation_link": invite(team.project, "viewer", by=team.owner),
        "invitation": Invitation.objects.get().pk,
        "reset_link": create_reset_link(team.viewer, by=team.owner),
        "sign_in_link": create_sign_in_link(team.viewer),
        "wheel": client_wheel.file_name(),
        "session": session.uid,
        "subagent": team.session("s", "helper").uid,
        "message": session.messages.get().seq,
        "call": "run",
        "comment": session.comments.get().seq,
        "plan": PlanContent.of(session.plan).fingerprint,
        "finding": session.findings.raised().get().finding_id,
        "session_type": ContentType.objects.get_for_model(session).pk,
        "agentsession": session.pk,
        "toolcall": session.calls.get(call_id="run").pk,
        "todosnapshot": session.snapshots.first().pk,
        "logevent": session.log.get(seq=1).pk,
    }
