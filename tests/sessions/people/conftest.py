import pytest

from sessions.log_entries.base import entry_of


@pytest.fixture
def log_of():
    """A project's log, as its page words it."""
    return lambda project: [f"{event.author} {entry_of(event).describe()}" for event in project.log.order_by("seq")]
