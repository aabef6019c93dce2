import pytest

from tests.audit.story import Story


@pytest.fixture
def story():
    return Story()
