from datetime import UTC, datetime, timedelta
from itertools import product

from sessions.demo.agents import all_scripts
from tests.audit.story import audit
from todoboard.client.remote.request import Answer


def documents_at_the_start():
    now = datetime.now(UTC)
    for script in all_scripts():
        cues = [(second, event) for second, event in script.cues if second <= 0]
        yield audit([{**event, "at": (now + timedelta(seconds=second)).isoformat()} for second, event in cues])


def test_the_demo_opens_on_every_outcome_with_and_without_a_plan():
    documents = [each for each in documents_at_the_start() if each.state in ("idle", "ended")]
    shown = {(each.outcome.state, bool(each.steps)) for each in documents}
    assert shown >= {(state, has_plan) for state in ("checked", "unchecked", "failing") for has_plan in (True, False)}
    assert {action.kind for each in documents for action in each.outcome.actions} == {"push", "pull_request"}
    assert {commit.state for each in documents for commit in each.outcome.commits} >= {"checked", "unchecked"}
    assert {finding.kind for each in documents for finding in each.findings} >= {"false_claim", "weakened_check"}


def test_each_waiting_agent_goes_on_from_every_answer_that_it_offers():
    count = len([script for script in all_scripts() if script.request])
    assert count >= 3
    for number, choice in product(range(count), (0, -1)):
        script = [script for script in all_scripts() if script.request][number]
        action = script.request.actions[choice]
        script.go_on(Answer("1", action, "Not so", [["Store credit"]], "ana"), script.cues[-1][0] + 1)
        now = datetime.now(UTC) - timedelta(hours=1)
        document = audit([{**event, "at": (now + timedelta(seconds=at)).isoformat()} for at, event in script.cues])
        assert document.state == ("waiting" if action == "send_back" else "idle")


def test_a_subagent_that_has_just_started_leaves_its_parents_outcome_known():
    [script] = [each for each in all_scripts() if any("agent" in event for _, event in each.cues)]
    began = next(second for second, event in script.cues if "agent" in event)
    now = datetime.now(UTC) - timedelta(hours=1)
    events = [{**event, "at": (now + timedelta(seconds=at)).isoformat()} for at, event in script.cues if at <= began]

    assert audit(events).outcome.state == "unchecked"
