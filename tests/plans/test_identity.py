import pytest

from tests.plans.folding import Agent, kinds


def numbered(*texts):
    return {"todos": [{"id": number, "content": text} for number, text in enumerate(texts, 1)]}


def test_text_outranks_an_id_that_has_shifted(agent):
    agent.call("todo_write", numbered("Add the button", "Encode the rows"))
    assert kinds(agent.call("todo_write", numbered("Sketch a design", "Add the button", "Encode the rows"))) == [
        "added",
        "edited",
        "edited",
    ]


def test_a_stable_id_carries_a_step_through_any_rewording(agent):
    agent.call("todo_write", numbered("Add the button", "Encode the rows"))
    outcome = agent.call("todo_write", numbered("Add the button", "Serialise as CSV"))
    assert [(change.kind, change.before) for change in outcome.changes] == [("reworded", "Encode the rows")]


def test_a_new_plan_that_reuses_the_numbers_is_not_a_rewording(agent):
    agent.call("todo_write", numbered("Add the button", "Encode the rows"))
    outcome = agent.call("todo_write", numbered("Rotate the logs", "Prune old buckets"))
    assert kinds(outcome) == ["added", "added", "dropped", "dropped"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Run the tests", "Run tests to verify the fix"),
        ("Step 2: Encode the rows", "Step 3: Encode the rows"),
        ("Add retry logic to the webhook sender", "Adding retries to webhook sender (with backoff)"),
        ("修复登录页面的重定向", "修复登录重定向问题"),
    ],
)
def test_similar_wording_is_the_same_step(agent, before, after):
    agent.write(before, "Ship it")
    assert kinds(agent.write(after, "Ship it")) == ["reworded"]


def test_sharing_a_verb_does_not_make_two_steps_one(agent):
    agent.write("Update the changelog")
    assert kinds(agent.write("Update the schema")) == ["added", "dropped"]


def test_merging_steps_drops_none(agent):
    agent.write("Encode the rows", "Escape formulas", "Stream the download")
    agent.write("Encode rows, escape formulas and stream the download")
    assert not any(step.dropped for step in agent.plan.steps)


def test_splitting_a_step_drops_none(agent):
    agent.write("Migrate the users, orders and invoices tables")
    agent.write("Users: copy to new schema", "Orders: copy to new schema", "Invoices: copy to new schema")
    assert not any(step.dropped for step in agent.plan.steps)


def test_a_sibling_that_was_there_all_along_does_not_cover_a_drop(agent):
    agent.write("Add tests for the parser", "Add tests for the lexer")
    assert kinds(agent.write("Add tests for the parser")) == ["dropped"]


def test_finished_steps_are_cleared_and_not_dropped(agent):
    agent.write("x Encode the rows", "- Escape formulas")
    assert kinds(agent.write()) == ["cleared", "cleared"]


def test_a_dropped_step_keeps_its_place_and_can_come_back(agent):
    agent.write("Encode the rows", "Escape formulas", "Ship it")
    agent.write("Encode the rows", "Ship it")
    assert [step.dropped for step in agent.plan.steps] == [False, True, False]
    assert kinds(agent.write("Encode the rows", "Ship it", "Escape formulas")) == ["restored"]
    assert agent.plan.steps_planned == 3


def test_a_deleted_task_is_absorbed_by_successors_created_just_after(agent):
    agent.call("TaskCreate", {"subject": "Migrate users and orders"}, "Task #1 created successfully")
    agent.call("TaskUpdate", {"taskId": "1", "status": "deleted"})
    assert agent.step("Migrate users and orders").dropped
    agent.call("TaskCreate", {"subject": "Copy the users table to the new schema"}, "Task #2 created successfully")
    agent.call("TaskCreate", {"subject": "Copy the orders table to the new schema"}, "Task #3 created successfully")
    assert agent.step("Migrate users and orders").departure == "absorbed"


def test_of_two_steps_with_one_text_the_finished_one_is_the_one_cleared(agent):
    agent.write("x Run the tests", "Run the tests")
    assert kinds(agent.write("Run the tests")) == ["cleared"]


def test_moving_a_step_is_a_revision(agent):
    agent.write("Encode the rows", "Ship it")
    assert kinds(agent.write("Ship it", "Encode the rows")) == ["reordered"]


def test_a_late_call_leaves_the_ids_of_other_steps_alone(agent):
    other = Agent()
    other.write("Sketch a design")
    for each in (agent, other):
        each.write("Sketch a design", "Ship it")
    assert agent.step("Ship it").id == other.step("Ship it").id


@pytest.mark.parametrize(
    ("before", "after", "dropped"),
    [
        ("Implement the minimal fix", "Guard against an empty token", False),
        ("> Rework the cache", "x Key entries by tenant", False),
        ("Run the integration tests", "Run clippy", True),
        ("Run cargo check", "Validate the workspace", False),
        ("Add regression coverage", "Write tests for empty input", False),
        ("Escape formulas", "Update the changelog", True),
        ("> Run the tests", "x Update the changelog", True),
    ],
)
def test_a_step_rewritten_in_place_with_no_shared_word(agent, before, after, dropped):
    agent.write("x Read the module", before, "Ship it")
    agent.write("x Read the module", after, "Ship it")
    assert any(step.dropped for step in agent.plan.steps) == dropped


@pytest.mark.parametrize(
    ("before", "after", "dropped"),
    [
        (["Run mypy"], ["Type-check the package"], []),
        (["Run ruff", "Run mypy", "Run pytest"], ["Run lint, type checks and tests"], []),
        (["Run ruff", "Run mypy", "Run pytest"], ["Run all checks"], []),
        (["Run quality checks"], ["Run ruff", "Run mypy"], []),
        (["Run cargo check"], ["Run cargo test"], []),
        (["Run codegen for the types"], ["Repeat codegen", "Add tests"], []),
        (["Run cargo test --workspace"], ["Run cargo fmt --workspace"], ["Run cargo test --workspace"]),
        (["Run cargo clippy", "Run cargo test"], ["Run cargo clippy and cargo fmt"], ["Run cargo test"]),
        (["Run uv run mypy on src"], ["Run uv run ruff on src"], ["Run uv run mypy on src"]),
    ],
)
def test_a_check_is_known_by_its_kind_and_not_by_its_launcher_or_folder(agent, before, after, dropped):
    agent.write("> Read the module", *before)
    agent.write("x Read the module", *after)
    assert [step.content for step in agent.plan.steps if step.dropped] == dropped
