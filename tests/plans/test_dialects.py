import json

import pytest

from tests.plans.folding import kinds, todos

TWO_ACTIVE = {"todos": todos("> Encode", "> Ship")}


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("TodoWrite", {"todos": todos("x Encode", "> Ship")}),
        ("mcp__todoboard__todo_write", {"todos": json.dumps(todos("x Encode", "> Ship"))}),
        ("mcp_my_server_todowrite", {"todos": repr(todos("x Encode", "> Ship"))}),
        ("todoboard_todo", {"items": [{"text": "Encode", "status": "DONE"}, {"text": "Ship", "status": "active"}]}),
        ("functions.update_plan", '{"plan": [{"step":"Encode","status":"done"}, {"step":"Ship","status":"active"}]}'),
        ("manage_todo_list", {"todoList": [{"title": "Encode", "status": "done"}, *todos("> Ship")]}),
        ("write_plan", {"items": todos("x Encode", "> Ship")}),
        ("update_todo_list", {"todos": "[x] Encode\n[-] Ship"}),
        ("todo__todo_write", {"content": "Notes first\n- [x] Encode\n\n- [~] Ship"}),
        ("execute_command", {"command": "ls", "task_progress": "- [x] Encode\n- [-] Ship"}),
        ("session/update", {"sessionUpdate": "plan", "entries": todos("x Encode", "> Ship")}),
        ("session/update", {"sessionUpdate": "plan_update", "plan": {"entries": todos("x Encode", "> Ship")}}),
        ("session/update", {"sessionUpdate": "plan_update", "plan": {"content": "- [x] Encode\n- [~] Ship"}}),
    ],
)
def test_each_spelling_of_a_whole_list_reads_the_same(agent, tool, arguments):
    agent.call(tool, arguments)
    assert agent.list == ["x Encode", "> Ship"]


def test_codex_ticks_with_a_boolean(agent):
    agent.call("todo_list", {"items": [{"text": "Encode", "completed": True}, {"text": "Ship", "completed": False}]})
    assert agent.list == ["x Encode", "Ship"]


@pytest.mark.parametrize(
    "answer",
    [
        "Error: Max 20 todos allowed",
        "Only one task can be in_progress at a time",
        "failed to parse function arguments: unknown variant",
        "unsupported call: update_plan",
        "Plan not updated: Plan has a dependency cycle.",
        "User declined to update the todoList.",
        "<tool_use_error>InputValidationError</tool_use_error>",
        '[{"type": "text", "text": "Error: no"}]',
    ],
)
def test_a_refusal_in_plain_text_leaves_the_list(agent, answer):
    assert agent.call("todo_write", TWO_ACTIVE, answer).effect == "refused"
    assert agent.list == []


@pytest.mark.parametrize("tool", ["todo_write", "keep_track"])
@pytest.mark.parametrize(
    "result",
    [
        {"output": "Updated todo list:\n[~] Encoding\n[ ] Ship"},
        {"data": [todo | {"active_form": None} for todo in todos("> Encode", "Ship")]},
    ],
)
def test_a_demotion_is_read_from_the_result_even_if_the_tool_is_renamed(agent, tool, result):
    agent.call(tool, TWO_ACTIVE, **result)
    assert agent.list == ["> Encode", "Ship"]


def test_an_answer_grouped_by_priority_neither_reorders_nor_demotes(agent):
    sent = [{"content": "Encode", "status": "in_progress", "priority": "low"}, *todos("> Ship")]
    sent.append({"content": "Polish", "status": "cancelled", "reason": "Out of scope"})
    agent.call(
        "todowrite", {"todos": sent}, "Todo List (0/3 completed)\n[MEDIUM]\n[~] Ship\n[-] Polish\n[LOW]\n[~] Encode"
    )
    assert agent.list == ["> Encode", "> Ship", "- Polish"]
    assert (agent.step("Encode").priority, agent.step("Polish").reason) == ("low", "Out of scope")


