import json

import pytest
from pydantic import BaseModel

from tests.support.events import todos
from tests.support.server import eventually
from tests.tools.doors import steps_of
from todoboard.client.errors import KeyRefusedError
from todoboard.client.toolkit import ServerStore, TodoList, TodoToolkit, list_from_transcript


def steps(held):
    return [(todo.content, todo.status) for todo in held]


class FileStore:
    def __init__(self, path):
        self.path = path

    def load(self):
        return TodoList.model_validate_json(self.path.read_text()) if self.path.exists() else None

    def save(self, todo_list):
        self.path.write_text(todo_list.model_dump_json())


def openai_turn(call_id, name, arguments, output=None):
    call = {"id": call_id, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
    result = [] if output is None else [{"role": "tool", "tool_call_id": call_id, "content": output}]
    return [{"role": "assistant", "content": None, "tool_calls": [call]}, *result]


def test_it_works_with_no_server_and_says_nothing_of_it(caplog):
    toolkit = TodoToolkit()
    assert steps(toolkit.call("todo_write", json.dumps({"todos": todos("> A")})).todos) == [("A", "in_progress")]
    assert (toolkit.reporter, caplog.records) == (None, [])


def test_it_reports_when_a_server_is_configured(project, machine, monkeypatch):
    monkeypatch.setenv("TODOBOARD_URL", project.server.url)
    monkeypatch.setenv("TODOBOARD_KEY", project.write_key)
    toolkit = TodoToolkit("tree", tool_name="plan")
    toolkit.call("plan_add", {"title": "A"})
    toolkit.call("plan_update", {"id": "9", "status": "done"})
    toolkit.reminder()
    assert toolkit.reporter.flush(60)
    document = eventually(lambda: project.session(toolkit.session))
    assert (document["tool_calls"], steps_of(document["todos"])) == (2, [("A", "pending")])


def test_definitions_come_in_each_providers_shape_under_the_chosen_name():
    toolkit = TodoToolkit(tool_name="plan")
    [anthropic] = toolkit.anthropic_tools()
    function = {"name": "plan", "description": anthropic["description"], "parameters": anthropic["input_schema"]}
    assert anthropic.keys() == {"name", "description", "input_schema"}
    assert toolkit.openai_tools() == [{"type": "function", "function": function}]
    assert toolkit.openai_tools(responses=True) == [{"type": "function", "strict": False, **function}]
    assert (toolkit.handles("plan"), toolkit.handles("todo_write")) == (True, False)
    assert toolkit.call("todo_write", {"todos": []}).is_error
    assert "`plan`" in toolkit.guidance


def test_guidance_can_be_custom_or_none_and_reminders_off():
    assert (TodoToolkit(guidance="Plan.").guidance, TodoToolkit(guidance=False).guidance) == ("Plan.", "")
    quiet = TodoToolkit(reminders=False)
    quiet.call("todo_write", {"todos": todos("A")})
    assert quiet.reminder() is None


def test_the_reminder_follows_the_messages_and_never_joins_them():
    toolkit, messages = TodoToolkit(), [{"role": "user", "content": "Go"}]
    toolkit.call("todo_write", {"todos": todos("A")})
    *prefix, reminder = toolkit.with_reminder(messages)
    assert prefix == messages == [{"role": "user", "content": "Go"}]
    assert "[ ] A" in reminder["content"]


def test_a_refusal_is_no_update():
    toolkit = TodoToolkit("capped", remind_after=1)
    toolkit.reminder()
    toolkit.call("todo", {})
    assert toolkit.reminder()


def test_the_callback_gets_the_list_after_each_change_only():
    seen = []
    toolkit = TodoToolkit("tree", on_change=lambda held: seen.append(steps(held)))
    toolkit.call("todo_add", {"title": "A"}, call_id="c1")
    toolkit.call("todo_list")
    toolkit.call("todo_update", {"id": "2", "status": "done"})
    toolkit.call("todo_update", {"id": "1", "status": "done"})
    toolkit.call("todo_add", {"title": "A"}, call_id="c1")
    assert seen == [[("A", "pending")], [("A", "completed")]]


def test_an_id_that_comes_again_with_another_call_is_no_retry():
    toolkit = TodoToolkit("tree")
    for title in "ABA":
        toolkit.call("todo_add", {"title": title}, call_id="call_0")
    assert [todo.content for todo in toolkit.todos] == ["A", "B", "A"]


async def test_calls_and_reminders_can_be_awaited():
    toolkit = TodoToolkit()
    assert not (await toolkit.acall("todo_write", {"todos": todos("A")})).is_error
    assert "[ ] A" in await toolkit.areminder()


def test_a_store_of_ones_own_keeps_the_list(tmp_path):
    TodoToolkit("tree", store=FileStore(tmp_path / "list.json")).call("todo_add", {"title": "A"})
    later = TodoToolkit("tree", store=FileStore(tmp_path / "list.json"))
    assert [todo.id for todo in later.call("todo_add", {"title": "B"}).todos] == ["1", "2"]


def test_the_server_store_has_the_list_before_the_first_call_of_a_restarted_agent(project):
    def toolkit(key=project.write_key):
        return TodoToolkit(session="restarted", store=ServerStore(url=project.server.url, key=key), reporter=False)

    toolkit().call("todo_write", {"todos": todos("> A")})
    assert steps(toolkit().todos) == [("A", "in_progress")]
    assert "[>] A" in toolkit().reminder()
    with pytest.raises(KeyRefusedError, match="cannot write"):
        toolkit(project.read_key).call("todo_write", {"todos": []})


def test_only_valid_answered_calls_of_a_transcript_count():
    messages = [
        *openai_turn("c1", "todo_write", {"todos": todos("> A", "> B")}, "ok"),
        *openai_turn("c2", "todo_write", {"todos": todos("! Invalid")}, "ok"),
        *openai_turn("c3", "todo_write", {"todos": todos("Denied")}, "Error: the user said no"),
        *openai_turn("c4", "other_tool", {"todos": []}, "ok"),
        "not a message",
        *openai_turn("c5", "todo_write", {"todos": todos("Never run")}),
    ]
    assert steps(list_from_transcript(messages).todos) == [("A", "in_progress"), ("B", "pending")]


def test_another_agent_takes_over_from_anthropic_messages_that_hold_sdk_objects():
    class ToolUseBlock(BaseModel):
        type: str = "tool_use"
        id: str
        name: str
        input: dict

    first, messages = TodoToolkit("actions", tool_name="plan"), []
    for title in "AB":
        block = ToolUseBlock(id=title, name="plan", input={"action": "add", "description": title})
        result = {"type": "tool_result", "tool_use_id": title, "content": first.call("plan", block.input).output}
        messages += [{"role": "assistant", "content": [block]}, {"role": "user", "content": [result]}]
    second = TodoToolkit("actions", tool_name="plan")
    assert second.restore(messages) == first.todos
    assert not second.call("plan", {"action": "start", "id": first.todos[1].id}).is_error


def test_a_transcript_file_rebuilds_the_list_with_the_ids_that_its_answers_gave(tmp_path):
    path = tmp_path / "messages.json"
    path.write_text(
        json.dumps(
            openai_turn("c1", "todo", {"action": "add", "description": "A"}, "Added: [0a1b2c3d] A")
            + openai_turn("c2", "todo", {"action": "start", "id": "0a1b2c3d"}, "Started: [0a1b2c3d] A")
        )
    )
    [todo] = list_from_transcript(path, "actions").todos
    assert (todo.id, todo.content, todo.status) == ("0a1b2c3d", "A", "in_progress")
