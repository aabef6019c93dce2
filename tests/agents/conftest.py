import uuid

import pytest

from tests.agents.rig import Rig
from tests.agents.scripted_model import scripted_model
from tests.client.machine import scratch_machine


@pytest.fixture
def rig(server, tmp_path):
    with scratch_machine(tmp_path / "home") as machine, scripted_model() as model:
        yield Rig(machine, model, server.project(uuid.uuid4().hex))