def test_another_tool_that_takes_todos_is_not_the_plan(agent):
    assert agent.call("mcp__shopping__save", TWO_ACTIVE, "Saved 2").effect == "unchanged"
    assert agent.call("add_task", {"content": "Buy milk"}, "Task created").effect == "unchanged"


def test_the_stated_reason_is_kept_for_the_revision_and_the_step_that_left(agent):
    agent.write("Encode", "Ship")
    outcome = agent.call("update_plan", {"plan": todos("Encode"), "explanation": "Not ours to ship."})
    assert outcome.note == agent.step("Ship").reason == "Not ours to ship."


def test_reading_the_list_writes_nothing(agent):
    agent.write("Encode")
    assert agent.call("manage_todo_list", {"operation": "read", "todoList": []}).effect == "unchanged"


def test_indented_boxes_are_sub_steps(agent):
    agent.call("todo_write", {"content": "- [ ] Encode\n  - [x] Quote\n- [ ] Ship"})
    assert [step.parent for step in agent.plan.todos] == [None, agent.step("Encode").id, None]


def test_a_list_that_the_user_edited_is_read_from_the_answer(agent):
    agent.call("update_todo_list", {"todos": "[ ] Encode\n[ ] Ship"}, "User edits todo:\n\n[ ] Encode")
    assert agent.list == ["Encode"]


def test_dependencies_that_are_left_out_keep_their_value(agent):
    encode, ship = {"id": "a", "content": "Encode"}, {"id": "b", "content": "Ship"}
    agent.call("todo_write", {"todos": [encode, ship | {"blockedBy": ["a", "unknown"]}]})
    agent.call("todo_write", {"todos": [encode | {"status": "completed"}, ship]})
    assert agent.step("Ship").depends_on == (agent.step("Encode").id,)


def test_a_merge_patches_by_id(agent):
    agent.call("todo_write", {"todos": [{"id": "a", "content": "Encode"}, {"id": "b", "content": "Ship"}]})
    agent.call("todo_write", {"merge": True, "todos": [{"id": "a", "status": "done"}, {"id": "c", "content": "Tell"}]})
    assert agent.list == ["x Encode", "Ship", "Tell"]


@pytest.mark.parametrize("tool", ["todo", "keep_track"])
def test_actions_take_their_ids_from_the_answers(agent, tool):
    agent.call(tool, {"action": "add", "description": "Encode"}, "Added: [8028d4f6] Encode")
    agent.call(tool, {"action": "add", "description": "Ship"}, "Added: [082c5f08] Ship")
    agent.call(tool, {"action": "start", "id": "8028d4f6"}, "Started: [8028d4f6] Encode")
    agent.call(tool, {"action": "start", "id": "082c5f08"}, "Already working on: [8028d4f6] Encode. Complete it first.")
    agent.call(tool, {"action": "complete", "id": "00000000"}, "No todo with id 00000000.")
    assert agent.list == ["> Encode", "Ship"]


def test_actions_joined_midway_learn_steps_from_the_answers(agent):
    agent.call("todo", {"action": "complete", "id": "8028d4f6"}, "Completed: [8028d4f6] Encode")
    agent.call("todo", {"action": "list"}, "[completed] 8028d4f6: Encode\n[pending] 082c5f08: Ship")
    assert agent.list == ["x Encode", "Ship"]


def test_a_tree_keeps_parents_and_dependencies_and_clearing_it_drops_nothing(agent):
    agent.call("todo_add", {"title": "Encode"}, '{"id": "1", "title": "Encode", "status": "pending"}')
    agent.call("todo_add", {"title": "Ship", "parentId": "1", "dependsOn": ["1"]}, '{"id": "2", "title": "Ship"}')
    assert agent.step("Ship").depends_on == (agent.step("Ship").parent,) == (agent.step("Encode").id,)
    agent.call("todo_update", {"id": "1", "status": "done"}, '{"id": "1", "title": "Encode", "status": "done"}')
    assert agent.call("todo_list", {"status": "cancelled"}, "[]").effect == "unchanged"
    assert kinds(agent.call("todo_clear", {}, "Cleared all completed todos.")) == ["cleared"]
    assert agent.list == ["Ship"]


