from datetime import UTC, datetime, timedelta

from sessions.demo.agents import all_scripts
from tests.audit.story import audit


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
