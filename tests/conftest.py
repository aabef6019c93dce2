import signal

import pytest
from hypothesis import settings

from tests.support import processes
from tests.support.database import ON_POSTGRESQL
from tests.support.server import Server
from tests.support.team import Team

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")

SLOW_FIXTURES = {
    *("server", "own_server", "cold_server", "hosts", "release", "sso"),
    *("machine", "browser", "db", "transactional_db"),
}


def pytest_configure():
    # Under `nohup`, every server would inherit an ignored SIGHUP. A handler is not inherited.
    if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
        signal.signal(signal.SIGHUP, lambda *_: None)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Marks as `slow` what needs a database or another process. `make test-quick` leaves those out."""
    if ON_POSTGRESQL:
        items[:] = [item for item in items if not item.get_closest_marker("sqlite_only")]
    for item in items:
        starts_its_own = any(hasattr(item.module, name) for name in ("Server", "subprocess"))
        if starts_its_own or SLOW_FIXTURES.intersection(item.fixturenames) or item.get_closest_marker("django_db"):
            item.add_marker("slow")


@pytest.fixture(scope="session", autouse=True)
def _forking():
    with processes.forking():
        yield


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One real server for the whole run. A test that stops its server uses `own_server`."""
    server = Server(tmp_path_factory.mktemp("server")).start()
    yield server
    server.stop()


@pytest.fixture(scope="module")
def project(server, request):
    """A project on the shared server, one per test file."""
    return server.project(request.module.__name__.replace(".", "-")[-60:])


@pytest.fixture
def own_server(tmp_path):
    """A server that is not yet started."""
    server = Server(tmp_path)
    yield server
    server.stop()


@pytest.fixture
def cold_server(tmp_path):
    """A server that is not yet started, and that starts and exits as it does for a user, without forking."""
    with Server(tmp_path, cold=True) as server:
        yield server


@pytest.fixture(scope="session")
def sso(tmp_path_factory):
    """An OpenID Connect provider, and a running server that signs people in through it."""
    from tests.support.sso import SingleSignOn  # Slow to import.

    with SingleSignOn(tmp_path_factory.mktemp("sso")) as both:
        yield both


@pytest.fixture
def team(db):
    return Team("web")


@pytest.fixture
def outsiders(db):
    """Another project's people and keys."""
    return Team("other")
