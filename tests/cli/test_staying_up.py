"""`serve --background`, `stop`, and who has the agents when two servers run."""

import os
import signal
import socket

import pytest

from tests.support.events import plan
from tests.support.server import Server
from todoboard.client.running_server import RunningServer


@pytest.fixture
def background(own_server):
    yield own_server
    own_server.run("stop")


def doctor_on(server):
    return server.run("doctor").stdout


def test_a_background_server_outlives_its_command_until_it_is_stopped(background):
    printed = background.output_of("serve", "--background", "--port", background.port)

    assert background.http.get("/healthz").status_code == 200
    assert f"{background.url}/accounts/link/" in printed
    assert os.getsid(RunningServer.of(background.data).pid) != os.getsid(0)
    assert (background.data / "serve.log").stat().st_mode & 0o077 == 0
    assert f"Running at {background.url} in the background" in doctor_on(background)
    again = background.run("serve", "--background")
    assert (again.returncode, background.url in again.stderr) == (1, True)

    assert background.output_of("stop") == f"Stopped the server at {background.url}."
    socket.create_server(("127.0.0.1", background.port)).close()
    assert background.output_of("stop").startswith("No server is running")


def test_a_background_server_that_cannot_start_says_why(background):
    with socket.create_server(("127.0.0.1", background.port)):
        done = background.run("serve", "--background", "--port", background.port)

    assert done.returncode == 1
    assert done.stderr.startswith(f"Error: Port {background.port} is in use")


def test_stop_sends_no_signal_to_the_id_of_a_server_that_was_killed(own_server):
    own_server.start().kill()

    assert (own_server.data / "server.json").exists()
    assert own_server.output_of("stop").startswith("No server is running")
    own_server.start()


def test_stop_leaves_a_server_in_another_container_alone(own_server):
    record = own_server.start().data / "server.json"
    record.write_text(record.read_text().replace('"place": "', '"place": "elsewhere'))

    assert "Stop it there" in own_server.run("stop").stderr
    assert own_server.answers()


def test_closing_the_terminal_is_a_clean_stop(own_server):
    own_server.start().process.send_signal(signal.SIGHUP)

    assert own_server.process.wait(30) == 0


def test_a_second_server_never_takes_the_agents_of_one_that_runs(tmp_path):
    with Server(tmp_path) as first, Server(tmp_path, TODOBOARD_DATA=str(tmp_path / "trial")) as trial:
        first.start().project().send(plan("s", "A"))
        refused = first.run("serve", "--port", trial.port)
        assert refused.returncode == 1
        assert f"already runs on {first.data}, at {first.url}" in refused.stderr

        trial.start()
        del first.env["TODOBOARD_DATA"]  # As in an agent's hook.
        assert f"Server: {first.url} answers" in doctor_on(first)

        first.stop()
        trial.stop()
        trial.start()
        assert f"Server: {trial.url} answers" in doctor_on(first)
