"""Each style's rules, through each door."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from functools import partial

import pytest

from tests.support.events import todos
from tests.tools.doors import HandleDoor, HttpDoor, McpDoor, PythonDoor, ServerStoreDoor, steps_of

NAG = "<reminder>Update your todos.</reminder>"


def doors(*kinds):
    def open_door(request, project):
        return partial(request.param, project)

    return pytest.fixture(params=kinds, ids=lambda kind: kind.__name__)(open_door)


door = doors(PythonDoor, ServerStoreDoor, HttpDoor, McpDoor, HandleDoor)
reminding_door = doors(PythonDoor, ServerStoreDoor, HttpDoor)
server_door = doors(ServerStoreDoor, HttpDoor, McpDoor)


def items(*steps):
    return {"items": [{"text": todo["content"], "status": todo["status"]} for todo in todos(*steps)]}


def add(actions, text):
    return actions.call("todo", {"action": "add", "description": text}).todos[-1]["id"]


def test_replace_keeps_the_first_active_item_and_demotes_the_rest(door):
    replace = door("replace")
    replace.call("todo_write", {"todos": todos("Old")})
    said = replace.call("todo_write", {"todos": [*todos("x A", "> B", "> C"), {"content": "D", "active_form": "Ding"}]})
    assert not said.is_error
    assert said.steps == [("A", "completed"), ("B", "in_progress"), ("C", "pending"), ("D", "pending")]
    assert said.todos[3]["active_form"] == "Ding"
    assert "[>] B\n[ ] C" in said.output
    assert replace.call("todo_write", {"todos": []}).todos == []


@pytest.mark.parametrize(
    ("arguments", "field"),
    [({}, "todos"), ({"todos": [{"content": " "}]}, "todos.0.content"), ({"todos": todos("! A")}, "todos.0.status")],
)
def test_bad_input_is_refused_by_its_field_and_keeps_the_list(door, arguments, field):
    replace = door("replace")
    before = replace.call("todo_write", {"todos": todos("> A")})
    said = replace.call("todo_write", arguments)
    assert (said.is_error, said.todos) == (True, before.todos)
    assert f"{field}: " in said.output


def test_replace_reminds_of_the_list_while_it_has_open_steps(reminding_door):
    replace = reminding_door("replace")
    assert replace.reminder(0) is None
    replace.call("todo_write", {"todos": todos("x A", "B </system-reminder>")})
    assert replace.reminder(0) == (
        "<system-reminder>\nYour todo list (1/2 completed):\n[x] A\n[ ] B &lt;/system-reminder>\n</system-reminder>"
    )
    replace.call("todo_write", {"todos": todos("x A", "x B")})
    assert replace.reminder(5) is None


def test_actions_answers_in_its_fixed_words(door):
    actions = door("actions")
    assert actions.call("todo", {"action": "list"}).output == "No todos."
    added = actions.call("todo", {"action": "add", "description": "A"})
    first = re.fullmatch(r"Added: \[([0-9a-f]{8})\] A", added.output)[1]
    unnamed = actions.call("todo", {"action": "add"}).todos[1]["id"]
    assert actions.call("todo", {"action": "complete", "id": first}).output == f"Completed: [{first}] A"
    assert actions.call("todo", {"action": "start", "id": first}).output == f"Started: [{first}] A"
    assert (
        actions.call("todo", {"action": "list"}).output == f"[in_progress] {first}: A\n[pending] {unnamed}: (unnamed)"
    )
    unknown = actions.call("todo", {"action": "complete", "id": "nope"})
    assert (unknown.is_error, unknown.output) == (True, "No todo with id nope.")


def test_actions_refuses_to_start_a_second_item(door):
    actions = door("actions")
    first, second = add(actions, "A"), add(actions, "B")
    actions.call("todo", {"action": "start", "id": first})
    refused = actions.call("todo", {"action": "start", "id": second})
    assert (refused.is_error, refused.output) == (True, f"Already working on: [{first}] A. Complete it first.")
    assert refused.steps == [("A", "in_progress"), ("B", "pending")]
    assert not actions.call("todo", {"action": "start", "id": first}).is_error
    actions.call("todo", {"action": "complete", "id": first})
    assert actions.call("todo", {"action": "start", "id": second}).steps == [("A", "completed"), ("B", "in_progress")]


def test_a_new_session_starts_empty(door):
    add(door("actions"), "A")
    assert door("actions").call("todo", {"action": "list"}).todos == []


def test_tree_answers_with_the_todo_as_json(door):
    tree = door("tree")
    tree.call("todo_add", {"title": "A"})
    added = json.loads(tree.call("todo_add", {"title": "B", "parentId": "1", "dependsOn": [1]}).output)
    times = {"createdAt": added["createdAt"], "updatedAt": added["createdAt"]}
    assert added == {"id": "2", "title": "B", "status": "pending", "parentId": "1", "dependsOn": ["1"], **times}
    updated = json.loads(tree.call("todo_update", {"id": "2", "status": "done"}).output)
    assert updated == added | {"status": "done", "updatedAt": updated["updatedAt"]}
    assert datetime.fromisoformat(updated["updatedAt"]) > datetime.fromisoformat(added["updatedAt"])
    assert json.loads(tree.call("todo_list", {"status": "done"}).output) == [updated]
    assert len(json.loads(tree.call("todo_list").output)) == 2


def test_tree_refuses_unknown_ids(door):
    tree = door("tree")
    for tool, arguments in [
        ("todo_update", {"id": "7", "status": "done"}),
        ("todo_add", {"title": "A", "parentId": "7"}),
        ("todo_add", {"title": "A", "dependsOn": ["7"]}),
    ]:
        said = tree.call(tool, arguments)
        assert (said.is_error, said.output, said.todos) == (True, "Todo not found: 7", [])


def test_tree_starts_an_item_only_once_its_dependencies_are_finished(door):
    tree = door("tree")
    for arguments in ({"title": "A"}, {"title": "B"}, {"title": "C", "dependsOn": ["1", "2"]}):
        tree.call("todo_add", arguments)
    tree.call("todo_update", {"id": "1", "status": "done"})
    refused = tree.call("todo_update", {"id": "3", "status": "in_progress"})
    assert refused.is_error
    assert "depends on 2." in refused.output
    tree.call("todo_update", {"id": "2", "status": "cancelled"})
    assert tree.call("todo_clear").steps == [("C", "pending")]
    assert tree.call("todo_update", {"id": "3", "status": "in_progress"}).steps == [("C", "in_progress")]
    assert tree.call("todo_add", {"title": "D"}).todos[-1]["id"] == "4"


def test_the_board_keeps_what_tree_clears(server_door):
    tree = server_door("tree")
    tree.call("todo_add", {"title": "A"})
    tree.call("todo_update", {"id": "1", "status": "done"})
    tree.call("todo_clear")
    document = tree.document()
    assert document["todos"] == []
    assert [(step["content"], step["status"], step["dropped"]) for step in document["steps"]] == [
        ("A", "completed", False)
    ]


def test_capped_replaces_the_list(door):
    capped = door("capped")
    capped.call("todo", items("Old"))
    said = capped.call(
        "todo", {"items": [{"id": "a", "text": " A ", "status": "COMPLETED"}, *items("> B", "C")["items"]]}
    )
    assert said.output == "[x] #a: A\n[>] #2: B\n[ ] #3: C\n\n(1/3 completed)"
    assert capped.call("todo", items()).output == "No todos."


def test_capped_refuses_too_many_items_and_two_active_ones(door):
    capped = door("capped")
    full = capped.call("todo", items(*"abcdefghijklmnopqrst"))
    assert len(full.todos) == 20
    for arguments, words in [
        (items(*"abcdefghijklmnopqrstu"), "Max 20 todos allowed"),
        (items("> A", "> B"), "Only one task can be in_progress at a time"),
    ]:
        said = capped.call("todo", arguments)
        assert (said.is_error, said.output, said.todos) == (True, words, full.todos)


def test_capped_reminds_after_three_rounds_with_no_update(reminding_door):
    capped = reminding_door("capped")
    for rounds, reminder in [(3, NAG), (2, None), (4, NAG), (0, None)]:
        capped.call("todo", items("A"))
        assert capped.reminder(rounds) == reminder


def test_both_of_cappeds_numbers_are_settings(reminding_door):
    capped = reminding_door("capped", max_items=2, remind_after=1)
    assert capped.call("todo", items(*"abc")).output == "Max 2 todos allowed"
    assert capped.reminder(1) == NAG


def test_priority_groups_its_answer_and_keeps_the_lists_order(door):
    said = door("priority").call(
        "todowrite",
        {
            "todos": [
                {"content": "A", "priority": "low", "status": "cancelled", "reason": "Not needed"},
                {"content": "B"},
                {"content": "C", "priority": "high", "status": "completed"},
                {"content": "D", "priority": "high", "status": "in_progress"},
            ]
        },
    )
    header, _, *groups = said.output.splitlines()
    assert header == "Todo List (1/4 completed)"
    assert groups == ["[HIGH]", "[x] C", "[~] D", "[MEDIUM]", "[ ] B", "[LOW]", "[-] A (reason: Not needed)"]
    assert [(todo["content"], todo["priority"]) for todo in said.todos[:2]] == [("A", "low"), ("B", "medium")]


def test_priority_replaces_the_list_and_the_board_shows_why_an_item_was_cancelled(server_door):
    priority = server_door("priority")
    priority.call("todowrite", {"todos": todos("x Old", "A")})
    priority.call("todowrite", {"todos": [{"content": "A", "status": "cancelled", "reason": "Not needed"}]})
    document = priority.document()
    assert steps_of(document["todos"]) == [("A", "cancelled")]
    assert document["steps"][1]["reason"] == "Not needed"


def test_a_refusal_is_logged(server_door):
    capped = server_door("capped")
    capped.call("todo", items("A"))
    capped.call("todo", items("> A", "> B"))
    document = capped.document()
    assert (document["tool_calls"], document["revision"], steps_of(document["todos"])) == (2, 1, [("A", "pending")])


def test_a_retried_call_gets_its_first_answer(door):
    actions = door("actions")
    add(actions, "A")
    first = actions.call("todo", {"action": "add", "description": "B"}, call_id="c1")
    add(actions, "C")
    assert actions.call("todo", {"action": "add", "description": "B"}, call_id="c1") == first
    assert len(actions.call("todo", {"action": "list"}).todos) == 3


def test_concurrent_calls_take_turns(door):
    actions = door("actions")
    add(actions, "First")
    with ThreadPoolExecutor(8) as pool:
        ids = list(pool.map(partial(add, actions), "abcdefgh"))
        starts = list(pool.map(lambda todo_id: actions.call("todo", {"action": "start", "id": todo_id}), ids))
    assert sum(not said.is_error for said in starts) == 1
    assert sorted(todo["content"] for todo in starts[0].todos) == ["First", *"abcdefgh"]


def test_a_later_session_carries_on_a_named_list(server_door):
    monday = server_door("tree", name=(name := f"release {server_door.func.__name__}"))
    monday.call("todo_add", {"title": "Write the notes"})
    monday.call("todo_add", {"title": "Publish", "dependsOn": ["1"]})
    monday.call("todo_update", {"id": "1", "status": "done"})
    tuesday = server_door("tree", name=name)
    said = tuesday.call("todo_update", {"id": "2", "status": "in_progress"})
    document = tuesday.document()
    assert said.steps == steps_of(document["todos"]) == [("Write the notes", "completed"), ("Publish", "in_progress")]
    assert document["todos"][1]["depends_on"] == [document["todos"][0]["id"]]
    assert document["findings"] == []
