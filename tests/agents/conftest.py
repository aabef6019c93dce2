import uuid

import pytest

from tests.agents.board import Board
from tests.agents.rig import Rig
from tests.agents.scripted_model import scripted_model
from tests.browser.conftest import browser, open_as  # noqa: F401
from tests.client.machine import scratch_machine


@pytest.fixture
def rig(server, tmp_path):
    with scratch_machine(tmp_path / "home") as machine, scripted_model() as model:
        yield Rig(machine, model, server.project(uuid.uuid4().hex))


@pytest.fixture
def board(rig, open_as):  # noqa: F811
    """The board of the project's owner, who may answer its agents."""
    return Board(open_as(rig.project.server, rig.project.add_person("owner")))
