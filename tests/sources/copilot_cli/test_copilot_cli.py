from datetime import timedelta

import pytest

from tests.sources.reading import FIXTURES, calls, just_now, labels, read, said, tokens, write
from tests.sources.replaying import records_of, waits_in
from tests.waits.agents import checked, hook_events, open_waits
from todoboard.client.privacy import Privacy
from todoboard.sources.claude_code import AGENT as CLAUDE_CODE
from todoboard.sources.hooks import translate

FOLDER = FIXTURES / "copilot-cli"


def session(*entries):
    start = just_now()
    return [
        {"type": kind, "data": data, "id": f"e{n}", "timestamp": (start + timedelta(seconds=n)).isoformat()}
        for n, (kind, data) in enumerate([("session.start", {"sessionId": "s"}), *entries])
    ]


def asks(tool, **arguments):
    return "assistant.message", {"toolRequests": [{"toolCallId": "c", "name": tool, "arguments": arguments}]}


def test_only_a_prompt_that_is_shown_is_a_wait():
    shown = waits_in("copilot-cli", records_of(FOLDER / "hooks-wait.jsonl"))

    assert shown == [
        None,
        ("permission", "touch CHANGELOG.md"),
        None,
        ("question", "Which unit next? (Days / Weeks)"),
        None,
    ]
    assert not any(
        event.get("state") == "waiting" for event in hook_events("copilot-cli", *records_of(FOLDER / "hooks.jsonl"))
    )


def test_the_transcript_ends_a_wait_as_soon_as_it_is_approved(tmp_path):
    request = "permission.requested", {"permissionRequest": {"toolCallId": "c", "fullCommandText": "make"}}
    records = session(asks("bash", command="make"), request, ("permission.completed", {"toolCallId": "c"}))

    waiting = read(write(tmp_path / "events.jsonl", records[:-1]))
    assert open_waits(checked(waiting)) == [("permission", "make", "c")]
    assert checked(waiting + read(write(tmp_path / "events.jsonl", records))).state == "working"


def test_older_versions_tokens_count_once_over_a_resume(tmp_path):
    def run(output, **totals):
        reply = "assistant.message", {"model": "m", "content": "Hi", "outputTokens": output}
        return reply, ("session.shutdown", {"modelMetrics": {"m": {"usage": totals}}})

    first = run(10, inputTokens=100, cacheReadTokens=40, outputTokens=10)
    second = run(5, inputTokens=300, cacheReadTokens=140, outputTokens=15)
    events = read(write(tmp_path / "events.jsonl", session(*first, ("session.resume", {}), *second)))

    assert [tokens(events, kind) for kind in ("input", "cache_read", "output")] == [160, 140, 15]


def test_older_versions_state_the_exit_code_in_the_last_line(tmp_path):
    result = {"toolCallId": "c", "success": True, "result": {"content": "no\n<exited with exit code 2>"}}
    records = session(asks("bash", command="make"), ("tool.execution_complete", result))

    [call] = calls(read(write(tmp_path / "events.jsonl", records)))
    assert (call.output, call.exit_code) == ("no", 2)


def test_a_skills_text_is_no_prompt(tmp_path):
    records = session(("user.message", {"content": "Go"}), ("user.message", {"content": "Rules", "source": "skill-a"}))

    assert said(read(write(tmp_path / "events.jsonl", records))) == [("user", "Go"), ("system", "Rules")]


def test_a_subagents_subagent_starts_no_session_of_its_own(tmp_path, monkeypatch):
    monkeypatch.setenv("COPILOT_HOME", str(tmp_path))
    (tmp_path / "session-state/root").mkdir(parents=True)
    prompt = {"hook_event_name": "UserPromptSubmit", "session_id": "b", "agent_id": "b", "prompt": "Go"}

    assert translate("copilot-cli", prompt | {"parent_agent_id": "root"}, 0, {}).events[0]["session"] == "root"
    assert translate("copilot-cli", prompt | {"parent_agent_id": "a"}, 0, {}).events == []


def test_claude_codes_hook_knows_other_agents_payloads():
    theirs = [*records_of(FOLDER / "hooks.jsonl"), *records_of(FIXTURES / "cursor/hooks.jsonl")]
    its_own = records_of(FIXTURES.parent / "sources/hooks/payloads/claude-code.jsonl")

    assert all(map(CLAUDE_CODE.is_anothers, theirs))
    assert not any(map(CLAUDE_CODE.is_anothers, its_own))


def test_without_content_the_plan_is_still_sent():
    events = list(Privacy(content=False).filter(read(FOLDER / "events.jsonl")))

    assert [todo.status for todo in checked(events).todos] == ["completed"] * 3 + ["in_progress"]
    assert "unittest" not in str(events)


def test_a_dismissed_prompt_refuses_its_call(tmp_path):
    dismissed = "permission.completed", {"toolCallId": "c", "result": {"kind": "cancelled"}}
    events = read(write(tmp_path / "events.jsonl", session(asks("bash", command="pytest"), dismissed, ("abort", {}))))

    assert (calls(events)[0].refused, checked(events).outcome.checks, checked(events).state) == (True, [], "idle")


PARENT, FORK = "4dcd71df-c9c6-4b51-aa38-c2f5b12987f3", "00000000-0000-4000-8000-000000000001"


def fork(tmp_path, copied, *own, names=f'"Fix it" ({PARENT}) as "Fix it (fork)" ({FORK})'):
    at = "2027-01-01T00:00:00Z"
    start = "session.start", {"sessionId": FORK, "startTime": at}
    note = "session.info", {"infoType": "fork", "message": f"Forked from {names}."}
    first, *rest = [record | {"timestamp": at} for record in session(start, note, *own)[1:]]
    copies = [record | {"timestamp": "2026-01-01T00:00:00Z"} for record in copied]
    return read(write(tmp_path / "events.jsonl", [first, *copies, *rest]))


def test_a_fork_leaves_its_parents_calls_and_tokens_to_the_parent(tmp_path):
    spent = "session.usage_record", {"usage": {"model": "m", "outputTokens": 7}}

    events = fork(tmp_path, records_of(FOLDER / "events.jsonl")[1:], asks("view", path="a"), spent)

    assert ([call.tool for call in calls(events)], tokens(events, "output")) == (["view"], 7)
    assert (labels(events)["forked_from"], {event.get("agent") for event in events}) == (PARENT, {None})


@pytest.mark.parametrize(("parent_had_exited", "counted"), [(True, 30), (False, 0)])
def test_an_older_forks_totals_never_count_its_parents_share(tmp_path, parent_had_exited, counted):
    def totals(count):
        return "session.shutdown", {"modelMetrics": {"m": {"usage": {"inputTokens": count}}}}

    copied = session(asks("view"), *[totals(100)] * parent_had_exited)[1:]

    events = fork(tmp_path, copied, totals(130), names=f"{PARENT} as {FORK}")

    assert (labels(events)["forked_from"], tokens(events, "input")) == (PARENT, counted)
