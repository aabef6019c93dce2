import pytest

from tests.client.fixtures import machine  # noqa: F401
from tests.sessions.review.reviewing import Reviewer


@pytest.fixture
def reviewer(team):
    return Reviewer(team)
