from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.events import todos

ROUTE = "/api/v1/todo_write"


def listed(document):
    return [{"content": todo["content"], "status": todo["status"]} for todo in document["todos"]]


def test_the_answer_names_the_session_and_holds_the_list(server, project):
    answer = project.post(ROUTE, {"session": "a/b", "title": "Ship it", "todos": todos("> One", "Two")}).json()
    assert (answer["revision"], listed(answer)) == (1, todos("> One", "Two"))
    assert answer["url"] == f"{server.url}/sessions/{answer['id']}"
    session = project.session("a/b")
    assert (session["id"], session["title"], session["todos"]) == (answer["id"], "Ship it", answer["todos"])


def test_a_resend_does_not_undo_a_later_write(project):
    first = {"session": "resend", "id": "w1", "todos": todos("One")}
    project.post(ROUTE, first)
    project.post(ROUTE, {"session": "resend", "id": "w2", "todos": todos("x One")})
    answer = project.post(ROUTE, first).json()
    assert (answer["revision"], listed(answer)) == (2, todos("x One"))
    assert project.session("resend")["tool_calls"] == 2


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({}, "todos"),
        ({"todos": "[{"}, "todos"),
        ({"todos": [{"status": "done"}]}, "content"),
        ({"todos": todos(*["Step"] * 501)}, "500"),
    ],
    ids=["missing", "broken", "no-text", "too-many"],
)
def test_an_unreadable_list_is_refused_and_logged_and_the_list_stays(project, fields, named, request):
    name = request.node.name
    project.post(ROUTE, {"session": name, "todos": todos("One")})
    for _ in range(2):
        answer = project.post(ROUTE, {"session": name, "id": "bad", **fields})
        assert answer.status_code == 422
        assert named in answer.json()["detail"]
    session = project.session(name)
    assert (listed(session), session["tool_calls"]) == (todos("One"), 2)


def test_a_subagent_has_its_own_list(project):
    project.post(ROUTE, {"session": "family", "todos": todos("Lead")})
    answer = project.post(ROUTE, {"session": "family", "agent": "scout", "todos": todos("Look")}).json()
    session = project.session("family")
    [subagent] = session["subagents"]
    assert (listed(session), listed(subagent), subagent["id"]) == (todos("Lead"), todos("Look"), answer["id"])


def test_concurrent_writes_each_get_their_own_revision_back(project):
    def write(number):
        return project.post(ROUTE, {"session": "busy", "todos": todos(f"x Step {number}")}).json()

    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(write, range(24)))
    assert [listed(answer) for answer in answers] == [todos(f"x Step {number}") for number in range(24)]
    assert sorted(answer["revision"] for answer in answers) == list(range(1, 25))


def test_a_session_belongs_to_its_first_writer(server, project):
    key = server.output_of(
        "key", "create", "--scope", "write", "--project", project.name, "--user", project.add_person()
    )
    personal = {"Authorization": f"Bearer {key}"}
    assert project.post(ROUTE, {"session": "mine", "todos": todos("Mine")}, personal).status_code == 200
    assert project.post(ROUTE, {"session": "mine", "todos": []}).status_code == 403
    events = [{"session": "mine", "agent": "a", "type": "session"}, {"session": "free", "type": "session"}]
    answer = project.post("/api/v1/events", {"events": events}).json()
    assert (answer["accepted"], answer["rejected"][0]["index"]) == (1, 0)
    session = project.session("mine")
    assert (listed(session), session["person"]) == (todos("Mine"), f"{project.name}-viewer")
