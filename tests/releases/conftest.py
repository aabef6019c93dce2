import pytest

from tests.releases.frozen import DATABASES, RELEASES


@pytest.fixture(scope="module", params=RELEASES, ids=lambda release: release.folder.name)
def release(request):
    return request.param


@pytest.fixture(scope="module", params=DATABASES)
def database(request):
    """Both kinds, whichever the rest of the run is on."""
    return request.param
