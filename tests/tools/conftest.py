import pytest


@pytest.fixture(scope="session")
def project(server):
    """Every test here makes sessions of its own, so one project does for all."""
    return server.project("todo-tools")
