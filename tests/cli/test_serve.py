import re
import socket
import stat

import pytest

from sessions.demo.agents import all_scripts
from tests.support.events import plan
from tests.support.server import Server
from tests.support.waiting import eventually


def one_line_error(done):
    assert (done.returncode, done.stdout) == (1, "")
    [line] = done.stderr.splitlines()
    return line


def test_the_first_start_sets_everything_up_and_prints_a_link_that_works_once(cold_server, tmp_path):
    opened = tmp_path / "opened"
    browser = tmp_path / "browser"
    browser.write_text(f'#!/bin/sh\necho "$1" > {opened}.new && mv {opened}.new {opened}\n')
    browser.chmod(0o700)
    cold_server.env["BROWSER"] = str(browser)
    cold_server.start()
    link = re.search(r"http://\S+/accounts/link/\S+", cold_server.log.read_text())[0]
    assert eventually(lambda: opened.exists() and opened.read_text()) == link + "\n"
    assert cold_server.http.get("/").headers["location"].startswith("/accounts/login/")
    assert cold_server.http.get(link, follow_redirects=True).url.path == "/"
    cold_server.http.cookies.clear()
    assert cold_server.http.get(link).status_code == 403
    assert stat.S_IMODE(cold_server.data.stat().st_mode) == 0o700
    assert stat.S_IMODE((cold_server.data / "secret_key").stat().st_mode) == 0o600
    assert "Traceback" not in cold_server.http.get("/nothing-here").text


def test_a_busy_port_gets_one_clear_line(own_server):
    with socket.create_server(("127.0.0.1", own_server.port)):
        assert "--port" in one_line_error(own_server.run("serve", "--port", own_server.port))


def test_an_unusable_data_folder_gets_one_clear_line(cold_server):
    cold_server.data.write_text("a file, where a folder should be")
    assert "TODOBOARD_DATA" in one_line_error(cold_server.run("serve"))


@pytest.mark.parametrize(
    ("options", "settings", "named"),
    [
        (["--host", "0.0.0.0"], {}, "TODOBOARD_PUBLIC_URL"),
        ([], {"TODOBOARD_PUBLIC_URL": "board.example.com"}, "https://"),
        (["--workers", "2"], {}, "TODOBOARD_REDIS_URL"),
        ([], {"TODOBOARD_REDIS_URL": "redis://127.0.0.1:1"}, "TODOBOARD_DATABASE_URL"),
        ([], {"TODOBOARD_DATABASE_URL": "mysql://app:hunter2@127.0.0.1/board"}, "postgresql://"),
        ([], {"TODOBOARD_DATABASE_URL": "postgresql://app:hunter2@127.0.0.1:1/board"}, "refused"),
    ],
)
def test_settings_that_cannot_work_are_refused_at_start(tmp_path, options, settings, named):
    line = one_line_error(Server(tmp_path, **{"TODOBOARD_DATABASE_URL": "", **settings}).run("serve", *options))
    assert named in line
    assert "hunter2" not in line


def test_hosts_links_and_cookies_follow_the_public_url(tmp_path):
    with Server(tmp_path, TODOBOARD_PUBLIC_URL="https://board.example.com/") as server:
        server.start()
        link = server.sign_in_link()
        assert link.startswith("https://board.example.com/accounts/link/")
        answer = server.http.get(link.removeprefix("https://board.example.com"), headers={"Host": "board.example.com"})
        assert all("Secure" in cookie for cookie in answer.headers.get_list("set-cookie"))
        assert answer.status_code == 302
        assert server.http.get("/healthz", headers={"Host": "other.example.com"}).status_code == 400
        project = server.project()
        project.send(plan("s", "A"))
        assert project.session("s")["url"].startswith("https://board.example.com/sessions/")


def test_the_demo_plays_its_agents_in_a_project_of_its_own_and_each_start_clears_the_last(own_server):
    real = own_server.project("demo")
    for _ in range(2):
        browser = own_server.start("--demo").signed_in()
        eventually(lambda browser=browser: len(browser.get("/api/v1/sessions").json()["items"]) == len(all_scripts()))
        assert browser.get("/").text.count('class="demo"') == len(all_scripts())
        assert real.get("/api/v1/sessions")["items"] == []
        own_server.stop()
    board = own_server.start().signed_in().get("/").text
    assert "<article" not in board
    assert "No agent is reporting yet" in board


def test_watch_follows_this_users_agent_folders(own_server):
    browser = own_server.start("--watch").signed_in()
    transcript = own_server.home / ".claude/projects/-srv-web/watched.jsonl"
    transcript.parent.mkdir(parents=True)
    transcript.write_text(
        '{"type": "user", "uuid": "u1", "parentUuid": null, "sessionId": "watched", "cwd": "/srv/web", '
        '"timestamp": "2026-01-01T00:00:00Z", "message": {"role": "user", "content": "Fix the build"}}\n'
    )
    [session] = eventually(lambda: browser.get("/api/v1/sessions").json()["items"])
    assert (session["session"], session["title"]) == ("watched", "Fix the build")
