"""A release's database opens whole, and so does its export."""

from types import SimpleNamespace

import pytest

from tests.releases.frozen import ERASED_WORD, empty_server, stored_sessions
from tests.sources.reading import CLAUDE
from tests.support import processes
from tests.support.events import call, message
from tests.support.forms import submit
from tests.support.server import PASSWORD, local_client
from tests.support.waiting import eventually


@pytest.fixture(scope="module", params=["upgraded", "restored"])
def opened(request, release, database, tmp_path_factory):
    """The project on a running server, its sessions before any test adds to them, and what the release stored."""
    home = tmp_path_factory.mktemp("release")
    if request.param == "upgraded":
        server, made_on = release.server(home, database), database
    else:
        server, made_on = empty_server(home, database), "sqlite"
        server.output_of("restore", "-", stdin=release.unpacked("export.jsonl"))
    with server:
        project = release.project(server.start(), made_on)
        yield SimpleNamespace(project=project, sessions=stored_sessions(project), stored=release.stored(made_on))


@pytest.fixture
def project(opened):
    return opened.project


@pytest.fixture
def stored(opened):
    return opened.stored


def test_its_sessions_and_subagents_are_unchanged(opened, stored):
    assert stored["sessions"]["reviewed"]["subagents"]["scout"]["todos"]
    assert stored["sessions"][CLAUDE.stem]["subagents"]
    assert opened.sessions == stored["sessions"]


def test_its_chains_verify_against_the_heads_that_it_printed_and_go_on(project, stored):
    project.send(message("reviewed", "assistant", "After the upgrade"), call("later", "Bash", {"command": "ls"}))
    verified = project.server.run("verify", "--heads", "-", stdin="\n".join(stored["heads"]))
    assert verified.returncode == 0, verified.stdout + verified.stderr


def test_its_keys_keep_their_scopes_and_a_revoked_one_stays_revoked(project, stored):
    def statuses(key):
        headers = {"Authorization": f"Bearer {key}"}
        written = project.post("/api/v1/todo_write", {"session": "by key", "todos": []}, headers=headers)
        return project.server.http.get("/api/v1/sessions", headers=headers).status_code, written.status_code

    found = {name: statuses(key) for name, key in stored["keys"].items()}
    assert found == {"write": (403, 200), "read": (200, 403), "revoked": (401, 401)}


@pytest.mark.parametrize(("role", "may_erase"), [("owner", True), ("viewer", False)])
def test_its_people_keep_their_passwords_and_roles(project, stored, role, may_erase):
    browser, path = local_client(project.server.url), f"/sessions/{stored['sessions']['reviewed']['id']}"
    assert submit(browser, "/accounts/login/", username=f"web-{role}", password=PASSWORD).is_redirect
    assert browser.get(path).status_code == 200
    assert browser.get(f"{path}/erase").is_success == may_erase


def test_its_comment_ruling_and_verdict_stand(project, stored):
    page = project.server.signed_in("web-owner").get(f"/sessions/{stored['sessions']['reviewed']['id']}").text
    assert [text for text in ("Mind the index", "Fine by me", "Agreed on a call", "Zoë") if text not in page] == []
    inbox = project.post("/api/v1/inbox", {"session": "reviewed"}).json()
    assert (inbox["verdict"]["decision"], inbox["verdict"]["outdated"]) == ("approved", False)
    assert "Mind the index" in str(inbox["feedback"])


def test_what_it_erased_stays_erased_when_it_is_sent_again(project):
    project.post(
        "/api/v1/events", {"events": [call("reviewed", "Bash", {"command": "cat .env"}, ERASED_WORD, call_id="leak")]}
    )
    assert project.session("erased") is None
    assert ERASED_WORD not in project.server.output_of("export", "--all")


def test_its_sessions_are_found_by_search(project):
    found = eventually(lambda: project.get("/api/v1/sessions", q="rollback")["items"])
    assert [session["session"] for session in found] == ["reviewed"]
    assert project.get("/api/v1/sessions", q=ERASED_WORD)["items"] == []


def test_the_list_that_the_server_kept_for_a_tool_goes_on(project):
    listed = project.post("/api/v1/tools/tree/todo_list", {"session": "tool", "input": {}})
    assert "Kept by the server" in listed.json()["output"]


def test_importing_its_transcripts_again_doubles_nothing(project, stored, tmp_path):
    command = [project.server.executable, "import", CLAUDE, CLAUDE.with_suffix("")]
    assert processes.run(command, env=project.client_environment(tmp_path), cwd=tmp_path).returncode == 0
    assert stored_sessions(project)[CLAUDE.stem] == stored["sessions"][CLAUDE.stem]
    assert "history_changed" not in str(project.session(CLAUDE.stem))
