"""Which steps count as dropped, and that none goes out of sight."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sessions.queries.checklist import Checklist
from tests.plans.folding import Agent
from tests.support.events import call, plan
from todoboard.plans.plan import FINISHED, MAX_ORIGINS
from todoboard.plans.wording import says_all_of


def dropped(agent):
    return [step.content for step in agent.plan.steps if step.dropped]


def origins(agent, content):
    return [(origin.manner, origin.content) for origin in agent.step(content).origins]


@pytest.mark.parametrize(
    ("before", "after", "lost"),
    [
        (["Deploy to staging", "Deploy to production"], ["Deploy to staging and check the logs"], [1]),
        (["Deploy to staging", "Deploy to production"], ["Deploy to production and check the logs"], [0]),
        (["Deploy to staging", "Deploy to production"], ["Deploy to staging", "Deploy to QA"], [1]),
        (["Deploy to staging", "Deploy to production"], ["Deploy to staging and production"], []),
        (["Deploy to staging", "Deploy to production"], ["Deploy everywhere"], []),
        (["Migrate the users table", "Migrate the orders table"], ["Migrate the users table in batches"], [1]),
        (
            ["Translate into German", "Translate into French"],
            ["Translate into German", "Translate the German FAQ"],
            [1],
        ),
        (["Write tests for the cart"], ["Write docs for the cart"], [0]),
        (["Document the cart API"], ["Benchmark the cart API"], [0]),
        (["Implement the cart API"], ["Write tests for the cart API"], [0]),
        (["Write tests for the cart"], ["Cover the cart's edge cases"], []),
        (["Update the README", "Update the changelog"], ["Update the README and the changelog"], []),
        (["Implement the cart", "Write tests for the cart"], ["Implement the cart with tests"], []),
        (["Write tests", "Run tests"], ["Write unit tests"], [1]),
        (["Write the migration", "Run the migration"], ["Run the migration twice"], [0]),
        (["Write tests", "Run tests"], ["Add tests and verify that they pass"], []),
        (["Write tests", "Run tests"], ["Write tests", "Full test suite"], []),
        (["Fix bug A", "Fix bug B"], ["Fix bug B properly"], [0]),
        (["Add a flag for tests"], ["Add a --dry-run flag"], []),
        (["Fix the failing tests"], ["Correct the date parsing"], []),
    ],
)
@pytest.mark.parametrize("numbered", [False, True])
def test_a_step_is_carried_on_only_with_what_set_it_apart(agent, before, after, lost, numbered):
    for texts in (before, after):
        items = [{"content": text} | ({"id": n} if numbered else {}) for n, text in enumerate(["Start", *texts], 1)]
        agent.call("todo_write", {"todos": items})
    assert dropped(agent) == [before[place] for place in lost]


def test_other_work_on_the_same_subject_does_not_cover_an_earlier_drop(agent):
    agent.write("> Add the export", "Write tests for the export")
    agent.write("> Add the export")
    agent.write("> Add the export", "Document the export")
    assert dropped(agent) == ["Write tests for the export"]


@pytest.mark.parametrize("rest", [[], ["Ship it"]])
def test_where_words_cannot_tell_the_step_is_replaced_and_both_texts_stay(agent, rest):
    agent.write("Speed up the homepage", *rest)
    agent.write("Make the landing page faster", *rest)
    assert agent.step("Speed up the homepage").departure == "replaced"
    assert origins(agent, "Make the landing page faster") == [("replaced", "Speed up the homepage")]


@pytest.mark.parametrize(
    ("old", "new", "manner"),
    [
        ("Fix the flaky login test", "Skip the flaky login test", "replaced"),
        ("Fix the memory leak", "Investigate the memory leak", "replaced"),
        ("Add the cache", "Remove the cache", "replaced"),
        ("Deploy to production", "Do not deploy to production", "replaced"),
        ("Write tests for the parser", "Run tests for the parser", "replaced"),
        ("Fix the memory leak", "Describe the memory leak", "reworded"),
        ("Tidy the cart " * 30 + "and ship", "Tidy the cart " * 30, "reworded"),
        ("Remove the cache", "Remove the old cache", None),
    ],
    ids=range(8),
)
def test_a_rewording_that_keeps_only_the_subject_leaves_the_old_text_in_sight(agent, old, new, manner):
    agent.write(old, "Ship it")
    agent.write(f"x {new}", "Ship it")
    assert [origin.manner for origin in agent.plan.todos[0].origins] == ([manner] if manner else [])
    assert dropped(agent) == []


def test_a_step_that_names_code_is_not_reworded_without_a_trace_of_the_name(agent):
    agent.write("Remove parse_row", "Ship it")
    agent.write("Tidy the imports", "Ship it")
    assert dropped(agent) == ["Remove parse_row"]


def test_a_new_plan_in_the_place_of_the_old_one_is_no_rewording(agent):
    agent.write("Encode the rows", "Escape formulas")
    agent.write("Rotate the logs", "Prune old buckets")
    assert dropped(agent) == ["Encode the rows", "Escape formulas"]


def test_a_long_plans_card_shows_the_step_that_replaced_another(agent):
    rest = [*(f"x Fix part {number}" for number in range(9)), "> Ship it"]
    agent.write("Speed up the homepage", *rest)
    agent.write("Make the landing page faster", *rest)
    assert Checklist.of(agent.plan).excerpt[0].text == "Make the landing page faster"


def test_origins_are_bounded_and_the_rest_are_counted(agent):
    agent.write(*(f"Rename table {number}" for number in range(MAX_ORIGINS + 5)))
    agent.write("Rename every table")
    [step] = agent.plan.todos
    assert (len(step.origins), step.more_origins) == (MAX_ORIGINS, 5)


TEXTS = [
    f"{verb} {thing}"
    for verb in ("Deploy", "Write tests for", "Document", "Speed up", "Rewrite and ship", "Fix", "Skip")
    for thing in ("the cart", "the cart API", "the export")
]
ITEMS = st.tuples(st.sampled_from(["", "", "> ", "x "]), st.sampled_from(TEXTS))


@settings(max_examples=300)
@given(st.lists(st.lists(ITEMS, max_size=4, unique_by=lambda item: item[1]), max_size=5))
def test_no_unfinished_step_goes_out_of_sight(lists):
    agent, still_open = Agent(), set()
    for items in lists:
        agent.write(*(mark + text for mark, text in items))
        still_open |= {text for _, text in items}
        still_open -= {step.content for step in agent.plan.todos if step.status in FINISHED}
        # The page lists the checklist, and under it the finished steps that were cleared away.
        steps = [row.step for row in Checklist.of(agent.plan).rows]
        steps += [step for step in agent.plan.steps if step.departure == "cleared"]
        shown = [text for step in steps for text in (step.content, *(origin.content for origin in step.origins))]
        assert [text for text in still_open if not any(says_all_of(each, text) for each in shown)] == []


def test_pages_show_replaced_merged_and_lost_steps_and_raise_no_finding(team):
    team.send(
        call("s", "TaskCreate", {"subject": "Prune old buckets"}, "Task #1 created successfully"),
        call("s", "TaskCreate", {"subject": "Start afresh"}, "Task #1 created successfully"),
        plan("s", "x Start afresh", "Speed up the homepage", "Ship it", "Update the README", "Update the changelog"),
        plan("s", "x Start afresh", "Make the landing page faster", "Ship it", "Update the README and the changelog"),
    )
    client = team.client_of(team.viewer)
    page = client.get(team.session("s").get_absolute_url()).text
    replaced = "Replaced: <bdi>Speed up the homepage</bdi>"
    for text in (replaced, "Stands for: <bdi>Update the", "Prune old buckets", "1 unfinished", "1 of 4"):
        assert text in page
    assert replaced in client.get("/").text
    assert team.document("s")["findings"] == []
