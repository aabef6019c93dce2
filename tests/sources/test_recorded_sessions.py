"""One task, as Copilot CLI, Pi and Qwen Code recorded it: each feed alone, and both, must tell the same story."""

import pytest

from tests.sources.reading import FIXTURES, calls, read
from tests.sources.replaying import records_of
from tests.waits.agents import checked, hook_events

# The transcript, its main agent's calls, and the tokens that the scripted model billed: fresh, cached and output.
SESSIONS = {
    "copilot-cli": ("events.jsonl", 9, (11_000, 22_000, 506)),
    "pi": ("*16-20-34*.jsonl", 12, (6800, 11_200, 356)),
    "qwen-code": ("chats/2ae1*.jsonl", 9, (11_000, 22_000, 506)),
}


def feeds_of(agent):
    transcript = read(next((FIXTURES / agent).glob(SESSIONS[agent][0])))
    return {"transcript": transcript, "hooks": hook_events(agent, *records_of(FIXTURES / agent / "hooks.jsonl"))}


@pytest.mark.parametrize("agent", SESSIONS)
@pytest.mark.parametrize("names", [["transcript"], ["hooks"], ["hooks", "transcript", "transcript"]], ids="+".join)
def test_the_plan_and_the_outcome(agent, names):
    feeds = feeds_of(agent)
    session = checked([event for name in names for event in feeds[name]])

    assert session.source == agent
    assert [todo.status for todo in session.todos][:3] == ["completed"] * 3
    assert session.outcome.state == "checked"
    assert [(file.path.rpartition("/")[2], file.added, file.removed) for file in session.outcome.files] == [
        ("duration.py", 1, 1)
    ]
    if "transcript" in names:
        usage = session.usage
        assert (session.tool_calls, (usage.input, usage.cache_read, usage.output)) == SESSIONS[agent][1:]
        assert [(each.title, each.tool_calls) for each in session.subagents] == [("Find callers", 1)] * (agent != "pi")


@pytest.mark.parametrize("agent", SESSIONS)
@pytest.mark.parametrize("name", ["transcript", "hooks"])
def test_a_command_has_its_exit_code_and_only_its_own_output(agent, name):
    runs = [call for call in calls(feeds_of(agent)[name]) if "unittest" in str(call.input.get("command"))]

    assert [(run.exit_code, run.output[0], run.output.split()[-1]) for run in runs] == [
        (1, "=", "(failures=1)"),
        (0, "-", "OK"),
    ]
