import pytest

from tests.plans.folding import Agent


@pytest.fixture
def agent():
    return Agent()
