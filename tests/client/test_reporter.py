import subprocess
import sys
import threading
from pathlib import Path

import pytest

from tests.client.machine import plan_of
from tests.client.stand_in import stand_in
from tests.support.server import free_port
from todoboard.client import settings
from todoboard.client.reporter import Reporter

pytestmark = pytest.mark.usefixtures("machine")
SECRET = "ghp_" + "a1" * 18


def test_the_example_in_the_docs_reaches_the_board_after_its_program_has_exited(project, machine):
    example = (Path(__file__).parents[2] / "docs/python-client.md").read_text().split("```python")[1].split("```")[0]
    machine.use(project.server.url, project.write_key)

    subprocess.run([sys.executable, "-c", example], env=machine.env, cwd=machine.home, check=True)

    machine.drained()
    session = project.session("release-42")
    assert (plan_of(session), session["state"]) == ([("Run the tests", "completed")], "ended")


def test_a_wait_and_a_subagent_show_on_the_board(project):
    board = Reporter("waits", url=project.server.url, key=project.write_key)
    board.subagent("scout", title="Scouting").todos([{"content": "Look", "status": "pending"}])
    board.state("waiting", kind="question", reason="Which branch?")

    assert board.flush(30)
    session = project.session("waits")
    assert (session["waiting"]["reason"], session["todos"]) == ("Which branch?", [])
    assert plan_of(session["subagents"][0]) == [("Look", "pending")]


def test_any_object_can_be_reported_and_is_redacted():
    loop, deep = [SECRET], []
    loop.append(loop)
    for _ in range(200):
        deep = [deep]
    with stand_in() as server:
        board = Reporter(url=server.url, key="key")
        for value in (ValueError(SECRET), {(1, 2): SECRET}, loop, deep, float("nan"), "\ud800\0"):
            board.tool_call("odd", value)
        assert board.flush(30)

    assert sum(event["type"] == "tool_call" for _, event in server.stored) == 6
    assert SECRET not in repr(server.stored)


def test_threads_share_a_reporter_and_events_arrive_in_the_order_of_their_times():
    with stand_in() as server:
        board = Reporter(url=server.url, key="key")
        threads = [threading.Thread(target=lambda: [board.message("user", "hi") for _ in range(25)]) for _ in range(4)]
        [thread.start() for thread in threads]
        [thread.join() for thread in threads]
        assert board.flush(30)

    times = [event["at"] for _, event in server.stored]
    assert (len(times), times) == (101, sorted(set(times)))


def test_outside_the_chosen_folders_nothing_is_spooled(machine, tmp_path):
    settings.save({"folders": [str(tmp_path / "work")]})

    Reporter(cwd=tmp_path / "diary", url=f"http://127.0.0.1:{free_port()}", key="key").message("user", "hi")

    assert not (machine.state / "spool-v1").exists()


def test_a_spool_that_cannot_be_written_raises_nothing(machine, caplog):
    (machine.home / ".local").write_text("a file where the folder should be")

    board = Reporter(url=f"http://127.0.0.1:{free_port()}", key="key")
    board.message("user", "hi")

    assert not board.flush()
    assert caplog.text.count("Not reporting") == 1
