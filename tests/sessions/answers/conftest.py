import pytest

from tests.sessions.answers.agent import Agent


@pytest.fixture
def agent(team):
    """Its key has no person, so it is the owners' own."""
    return Agent(team)
