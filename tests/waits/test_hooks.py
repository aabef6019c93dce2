"""Each agent's hook payloads, and the waits and state that they add up to."""

import pytest

from tests.waits.agents import (
    after,
    before,
    checked,
    done,
    hook,
    hook_events,
    notification,
    open_waits,
    prompt,
    refused,
    request,
)

LIST, PUSH, PURGE = before("a", "ls"), before("b", "git push"), before("c", "rm -r shards")
SCOUT = {"agent_id": "scout", "agent_type": "Explore"}
MIRRORS = before("m", "make mirrors", **SCOUT)
SPAWN = before("spawn", {"prompt": "Look around"}, "Agent")
LAUNCHED = SPAWN | hook("PostToolUse", tool_response={"status": "async_launched", "agentId": "scout"})
STILL_RUNNING = hook("Stop", background_tasks=[{"id": "scout", "type": "subagent", "status": "running"}])
QUESTION = before("q", {"questions": [{"question": "Which?", "options": [{"label": "A"}]}]}, "AskUserQuestion")


def claude(*payloads):
    return after("claude-code", prompt(), *payloads)


def as_released(events):
    """Without the fields that the first release's hooks did not send."""
    new = {"call_id", "tool", "wait_id", "blocking", "reminder", "failed", "background"}
    return [{k: v for k, v in event.items() if event["type"] != "state" or k not in new} for event in events]


@pytest.mark.parametrize("agent", ["claude-code", "codex"])
@pytest.mark.parametrize("sent_by", [list, as_released])
def test_each_prompt_lasts_until_its_own_call_ends(agent, sent_by):
    def waits_after(*later):
        payloads = [prompt(), PUSH, PURGE, LIST, request(PUSH), request(PURGE), *later]
        return open_waits(checked(sent_by(hook_events(agent, *payloads))))

    assert waits_after(done(LIST)) == [("permission", "git push", "b"), ("permission", "rm -r shards", "c")]
    assert waits_after(done(PUSH)) == [("permission", "rm -r shards", "c")]
    assert waits_after(done(PURGE), done(PUSH)) == []


def test_two_calls_with_one_command_are_two_waits_and_a_repeated_request_is_one():
    twin = before("twin", "git push")
    assert len(claude(PUSH, request(PUSH), twin, request(twin)).waits) == 2
    assert len(claude(LIST, PUSH, request(PUSH), request(PUSH)).waits) == 1


def test_a_command_is_not_taken_for_another_that_it_contains():
    longer = before("longer", "ls; rm -r /")
    assert open_waits(claude(longer, LIST, request(longer), done(LIST))) == [("permission", "ls; rm -r /", "longer")]


def test_a_request_whose_call_is_reported_only_later_ends_with_that_call():
    assert claude(request(PUSH), done(LIST)).state == "waiting"
    assert claude(request(PUSH), done(PUSH)).state == "working"


@pytest.mark.parametrize("first", [[PUSH, request(PUSH)], [QUESTION], [MIRRORS, request(MIRRORS)]])
def test_a_reminder_changes_nothing(first):
    events = hook_events("claude-code", *first, request(first[0]), notification("permission_prompt"))
    first_report = next(index for index, event in enumerate(events) if event.get("state") == "waiting")
    assert checked(events).waits == checked(events[: first_report + 1]).waits != []


def test_a_reminder_of_an_unreported_prompt_is_a_wait_until_the_agent_goes_on():
    assert claude(notification("permission_prompt")).state == "waiting"
    assert claude(notification("permission_prompt"), done(LIST)).state == "working"


@pytest.mark.parametrize(
    ("later", "state"),
    [
        (refused(PUSH), "working"),
        (prompt("Never mind"), "working"),
        (notification("idle_prompt"), "idle"),
        (hook("SessionStart", source="resume"), "idle"),
        (hook("SessionEnd"), "ended"),
    ],
)
def test_a_prompt_that_is_not_approved_ends_too(later, state):
    document = claude(PUSH, request(PUSH), later)
    assert (document.state, document.waits) == (state, [])


