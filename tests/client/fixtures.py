import pytest

from tests.client.machine import scratch_machine


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """A scratch machine, which is also the home of the client code that runs inside the test."""
    with scratch_machine(tmp_path / "home") as machine:
        monkeypatch.setenv("HOME", str(machine.home))
        for name in ("XDG_STATE_HOME", "TODOBOARD_DATA", "TODOBOARD_URL", "TODOBOARD_KEY"):
            monkeypatch.delenv(name, raising=False)
        yield machine
