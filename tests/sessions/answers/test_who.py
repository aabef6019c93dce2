"""Who may answer, and who sees a button."""

import pytest

from sessions.actions.accounts import set_role
from sessions.actions.keys import create_key
from sessions.problems import Problem
from tests.sessions.answers.agent import Agent, has_allow


@pytest.mark.parametrize(
    ("whose", "who", "allowed"),
    [
        (None, "me", {"owner": "own"}),
        (None, "team", {"owner": "own", "reviewer": "reviewer"}),
        ("reviewer", "me", {"reviewer": "own"}),
        ("reviewer", "team", {"owner": "reviewer", "reviewer": "own"}),
        ("viewer", "me", {}),
    ],
)
def test_buttons_and_answers_go_to_the_same_people(team, whose, who, allowed):
    agent = Agent(team, key=whose and create_key(team.project, "write", getattr(team, whose)), who=who)
    for role in ("owner", "reviewer", "viewer"):
        person, request = getattr(team, role), agent.asks(f"make {role}", accepts=["message"])
        for page in (agent.page("/", person), agent.page(None, person)):
            assert (has_allow(page), "Message…" in page) == (role in allowed, role in allowed)
        assert agent.post("send", person, text="Hello").status_code == (204 if role in allowed else 403)
        assert agent.press(request, person, decision="allow").status_code == (204 if role in allowed else 403)
        assert [each.authority for each in agent.poll(request=request).answers] == [allowed.get(role)] * (
            role in allowed
        )
        agent.finishes()


def test_a_demoted_person_can_no_longer_answer_their_own_agent(team):
    agent = Agent(team, key=create_key(team.project, "write", team.reviewer))
    request = agent.asks()
    set_role(team.project, team.reviewer, "viewer")
    assert agent.press(request, team.reviewer, decision="allow").status_code == 403


def test_another_persons_key_collects_nothing(team, agent):
    request = agent.asks()
    agent.press(request, decision="allow")
    own, agent.key = agent.key, create_key(team.project, "write", team.reviewer)
    with pytest.raises(Problem, match="someone else"):
        agent.poll(request=request)
    agent.key = own
    assert len(agent.poll(request=request).answers) == 1


def test_only_the_sessions_own_person_counts_as_away(team, agent):
    personal = Agent(team, "personal", key=create_key(team.project, "write", team.reviewer))
    agent.post("/away", team.reviewer, away="yes")
    assert (personal.poll().away, agent.poll().away) == (True, False)
    agent.post("/away", team.reviewer, away="no")
    agent.post("/away", team.owner, away="yes")
    assert (personal.poll().away, agent.poll().away) == (False, True)