def create_task(agent, number, subject, **timing):
    return agent.call("TaskCreate", {"subject": subject}, f"Task #{number} created successfully: {subject}", **timing)


def test_a_task_update_that_did_not_succeed_is_refused(agent):
    outcome = agent.call("TaskUpdate", {"taskId": "9"}, data={"success": False, "error": "Task not found"})
    assert (outcome.effect, outcome.note) == ("refused", "Task not found")


def test_tasks_block_each_other_in_either_direction(agent):
    for number, subject in enumerate(["Encode", "Review", "Ship"], 1):
        create_task(agent, number, subject)
    agent.call("TaskUpdate", {"taskId": "3", "addBlockedBy": ["1"]})
    agent.call("TaskUpdate", {"task_id": 2, "addBlocks": ["3"]})
    assert agent.step("Ship").depends_on == (agent.step("Encode").id, agent.step("Review").id)


def test_task_ids_that_restart_begin_a_new_list_without_blame(agent):
    create_task(agent, 1, "Encode")
    assert kinds(create_task(agent, 1, "Ship")) == ["added", "cleared"]
    agent.call("TaskUpdate", {"taskId": "1", "status": "completed"})
    assert agent.list == ["x Ship"]


def test_a_task_listing_fills_in_what_we_missed(agent):
    create_task(agent, 2, "Ship")
    agent.call("TaskList", {}, "#2 [completed] Ship\n#3 [pending] Tell [blocked by #2]")
    assert agent.list == ["x Ship", "Tell"]


def test_a_stale_task_listing_undoes_nothing(agent):
    create_task(agent, 1, "Encode")
    create_task(agent, 2, "Polish")
    agent.call("TaskUpdate", {"taskId": "1", "status": "completed"})
    agent.call("TaskUpdate", {"taskId": "2", "status": "deleted"}, seconds=0)
    create_task(agent, 3, "Ship", seconds=0)
    assert agent.call("TaskList", {}, "#1 [in_progress] Encode\n#2 [pending] Polish", seconds=0).effect == "unchanged"


def test_the_gemini_tracker(agent):
    agent.call("tracker_create_task", {"title": "Encode", "description": "As CSV"}, "Created task 532fee: Encode")
    agent.call("tracker_create_task", {"title": "Ship", "description": "Soon"}, "Created task 0a1b2c: Ship")
    agent.call("tracker_add_dependency", {"taskId": "0a1b2c", "dependencyId": "532fee"})
    agent.call("tracker_update_task", {"id": "532fee", "status": "closed", "description": "Done"})
    assert agent.list == ["x Encode", "Ship"]
    assert agent.step("Ship").depends_on == (agent.step("Encode").id,)


def test_rusty_operations_are_read_from_the_answer(agent):
    operation = {"action": "abandon", "id": "T1.1", "reason": "Not needed"}
    agent.call("todowrite", {"operation": operation}, "T1 (in_progress) — Encode\n  T1.1 (abandoned) — Quote")
    assert agent.list == ["> Encode", "- Quote"]
    assert (agent.step("Quote").parent, agent.step("Quote").reason) == (agent.step("Encode").id, "Not needed")


def test_the_one_item_tools_of_pydantic_ai(agent):
    agent.call("write_todos", {"todos": todos("Encode")}, "Updated 1 todos: 1 pending")
    agent.call("read_todos", {}, "Current todos:\n1. [ ] [aaaa1111] Encode")
    added = "Added subtask 'Quote' with ID: bbbb2222 (parent: aaaa1111)"
    agent.call("add_subtask", {"parent_id": "aaaa1111", "content": "Quote"}, added)
    agent.call("update_todo_statuses", {"updates": [{"todo_id": "aaaa1111", "status": "in_progress"}]})
    agent.call("update_todo_status", {"todo_id": "bbbb2222", "status": "in_progress"}, "Cannot start 'Quote'")
    assert agent.list == ["> Encode", "Quote"]
    assert kinds(agent.call("remove_todo", {"todo_id": "bbbb2222"})) == ["dropped"]
