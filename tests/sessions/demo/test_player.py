from datetime import UTC, datetime

import pytest

from sessions.demo.player import Player
from sessions.demo.script import Script
from tests.client.remote.board import answering, scripted_board
from todoboard.client.connection import Connection


@pytest.mark.parametrize(("source", "offered"), [("codex", ["message"]), ("gemini-cli", ["message", "stop"])])
def test_a_working_agent_offers_what_the_real_one_can_do(source, offered):
    script = Script("Tidy", "web/main", source, starts=1, pace=0).end()

    with scripted_board(answering("allow")) as board:
        Player(script, Connection(board.url, "key"), datetime.now(UTC))._listen()

    assert board.bodies[0]["accepts"] == offered
