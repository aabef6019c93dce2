import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.plans.folding import START, Agent, kinds, todos
from todoboard.events.calls import Call
from todoboard.plans.departures import MAX_DEPARTED
from todoboard.plans.fold import concerns_plan, only_plans
from todoboard.plans.plan import Plan


def test_a_call_applies_only_once_its_result_is_known(agent):
    outcome = agent.call("todo_write", {"todos": todos("Ship it")}, finished_at=None)
    assert (outcome.effect, agent.plan) == ("pending", Plan())


def test_only_a_change_makes_a_revision(agent):
    assert agent.write("Ship it").effect == "applied"
    assert agent.write("Ship it").effect == "unchanged"
    assert agent.plan.revision == 1


def test_a_step_takes_its_times_from_the_calls(agent):
    for line in ("Ship it", "> Ship it", "x Ship it"):
        agent.write(line)
    step = agent.step("Ship it")
    assert [(at - START).seconds for at in (step.planned_at, step.started_at, step.finished_at)] == [10, 20, 30]


def test_reopening_a_step_clears_its_finish(agent):
    agent.write("x Ship it")
    assert kinds(agent.write("> Ship it")) == ["reopened"]
    assert agent.step("Ship it").finished_at is None


@pytest.mark.parametrize(
    ("arguments", "note"),
    [
        ({}, "todos: send an array"),
        ({"todos": "[{broken"}, "todos: send an array"),
        ({"todos": [{"content": "Fine"}, {"content": " "}]}, "todos[1].content: "),
        ({"todos": [7]}, "todos[0]: each todo must be an object"),
        ({"todos": [{"content": "Again"}] * 501}, "todos: a list holds at most 500 todos"),
    ],
)
def test_an_unreadable_call_names_the_field_and_keeps_the_list(agent, arguments, note):
    agent.write("Ship it")
    outcome = agent.call("todo_write", arguments)
    assert (outcome.effect, agent.list) == ("unreadable", ["Ship it"])
    assert outcome.note.startswith(note)


@pytest.mark.parametrize("arguments", [None, {}, {"todos": []}, {"todos": todos("Tidy the readme")}])
def test_a_withheld_call_is_never_a_drop(agent, arguments):
    agent.write("Ship it", "Tidy the readme")
    outcome = agent.call("todo_write", arguments, withheld=True)
    assert outcome.effect in {"applied", "unchanged"}
    assert not any(step.dropped for step in agent.plan.steps)


def test_a_list_that_rides_on_real_work_concerns_the_plan_but_is_not_all_planning():
    call = Call(call_id="c", tool="read_file", started_at=START, input={"task_progress": "- [ ] Ship it"})
    assert (concerns_plan(call), only_plans(call)) == (True, False)


@pytest.mark.parametrize("tool", ["Bash", "Task", "TaskOutput", "create_todo", "ExitPlanMode", ""])
def test_other_tools_do_not_concern_the_plan(tool):
    assert not concerns_plan(Call(call_id="c", tool=tool, started_at=START, input={"plan": "- [ ] a", "command": "ls"}))


def test_departed_steps_are_bounded_and_ids_are_never_reused(agent):
    agent.write("Write a rollback migration")
    seen = []
    for _ in range(MAX_DEPARTED * 3):
        agent.write("Run the tests")
        seen.append(agent.plan.todos[0].id)
        agent.write("x Run the tests")
        outcome = agent.write()
        assert {change.step_id for change in outcome.changes} <= {step.id for step in agent.plan.steps}
        assert len(agent.plan.steps) <= MAX_DEPARTED
    assert len(set(seen)) == len(seen)
    assert agent.step("Write a rollback migration").dropped
    assert agent.plan.steps_forgotten + len(agent.plan.steps) == agent.plan.steps_planned


TOOLS = "todo todo_write todowrite update_plan TaskCreate TaskUpdate TaskList todo_add todo_update todo_list add_todo"
FIELDS = "todos items plan content status id taskId action merge operation title parentId dependsOn tasks task updates"
WORDS = st.sampled_from(["1", "add", "start", "done", "deleted", "- [x] a", "[{'content': 'a\\ud800'}]", "{", "plan"])
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5) | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(FIELDS.split()), inner, max_size=4),
    max_leaves=8,
)


@settings(max_examples=200)
@given(st.lists(st.tuples(st.sampled_from(TOOLS.split()), JSON, WORDS, JSON), max_size=4))
def test_no_input_raises_and_every_plan_survives_storage(calls):
    agent = Agent()
    agent.call("todo", {"items": [{"id": "1", "text": "a"}]})
    for tool, arguments, output, data in calls:
        agent.call(tool, arguments, output, data=data)
        assert Plan.model_validate_json(agent.plan.model_dump_json()) == agent.plan


LINES = st.tuples(st.sampled_from(["", "x ", "> "]), st.sampled_from(["Fix login", "Fix the login form", "Ship it"]))


@given(st.lists(st.lists(LINES.map("".join), max_size=5), max_size=6))
def test_the_plan_always_holds_the_latest_list_under_distinct_ids(lists):
    agent = Agent()
    for lines in lists:
        agent.write(*lines)
        assert agent.list == lines
        assert len({step.id for step in agent.plan.steps}) == agent.plan.steps_planned


ITEMS = st.fixed_dictionaries(
    {"content": st.sampled_from(["Fix login", "fix login.", "Ship it"])},
    optional={
        "status": st.sampled_from(["pending", "in_progress", "completed"]),
        **dict.fromkeys(["id", "parent", "priority", "activeForm", "reason"], st.sampled_from(["1", "2"])),
    },
)


@given(st.lists(st.lists(ITEMS, max_size=2), max_size=6))
def test_the_short_cuts_for_an_unchanged_list_change_no_result(lists):
    def outcomes():
        agent = Agent()
        return [agent.call("todo_write", {"todos": items}) for items in lists]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("todoboard.plans.identity._is_the_same_list", lambda *_: False)
        patch.setattr("todoboard.plans.revising._says_nothing_new", lambda *_: False)
        expected = outcomes()
    assert outcomes() == expected