@pytest.mark.parametrize("sent_by", [list, as_released])
@pytest.mark.parametrize(
    "later",
    [
        [prompt("Never mind")],
        [prompt("Never mind"), hook("Stop", background_tasks=[])],
        [hook("SessionStart", source="resume")],
        [hook("SessionEnd"), hook("SessionStart", source="resume"), prompt("Again")],
    ],
)
def test_a_subagents_abandoned_prompt_ends_for_good_and_so_does_the_subagent(later, sent_by):
    document = checked(sent_by(hook_events("claude-code", prompt(), SPAWN, MIRRORS, request(MIRRORS), *later)))
    assert (document.waits, document.subagents[0].state) == ([], "ended")


def test_a_background_subagents_prompt_outlasts_its_parents_turns():
    document = claude(SPAWN, LAUNCHED, MIRRORS, request(MIRRORS), STILL_RUNNING, prompt("And?"), STILL_RUNNING)
    assert (document.state, document.waiting.agent, document.waiting.reason) == ("waiting", "scout", "make mirrors")


@pytest.mark.parametrize(
    ("later", "state"),
    [
        ([STILL_RUNNING], "working"),
        ([STILL_RUNNING, notification("idle_prompt")], "working"),
        ([hook("Stop"), MIRRORS], "working"),
        ([STILL_RUNNING, hook("SubagentStop", **SCOUT)], "idle"),
        ([hook("Stop", background_tasks=[{"id": "server", "type": "shell", "status": "running"}])], "idle"),
    ],
)
def test_it_is_not_the_persons_turn_while_a_subagent_works(later, state):
    assert claude(SPAWN, hook("SubagentStart", **SCOUT), LAUNCHED, *later).state == state


def test_an_api_error_shows_until_the_agent_goes_on():
    failure = hook("StopFailure", error="rate_limit", last_assistant_message="API Error: Rate limit reached")
    document = claude(failure, notification("idle_prompt"))
    assert (document.state, document.error) == ("idle", "API Error: Rate limit reached")
    assert claude(failure, prompt("Again"), hook("Stop")).error is None


def test_codexs_non_blocking_question_and_proposed_plan_last_until_the_next_prompt():
    asked = before("q", {"questions": [{"title": "Keep?", "options": ["Yes", "No"]}]}, "request_user_input_async")
    turn = [
        asked,
        done(asked),
        done(LIST),
        hook("Stop", last_assistant_message="<proposed_plan>\n# A\n</proposed_plan>"),
    ]
    assert open_waits(after("codex", *turn)) == [("question", "Keep? (Yes / No)", "q"), ("plan", "# A", None)]
    assert after("codex", *turn, prompt("Yes")).waits == []
    assert after("codex", hook("Stop", last_assistant_message="I use `<proposed_plan>` tags.")).state == "idle"


def test_geminis_prompt_outlasts_another_calls_end():
    def ran(command):
        return hook("AfterTool", tool_name="run_shell_command", tool_input={"command": command}, tool_response={})

    asks = hook("Notification", notification_type="ToolPermission", details={"type": "exec", "command": "git push"})
    assert after("gemini-cli", asks, ran("ls")).waiting.reason == "git push"
    assert after("gemini-cli", asks, ran("ls"), ran("git push")).waits == []


def opencode(*events):
    return after(
        "opencode", *({"events": [{"type": kind, "properties": {"sessionID": "s", **f}}]} for kind, f in events)
    )


def test_opencodes_answer_ends_only_its_own_request():
    first, second = (
        ("permission.asked", {"id": name, "permission": "bash", "patterns": [command], "tool": {"callID": name[-1]}})
        for name, command in (("per_1", "npm ci"), ("per_2", "git push"))
    )
    answer = ("permission.replied", {"requestID": "per_1", "reply": "once"})
    assert open_waits(opencode(first, second, answer, first)) == [("permission", "git push", "2")]


@pytest.mark.parametrize(("name", "error"), [("APIError", "Overloaded"), ("MessageAbortedError", None)])
def test_opencodes_error_is_a_failed_turn_unless_the_person_interrupted(name, error):
    failure = ("session.error", {"error": {"name": name, "data": {"message": "Overloaded"}}})
    assert opencode(failure, ("session.idle", {})).error == error
