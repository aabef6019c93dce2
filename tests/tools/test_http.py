import jsonschema
import pytest

from tests.support.events import todos
from tests.tools.doors import HttpDoor, McpDoor, rpc, steps_of
from todoboard.tools.styles import STYLES

WRITE = "/api/v1/tools/replace/todo_write"


@pytest.fixture(scope="module")
def ana(project):
    """Headers with a write key of another person in the same project."""
    name = project.add_person("reviewer")
    key = project.server.output_of("key", "create", "--scope", "write", "--project", project.name, "--user", name)
    return {"Authorization": f"Bearer {key}"}


def test_a_call_answers_with_the_output_the_list_and_the_reminder(project):
    answer = project.post(WRITE, {"session": "shape", "input": {"todos": todos("> A")}}).json()
    assert answer.keys() == {"output", "is_error", "todos", "reminder"}
    assert answer["reminder"].startswith("<system-reminder>")
    assert project.post("/api/v1/reminders/replace", {"session": "shape"}).json() == {"reminder": answer["reminder"]}


@pytest.mark.parametrize("style", STYLES)
def test_an_agents_key_gets_the_definitions_and_guidance(project, style):
    answer = project.server.http.get(f"/api/v1/tools/{style}", headers={"Authorization": f"Bearer {project.write_key}"})
    assert answer.json() == project.get(f"/api/v1/tools/{style}")
    assert "three or more steps" in answer.json()["guidance"]
    for tool in answer.json()["tools"]:
        jsonschema.Draft202012Validator.check_schema(tool["input_schema"])
        assert f"`{tool['name']}`" in answer.json()["guidance"]
    assert "$ref" not in answer.text
    assert project.server.http.get(f"/api/v1/tools/{style}").status_code == 401


@pytest.mark.parametrize(
    ("path", "body", "status", "words"),
    [
        ("/api/v1/tools/kanban/todo", {"session": "s"}, 404, "replace, actions, tree"),
        ("/api/v1/tools/tree/todo", {"session": "s"}, 404, "todo_add, todo_list"),
        (WRITE, {"input": {}}, 422, "session"),
        (WRITE, {"session": "s" * 257}, 422, "256"),
        (WRITE, {"session": "s", "settings": {"max_items": 0}}, 422, "settings.max_items"),
        ("/api/v1/reminders/capped", {"session": "s", "rounds_since_update": -1}, 422, "rounds_since_update"),
    ],
)
def test_a_bad_request_names_its_cause(project, path, body, status, words):
    answer = project.post(path, body)
    assert (answer.status_code, answer.headers["content-type"]) == (status, "application/problem+json")
    assert words in answer.json()["detail"]


def test_input_nested_too_deep_is_a_422(project):
    for depth in (100, 101, 5000):
        body = b'{"session": "deep", "input": %b}' % (b"[" * depth + b"]" * depth)
        answer = project.post(WRITE, content=body)
        assert answer.json()["is_error"] if depth == 100 else answer.status_code == 422


def test_arguments_may_come_as_the_json_text_that_the_model_wrote(project):
    door = HttpDoor(project, "replace")
    assert door.call("todo_write", '{"todos": "[{\\"content\\": \\"A\\\\u0000\\"}]"}').steps == [("A\ufffd", "pending")]
    assert door.call("todo_write", '{"todos": [').is_error


def test_a_list_holds_at_most_500_todos(project):
    door = HttpDoor(project, "replace")
    assert door.call("todo_write", {"todos": todos(*map(str, range(501)))}).output == "Max 500 todos allowed"


def test_a_secret_is_redacted_alike_in_the_answer_and_on_the_board(project):
    door = HttpDoor(project, "actions")
    said = door.call("todo", {"action": "add", "description": "Use ghp_" + "a1" * 18})
    assert said.steps == steps_of(door.document()["todos"]) == [("Use [redacted GitHub token]", "pending")]


def test_a_retry_gets_the_first_answer_whatever_it_sends(project):
    door = HttpDoor(project, "replace")
    first = door.call("todo_write", {"todos": todos("A")}, call_id="c1")
    assert door.call("todo_write", {"todos": todos("B")}, call_id="c1") == first
    assert door.document()["tool_calls"] == 1


def test_a_call_that_a_hook_reports_under_the_same_id_counts_once(project):
    door = HttpDoor(project, "tree")
    said = door.call("todo_add", {"title": "A"}, call_id="c1")
    call = {"call_id": "c1", "tool": "todo_add", "input": {"title": "A"}, "output": said.output}
    project.send({"session": door.session, "type": "tool_call", "feed": "hook", **call})
    assert (door.document()["tool_calls"], steps_of(door.document()["todos"])) == (1, [("A", "pending")])


def test_a_subagent_has_a_list_of_its_own(project):
    for agent, title in [(None, "Parent's"), ("helper", "Helper's")]:
        answer = project.post(
            "/api/v1/tools/tree/todo_add", {"session": "family", "agent": agent, "input": {"title": title}}
        )
        assert steps_of(answer.json()["todos"]) == [(title, "pending")]
    assert steps_of(project.session("family")["subagents"][0]["todos"]) == [("Helper's", "pending")]


def test_nobody_else_can_use_or_read_a_sessions_list(project, ana):
    door = HttpDoor(project, "replace", name="private")
    door.call("todo_write", {"todos": todos("Mine")}, call_id="c1")
    for path in (WRITE, "/api/v1/reminders/replace", "/api/v1/lists/replace"):
        assert project.post(path, {"session": door.session, "call_id": "c1"}, ana).status_code == 403
    assert project.post("/api/v1/lists/replace", {"session": "anas", "list": "private"}, ana).json() == {"todos": []}
    params = {"name": "todo_write", "arguments": {"todos": []}}
    assert rpc(project, "replace", "tools/call", params, ana | {"Todoboard-Session": door.session}).json()["result"][
        "isError"
    ]
    assert steps_of(door.document()["todos"]) == [("Mine", "pending")]


def test_http_and_mcp_share_a_sessions_list(project):
    http = HttpDoor(project, "tree")
    http.call("todo_add", {"title": "A"})
    McpDoor(project, "tree", http.session).call("todo_add", {"title": "B"})
    assert len(http.call("todo_list").todos) == 2
    assert http.document()["tool_calls"] == 3


def test_the_routes_are_in_the_openapi_description(project):
    schema = project.get("/api/v1/openapi.json")
    paths = {"/api/v1/tools/{style}", "/api/v1/tools/{style}/{tool}", "/api/v1/reminders/{style}", "/mcp/{style}"}
    assert paths <= schema["paths"].keys()
    assert {"ToolCallBody", "ToolAnswer", "Todo"} <= schema["components"]["schemas"].keys()
