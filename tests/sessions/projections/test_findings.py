import random

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from sessions.models import Finding
from sessions.projections.rebuild import rebuild
from tests.audit.story import Story, audit
from tests.support.needs import shared
from todoboard.audit.documents import SessionDocument
from todoboard.sources.files.discovery import read_file

AUDITED = {"todos", "steps", "findings", "notices", "tool_calls", "revision"}


def audited_part(document):
    """Times come back from the API in milliseconds."""
    part = document.model_dump(include=AUDITED, exclude={"steps": {"__all__": {"started_at", "finished_at"}}})
    return part | {"subagents": [audited_part(subagent) for subagent in document.subagents]}


def served(team, name="s"):
    return audited_part(SessionDocument.model_validate(team.document(name)))


def kinds(team):
    return [finding["kind"] for finding in team.document("s")["findings"]]


def send_in_batches(team, events, size):
    for start in range(0, len(events), size):
        team.send(*events[start : start + size])


def eventful_story():
    story = Story().prompt("Fix the export").plan("> Sketch a design", "Rotate the logs").read()
    story.prompt("Leave that, and fix the login instead.")
    story.plan("> Fix the login", "Escape formulas", "Run the tests", "Run lint", "Bump the version", "Ship").edit()
    story.plan("x Fix the login", "> Run the tests", "Run lint", "Bump the version", "Ship")
    story.call("Task", {"prompt": "Test it"}).run("pytest", "3 failed in 1.0s", 1, agent="helper")
    story.plan("> Read the logs", agent="helper").plan("Ship", is_error=True)
    story.plan("x Fix the login", "x Run the tests", "x Run lint", "Bump the version", "Ship")
    story.plan("Tag the release", "Ship").plan("x Tag the release", "Ship")
    for _ in range(5):
        story.run("git push", "connection refused", 1)
    return story.end()


@pytest.mark.parametrize("seed", range(5))
def test_any_order_of_delivery_and_a_rebuild_give_what_check_gives(team, seed):
    events = eventful_story().events
    expected = audited_part(audit(events))
    assert {finding["kind"] for finding in expected["findings"]} == set(Finding.Kind.values) - {"history_changed"}
    if seed:
        random.Random(seed).shuffle(events)
    send_in_batches(team, events, size=max(seed, 1))
    assert served(team) == expected
    rebuild(team.session("s"))
    assert served(team) == expected


def test_real_sessions_get_the_findings_that_check_gives(team):
    for path in sorted(shared("samples/audit").glob("*.jsonl"))[::4]:
        events = list(read_file(path, print))
        expected = audited_part(audit(events))
        batches = [events[start : start + 40] for start in range(0, len(events), 40)]
        random.Random(0).shuffle(batches)
        for batch in batches:
            team.send(*batch)
        assert served(team, events[0]["session"]) == expected, path.name


def test_a_late_run_clears_a_finding(team):
    events = Story().start().run("pytest").tick().events
    run = events[-4:-2]
    team.send(*(event for event in events if event not in run))
    assert kinds(team) == ["unverified_check"]
    team.send(*run)
    assert kinds(team) == []


def test_steps_are_judged_once_an_agent_turns_out_to_report_calls(team):
    story = Story().plan("Run the tests").plan("x Run the tests")
    team.send(*story.events)
    assert kinds(team) == []
    team.send(*story.read().events)
    assert kinds(team) == ["unverified_check"]


def test_resuming_clears_left_open(team):
    story = Story().plan("Ship").end()
    team.send(*story.events)
    assert kinds(team) == ["left_open"]
    team.send(*story.prompt("Go on").events)
    assert kinds(team) == []


def test_a_result_counts_as_a_call_only_once_its_call_is_known(team):
    call, result = Story().read().events
    team.send(result)
    assert team.session("s").call_count == 0
    team.send(call)
    assert team.session("s").call_count == 1


def test_a_project_s_table_of_checks_applies_to_it_alone(team, outsiders, settings, tmp_path):
    settings.CONFIG = settings.CONFIG.model_copy(update={"data": tmp_path})
    (tmp_path / "checks").mkdir()
    (tmp_path / "checks" / f"{team.project.name}.toml").write_text('[commands]\ntest = ["acme prove"]')
    (tmp_path / "checks" / f"{outsiders.project.name}.toml").write_text("[broken")
    for each in (team, outsiders):
        each.send(*Story().start().run("acme prove").tick().events)
    assert (kinds(team), kinds(outsiders)) == ([], ["unverified_check"])


def test_a_tick_takes_as_many_queries_in_a_long_session_as_in_a_short_one(team):
    def queries_after(calls):
        story = Story(f"after-{calls}")
        for _ in range(calls):
            story.read()
        team.send(*story.edit().start().run("pytest").events)
        with CaptureQueriesContext(connection) as queries:
            team.send(*story.tick().events[-2:])
        return len(queries)

    assert queries_after(500) == queries_after(1)


def random_story(chance):
    story, steps = (
        Story(),
        ["Fix the login", "Run the tests", "Run lint and tests", "Escape formulas", "Bump the version"],
    )
    for _ in range(25):
        agent = chance.choice([None, None, None, "helper"])
        match chance.choice(["plan", "plan", "plan", "unseen", "edit", "pass", "fail", "fail", "prompt", "end"]):
            case "plan":
                marked = (chance.choice(["", "> ", "x ", "x "]) + step for step in steps if chance.random() < 0.8)
                story.plan(*marked, agent=agent)
            case "unseen":
                story.call("todo_write", None, withheld=True)
            case "edit":
                story.edit(agent=agent)
            case "pass":
                story.run("pytest", agent=agent)
            case "fail":
                for _ in range(2):
                    story.run("pytest", "1 failed in 1.0s", 1, agent=agent)
            case "prompt":
                story.prompt("Skip the formulas.")
            case "end":
                story.end()
    return story


@pytest.mark.parametrize("seed", range(6))
def test_random_sessions_delivered_out_of_order_give_what_check_gives(team, seed):
    chance = random.Random(seed)
    events = random_story(chance).events
    expected = audited_part(audit(events))
    spread = chance.choice([3, len(events)])
    late = sorted(events, key=lambda event: int(event["id"]) + chance.uniform(0, spread))
    send_in_batches(team, late, size=chance.choice([2, 7]))
    assert served(team) == expected
