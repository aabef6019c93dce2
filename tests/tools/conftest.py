import pytest

from tests.client.fixtures import machine  # noqa: F401


@pytest.fixture(scope="session")
def project(server):
    """Every test here makes sessions of its own, so one project does for all."""
    return server.project("todo-tools")
