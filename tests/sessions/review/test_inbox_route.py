import pytest

from tests.sessions.review.people import Person
from tests.sessions.review.reviewing import careless_run
from tests.support.events import plan
from tests.support.server import Server

INBOX = "/api/v1/inbox"
EMPTY = {"feedback": [], "second_look": [], "verdict": None, "text": ""}


@pytest.fixture(scope="module")
def ana(project):
    return Person(project)


def test_it_answers_with_feedback_and_the_verdict_and_takes_an_ack(project, ana):
    project.send(plan("team/one", "Read"))
    ana.tell("team/one", "Read the docs first.")
    ana.approve("team/one")

    answer = project.post(INBOX, {"session": "team/one"}).json()

    [item] = answer["feedback"]
    assert (item["author"], item["text"], answer["verdict"]["decision"]) == (
        ana.name,
        "Read the docs first.",
        "approved",
    )
    assert project.post(INBOX, {"session": "team/one", "ack": [item["id"]]}).json()["feedback"] == []


def test_it_is_for_the_callers_own_session_only(server, project, ana):
    project.send(plan("mine", "Read"))
    ana.tell("mine", "Private")
    ask = {"session": "mine", "ack": ["comment-2"]}
    colleague = server.output_of("key", "create", "--scope", "write", "--project", project.name, "--user", ana.name)
    statuses = [
        project.post(INBOX, ask, {"Authorization": f"Bearer {key}"}).status_code
        for key in (colleague, project.read_key, "unknown")
    ]
    assert statuses == [403, 403, 401]
    assert server.project("inbox-elsewhere").post(INBOX, ask).json() == EMPTY
    assert [item["id"] for item in project.post(INBOX, {"session": "mine"}).json()["feedback"]] == ["comment-2"]


@pytest.mark.parametrize(
    ("body", "field"),
    [({}, "session"), ({"session": "x" * 257}, "session"), ({"session": "s", "ack": True}, "ack"), ([], "object")],
)
def test_bad_input_names_its_field(project, body, field):
    answer = project.post(INBOX, body)
    assert (answer.status_code, field in answer.json()["detail"]) == (422, True)


def test_it_is_in_the_openapi_description(project):
    schema = project.get("/api/v1/openapi.json")
    assert "post" in schema["paths"][INBOX]
    assert {"session", "ack"} <= schema["components"]["schemas"]["InboxQuery"]["properties"].keys()


def test_reviews_and_receipts_survive_an_export_and_a_restore(project, ana, tmp_path):
    project.send(*careless_run("moved"))
    session = project.session("moved")
    ana.tell("moved", "Heard", step=session["steps"][0]["id"])
    ana.approve("moved")
    ana.dismiss("moved", session["findings"][0]["id"], "Agreed at stand-up")
    heard = project.post(INBOX, {"session": "moved"}).json()["feedback"]
    project.post(INBOX, {"session": "moved", "ack": [item["id"] for item in heard]})
    ana.tell("moved", "Not yet heard")
    (tmp_path / "one.jsonl").write_text(project.server.output_of("export", session["id"]) + "\n")

    with Server(tmp_path / "other") as other:
        other.output_of("restore", tmp_path / "one.jsonl")
        page = other.start().signed_in().get(f"/sessions/{session['id']}").text

    kept = ("Heard", "Delivered to the agent", "Not yet heard", "Reaches the agent", "Approved", "Agreed at stand-up")
    assert [words for words in (ana.name, *kept) if words not in page] == []
