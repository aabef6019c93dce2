import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from tests.support.events import ago, labels, plan
from tests.support.sockets import frame_with, open_socket


@pytest.fixture(scope="module")
def member(server, project):
    return server.signed_in(project.add_person())


@pytest.fixture(scope="module")
def elsewhere(server):
    return server.project("sockets-elsewhere")


@pytest.fixture(scope="module")
def outsider(server, elsewhere):
    return server.signed_in(elsewhere.add_person("owner"))


def test_a_socket_starts_with_the_whole_board_and_then_gets_each_change(server, project, member):
    project.send(plan("live", "Already there"))
    with open_socket(server, member) as socket:
        assert frame_with(socket, "Already there")["type"] == "board"
        project.send(plan("live", "x Already there", "Just added"))
        assert "1 of 2" in frame_with(socket, "Just added")["html"]


def test_a_card_that_stops_matching_the_filter_is_removed(server, project, member):
    project.send(labels("moves", cwd="/srv/api"))
    with open_socket(server, member, "/ws/board?repository=api") as socket:
        frame_with(socket, "moves")
        project.send(labels("moves", cwd="/srv/web"))
        assert frame_with(socket, '"remove"')["id"] == project.session("moves")["id"]


def test_a_session_goes_quiet_without_any_event(server, project, member):
    with open_socket(server, member) as socket:
        frame_with(socket, '"board"')
        project.send(labels("fading", at=ago(minutes=9, seconds=58)))
        assert "fading" in frame_with(socket, 'data-section=\\"silent')["html"]


@pytest.mark.parametrize("origin", ["https://elsewhere.example", "http://127.0.0.1:1", "null"])
def test_another_origin_is_refused(server, member, origin):
    with pytest.raises(InvalidStatus, match="403"):
        open_socket(server, member, origin=origin)


@pytest.mark.parametrize("path", ["/ws/board", "/ws/nothing"])
def test_nobody_is_refused(server, path):
    with pytest.raises(InvalidStatus, match="403"):
        open_socket(server, None, path)


def test_an_outsider_hears_nothing_of_another_project(server, project, elsewhere, outsider):
    project.send(labels("private", title="Private work"))
    private_id = project.session("private")["id"]
    with pytest.raises(InvalidStatus, match="403"):
        open_socket(server, outsider, f"/ws/sessions/{private_id}")
    with open_socket(server, outsider) as socket:
        heard = [socket.recv(timeout=15), socket.recv(timeout=15)]
        project.send(labels("private", title="More private work"))
        elsewhere.send(labels("own", title="Their own work"))
        while "Their own work" not in heard[-1]:
            heard.append(socket.recv(timeout=15))
    assert not any("rivate" in frame or private_id in frame for frame in heard)


def test_signing_out_closes_the_socket(server, project):
    browser = server.signed_in(project.add_person("reviewer"))
    browser.get("/")
    with open_socket(server, browser) as socket:
        frame_with(socket, '"board"')
        browser.post("/accounts/logout/", headers={"X-CSRFToken": browser.cookies["todoboard_csrf"]})
        with pytest.raises(ConnectionClosed):
            frame_with(socket, "never sent")
