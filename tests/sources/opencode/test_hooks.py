from tests.sources.hooks.replay import calls_in, events_of, states_in
from todoboard.sources.base.notes import REWOUND


def forwarded(kind, known=None, **properties):
    event = {"type": kind, "properties": {"sessionID": "ses_1", **properties}, "time": 1_800_000_000_000}
    return events_of("opencode", {"events": [event | (known or {})]})


def tool_part(tool, known=None, **state):
    part = {"id": "prt_1", "type": "tool", "tool": tool, "callID": "c", "state": {"status": "completed", **state}}
    return forwarded("message.part.updated", known, part=part)


def test_a_command_has_its_exit_code_and_its_own_times():
    [call] = calls_in(tool_part("bash", output="no", metadata={"exit": 2}, time={"start": 1000, "end": 3000}))

    assert (call.output, call.exit_code, (call.finished_at - call.started_at).seconds) == ("no", 2, 2)


def test_a_call_of_a_missing_tool_is_an_error():
    assert calls_in(tool_part("invalid", output="no such tool"))[0].failed


def test_a_reused_call_id_is_numbered_as_in_an_export():
    assert calls_in(tool_part("read", {"occurrence": 2}))[0].call_id == "c:2"


def test_a_child_session_is_a_subagent_that_ends_when_idle():
    [event] = forwarded("session.idle", {"root": "ses_0"})

    assert (event.session, event.agent, event.state) == ("ses_0", "ses_1", "ended")


def test_a_placeholder_title_is_not_sent():
    assert forwarded("session.created", info={"title": "New session - 2026-01-01"})[0].title is None


def test_tokens_include_reasoning_once():
    tokens = {"total": 135, "input": 100, "output": 10, "reasoning": 5, "cache": {"read": 20, "write": 0}}

    [event] = forwarded("message.part.updated", part={"id": "prt_2", "type": "step-finish", "tokens": tokens})

    assert (event.usage.input, event.usage.output, event.usage.cache_read) == (100, 15, 20)


def test_permissions_questions_and_plans_are_waits():
    events = [
        *forwarded("permission.asked", permission="edit", patterns=["a.py"]),
        *forwarded("question.asked", questions=[{"question": "Which?"}]),
        *forwarded("question.asked", {"asked_by": "plan_exit"}, questions=[{"question": "Build it?"}]),
    ]

    waits = [wait for _, *wait in states_in(events)]
    assert waits == [["permission", "edit a.py"], ["question", "Which?"], ["plan", "Build it?"]]


def test_only_a_prompt_loses_the_quotes_that_opencode_run_added():
    part = {"id": "prt_3", "type": "text", "text": '"Fix the slugs"'}

    events = [forwarded("message.part.updated", {"role": role}, part=part)[0] for role in ("user", "assistant")]

    assert [event.text for event in events] == ["Fix the slugs", '"Fix the slugs"']


def test_an_undo_is_noted_once_however_often_the_session_is_updated():
    first, second = (
        forwarded("session.updated", info={"title": title, "revert": {"messageID": "m"}})[-1] for title in "AB"
    )

    assert (first.text, first.id) == (REWOUND, second.id)


def test_a_fork_is_labelled_as_one():
    assert forwarded("todoboard.fork")[0].forked_from == "another session"
