import pytest

from sessions.acts.base import act_of


@pytest.fixture
def log_of():
    """A project's log, as its page words it."""
    return lambda project: [f"{event.author} {act_of(event).describe()}" for event in project.log.order_by("seq")]
