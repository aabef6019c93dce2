from tests.sources.hooks.replay import calls_in, events_of, recorded, states_in


def test_a_refused_plan_never_finishes_and_no_exit_code_is_made_up():
    events = events_of("codex", *recorded("codex"))

    calls = calls_in(events)
    assert len(calls) == 10
    assert [call.tool for call in calls if not call.finished] == ["update_plan"]
    assert {call.exit_code for call in calls} == {None}


def test_a_subagent_has_its_own_calls_and_ends_by_itself():
    events = events_of("codex", *recorded("codex"))
    [subagent] = {event.agent for event in events} - {None}

    assert [call.tool for call in calls_in(events, subagent)] == ["update_plan", "Bash", "update_plan"]
    assert [state for state, *_ in states_in(e for e in events if e.agent)] == ["working", "ended"]


def test_approvals_and_questions_are_waits():
    approval = {"hook_event_name": "PermissionRequest", "tool_name": "Bash", "tool_input": {"command": "git push"}}
    question = {
        "hook_event_name": "PreToolUse",
        "tool_use_id": "c1",
        "tool_name": "request_user_input",
        "tool_input": {"questions": [{"question": "Push?"}]},
    }

    waits = states_in(events_of("codex", approval, question))

    assert waits == [("waiting", "permission", "git push"), ("waiting", "question", "Push?")]
