"""News of an old call is judged only where a rule can see it, and gives the same findings as if all were judged."""

import random
from datetime import datetime, timedelta

import pytest

from sessions.models import LogEvent
from sessions.projections import findings
from sessions.queries import timeline
from tests.audit.story import Story, audit
from tests.sessions.projections.test_findings import (
    audited_part,
    random_story,
    send_in_batches,
    served,
    talkative_story,
)
from todoboard.audit import evidence, judging
from todoboard.audit.replies import verdicts
from todoboard.audit.rules import dropped_step
from todoboard.audit.weakening import surroundings


@pytest.fixture(autouse=True)
def short_window(monkeypatch):
    for module in (evidence, verdicts, dropped_step, surroundings, timeline):
        monkeypatch.setattr(module, "WINDOW", 5)
    monkeypatch.setattr(verdicts, "_NEARBY", 2)
    monkeypatch.setattr(surroundings, "_LOOK_BACK", 4)


def with_long_calls(events, chance):
    """Some results come many events after their calls."""
    for event in events:
        if event["type"] == "tool_result" and chance.random() < 0.3:
            delay = timedelta(seconds=chance.uniform(0, len(events) / 10))
            event["at"] = (datetime.fromisoformat(event["at"]) + delay).isoformat()
    return sorted(events, key=lambda event: datetime.fromisoformat(event["at"]))


@pytest.mark.parametrize("story_of", [random_story, talkative_story])
@pytest.mark.parametrize("seed", range(4))
def test_long_and_late_calls_give_what_check_gives(team, story_of, seed):
    chance = random.Random(seed)
    events = with_long_calls(story_of(chance).events, chance)
    expected = audited_part(audit(events))
    if seed % 2:
        chance.shuffle(events)
    send_in_batches(team, events, size=chance.choice([1, 3, 6]))
    assert served(team) == expected


def rounds_of_work(story, count):
    for number in range(count):
        story.plan(f"> Run the tests of part {number}").edit()
        story.add("state", state="waiting", kind="permission", reason="pytest", tool="Bash")
        story.run("pytest", "1 failed in 1.0s", 1).plan(f"x Run the tests of part {number}")
        story.add("message", role="assistant", text="All tests pass.")
    return story


@pytest.mark.parametrize(
    "news",
    [
        {"event_type": "tool_result", "call_id": "long", "output": "3 passed in 1.0s"},
        {"event_type": "session", "forked_from": "parent"},
    ],
    ids=["result", "fork"],
)
def test_news_of_the_start_costs_a_long_session_no_more_than_a_short_one(team, monkeypatch, news):
    redone = []
    for owner, name in [(judging, "judge_step"), (findings, "reply_of"), (LogEvent, "as_event")]:
        work = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *given, name=name, work=work: redone.append(name) or work(*given))

    def redone_after(rounds):
        story = Story(f"after-{rounds}").add("tool_call", call_id="long", tool="Bash", input={"command": "pytest"})
        team.send(*rounds_of_work(story, rounds).events)
        redone.clear()
        team.send(*story.add(**news).read().events[-3:])
        work = sorted(redone)
        assert served(team, story.name) == audited_part(audit(story.events))
        return work

    assert "reply_of" in redone_after(3)
    assert redone_after(12) == redone_after(4)
