"""What only shows with real processes: open sockets, races, the command line and the wheel."""

import io
import re
import subprocess
import sys
import sysconfig
import zipfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder
from websockets.exceptions import ConnectionClosed

from sessions.actions.throttle import ATTEMPTS
from sessions.onboarding import client_wheel
from tests.sessions.people.pages import PASSWORD
from tests.support.server import local_client, scratch_environment
from tests.support.sockets import frame_with, open_socket

CHECKOUT = Path(__file__).resolve().parents[3]


def submit(browser, path, **fields):
    return browser.post(path, data={"csrfmiddlewaretoken": browser.cookies["todoboard_csrf"], **fields})


def members_page(browser):
    return browser.get(re.search(r'href="(/projects/\d+)"', browser.get("/projects").text)[1])


def test_removing_a_member_stops_their_key_and_socket_at_once(server, project):
    owner, name = server.signed_in(project.add_person("owner")), project.add_person("viewer")
    key = server.output_of("key", "create", "--scope", "write", "--project", project.name, "--user", name)
    write = {"body": {"session": "theirs", "todos": []}, "headers": {"Authorization": f"Bearer {key}"}}
    assert project.post("/api/v1/todo_write", **write).status_code == 200
    *_, remove = re.findall(r'action="([^"]+/remove)"', members_page(owner).text)
    with open_socket(server, server.signed_in(name)) as socket:
        frame_with(socket, "theirs")
        assert submit(owner, remove).status_code == 302
        assert project.post("/api/v1/todo_write", **write).status_code == 401
        project.post("/api/v1/todo_write", {"session": "after the removal", "todos": []})
        with pytest.raises(ConnectionClosed):
            frame_with(socket, "after the removal")


def test_guesses_made_all_at_once_are_counted(cold_server):
    server = cold_server.start()  # With the real, slow password hash, during which the guesses overlap.

    def guess(_):
        with local_client(server.url, timeout=120) as browser:
            browser.get("/accounts/login/")
            return submit(browser, "/accounts/login/", username="all-at-once", password="wrong").status_code

    with ThreadPoolExecutor(ATTEMPTS + 4) as pool:
        assert Counter(pool.map(guess, range(ATTEMPTS + 4))) == {200: ATTEMPTS, 429: 4}


def test_the_command_line_is_logged_and_keeps_the_last_owner(server):
    def create(role):
        options = ["--role", role, "--project", "by-command", "--password-stdin"]
        return server.run("user", "create", "commanded", *options, stdin=PASSWORD)

    assert create("owner").returncode == 0
    assert "only owner" in create("viewer").stderr
    key = server.output_of("key", "create", "--scope", "read", "--project", "by-command")
    browser = server.signed_in("commanded")
    log = browser.get(re.search(r'href="([^"]+)"[^>]*>Log<', members_page(browser).text)[1]).text
    for line in ("the command line", "added commanded as an owner", f"the read key {key[:12]}", "a sign-in link"):
        assert line in log
    assert "set the password" not in log


def test_the_offered_wheel_holds_what_a_built_one_does(tmp_path):
    [built] = WheelBuilder(str(CHECKOUT)).build(directory=str(tmp_path), versions=["standard"])
    assert Path(built).name == client_wheel.file_name()
    assert set(zipfile.ZipFile(io.BytesIO(client_wheel.build())).namelist()) == set(zipfile.ZipFile(built).namelist())


def test_the_offered_wheel_installs_and_connects(server, project, tmp_path):
    def run(*command, **settings):
        env = scratch_environment(tmp_path, **settings)
        done = subprocess.run(command, env=env, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    # The dependencies are lent, so that the test needs no package index.
    uv, address = [sys.executable, "-m", "uv"], f"{server.url}/install/{client_wheel.file_name()}"
    run(*uv, "venv", "--quiet", "--python", sys.executable, "venv")
    run(*uv, "pip", "install", "--python", "venv", "--no-deps", "--no-index", address)
    options = ["--url", server.url, "--key", project.write_key]
    said = run("venv/bin/todoboard", "connect", "claude-code", *options, PYTHONPATH=sysconfig.get_path("purelib"))
    assert f"Server: {server.url}" in said
    assert str(tmp_path / "venv") in (tmp_path / ".claude/settings.json").read_text()
