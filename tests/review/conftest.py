import pytest

from tests.review.reviewing import Reviewer


@pytest.fixture
def reviewer(team):
    return Reviewer(team)
