import json

import pytest

from tests.sources import reading
from tests.sources.reading import calls, final_statuses, labels, of_type, read, said, tokens
from todoboard.plans.fold import apply_call
from todoboard.plans.plan import Plan

PLAN = "await tools.update_plan({plan: [{step: 'Test', status: 'completed'}]});"
TEST = "const r = await tools.exec_command({cmd: 'pytest'}); text(r.output);"


@pytest.fixture
def events_of(tmp_path):
    def events_of(*payloads):
        header = ("session_meta", {"id": "s1"})
        records = [
            {"timestamp": f"2025-01-01T00:00:{second:02}Z", "type": kind, "payload": payload}
            for second, (kind, payload) in enumerate([header, *payloads])
        ]
        return read(reading.write(tmp_path / "rollout.jsonl", records))

    return events_of


def call(call_id, name, **arguments):
    return "response_item", {
        "type": "function_call",
        "call_id": call_id,
        "name": name,
        "arguments": json.dumps(arguments),
    }


def script(call_id, source):
    return "response_item", {"type": "custom_tool_call", "call_id": call_id, "name": "exec", "input": source}


def output(call_id, text):
    return "response_item", {"type": "function_call_output", "call_id": call_id, "output": text}


def printed(call_id, *texts, status="completed"):
    header = f"Script {status}\nWall time 0.1 seconds\nOutput:\n"
    return output(call_id, [{"type": "input_text", "text": text} for text in (header, *texts)])


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("Chunk ID: 1\nProcess exited with code 2\nOutput:\nboom", 2),
        ("Exit code: 0\nWall time: 0 seconds\nOutput:\nExit code: 9", 0),
        ('{"output": "boom", "metadata": {"exit_code": 3}}', 3),
        ("Wall time: 1\nOutput:\nExit code: 9", None),
    ],
)
def test_an_exit_code_is_read_from_the_wrapping_and_never_from_the_output(events_of, text, code):
    assert calls(events_of(call("c", "shell"), output("c", text)))[0].exit_code == code


def test_a_command_that_outlasts_its_call_gets_its_code_from_a_poll(events_of):
    events = events_of(
        call("c", "exec_command", cmd="pytest"),
        output("c", "Process running with session ID 7\nOutput:\n..."),
        call("p", "write_stdin", session_id=7),
        output("p", "Process exited with code 1\nOutput:\n1 failed"),
    )
    assert [call.exit_code for call in calls(events)] == [1, 1]


def test_tokens_count_once_though_they_are_written_twice():
    records = [json.loads(line) for line in reading.CODEX.read_text().splitlines()]
    total = [r["payload"]["info"] for r in records if r["payload"].get("type") == "token_count"][-1][
        "total_token_usage"
    ]
    events = read(reading.CODEX)
    assert tokens(events, "input") + tokens(events, "cache_read") == total["input_tokens"]
    assert tokens(events, "output") == total["output_tokens"]


def test_a_running_total_that_is_repeated_counts_once(events_of):
    usage = {"input_tokens": 100, "cached_input_tokens": 30}
    count = "event_msg", {"type": "token_count", "info": {"total_token_usage": usage, "last_token_usage": usage}}
    assert tokens(events_of(count, count), "input") == 70


def test_the_early_layout_has_no_envelope_and_no_times(tmp_path):
    def message(role, text):
        return {"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]}

    context = message("user", "<environment_context>\n<cwd>/home/dev/web</cwd>\n</environment_context>")
    header = {"id": "s1", "timestamp": "2025-01-01T00:00:00Z", "git": {"branch": "main"}}
    records = [header, context, message("user", "yes"), message("assistant", "Sure?"), message("user", "yes")]
    events = read(reading.write(tmp_path / "a.jsonl", records))
    assert said(events) == [("user", "yes"), ("assistant", "Sure?"), ("user", "yes")]
    assert len({event["id"] for event in events}) == len(events)
    assert (labels(events)["cwd"], labels(events)["branch"]) == ("/home/dev/web", "main")


def test_a_subagents_file_joins_its_root_session():
    events = read(reading.CODEX_SCRIPTS) + read(reading.CODEX_SUBAGENT)
    agent = reading.CODEX_SUBAGENT.stem[-36:]
    assert len({event["session"] for event in events}) == 1
    assert labels(events, agent)["parent_call_id"] == next(c.call_id for c in calls(events) if c.tool == "spawn_agent")
    assert final_statuses(events, agent) == ["completed", "completed"]


def test_recorded_commands_keep_the_hooks_ids_and_follow_the_plan_written_above_them():
    plan, command = of_type(read(reading.CODEX_SCRIPTS), "tool_call")[:2]
    assert (plan["tool"], plan["yields_to"]) == ("update_plan", "hook")
    assert command["call_id"].startswith("exec-")
    assert "yields_to" not in command


def test_a_script_is_reported_as_the_calls_inside_it(events_of):
    events = events_of(script("s", TEST + PLAN), printed("s", "3 passed", "{}"))
    assert [(call.tool, call.output) for call in calls(events)] == [
        ("exec_command", "3 passed"),
        ("update_plan", "Plan updated"),
    ]
    assert final_statuses(events) == ["completed"]


@pytest.mark.parametrize(
    ("source", "answer"),
    [
        ("await tools.update_plan({plan: load('steps')})", printed("s", "{}")),
        (f"if (ok) {PLAN}", printed("s")),
        (PLAN + "oops()", printed("s", "Script error:\noops is not defined", status="failed")),
    ],
)
def test_a_plan_that_cannot_be_known_is_unreadable_and_says_why(events_of, source, answer):
    [plan] = calls(events_of(script("s", source), answer))
    assert apply_call(Plan(), plan).effect == "unreadable"
    assert "cannot know this plan" in plan.output


def test_output_that_cannot_be_shared_out_stays_with_the_script(events_of):
    events = events_of(
        script("s", "for (const cmd of ['a', 'b']) text(await tools.exec_command({cmd}))"), printed("s", "x")
    )
    assert [(call.tool, call.withheld, call.output) for call in calls(events)] == [
        ("exec_command", True, ""),
        ("exec", False, "x"),
    ]


@pytest.mark.parametrize(
    ("names", "codes"), [(["tests", "lint"], [1, 0]), (["lint", "tests"], [1, 0]), (["first", "second"], [None, None])]
)
def test_results_printed_under_their_variables_go_to_their_commands(events_of, names, codes):
    source = "const tests = await tools.exec_command({cmd: 'pytest'}), lint = await tools.exec_command({cmd: 'ruff'})"
    results = {name: {"output": name, "exit_code": int(name == "tests")} for name in names}
    found = calls(events_of(script("s", source), printed("s", json.dumps(results))))
    assert [call.exit_code for call in found[:2]] == codes


def test_a_scripts_own_failure_is_not_its_commands(events_of):
    command, outer = calls(
        events_of(script("s", TEST + "oops()"), printed("s", "Script error:\noops", status="failed"))
    )
    assert (command.failed, command.withheld, outer.failed) == (False, True, True)


def test_a_long_command_in_a_script_gathers_its_waits_and_polls(events_of):
    events = events_of(
        script("s", "text(await tools.exec_command({cmd: 'pytest'}))"),
        printed("s", status="running with cell ID 4"),
        call("w", "wait", cell_id="4"),
        printed("w", '{"output": "..", "session_id": 7}'),
        script("p", "text(await tools.write_stdin({session_id: 7}))"),
        printed("p", '{"output": "F 1 failed", "exit_code": 1}'),
    )
    command = calls(events)[0]
    assert (command.input, command.output, command.exit_code) == ({"cmd": "pytest"}, "..F 1 failed", 1)


@pytest.mark.parametrize("context", ["<environment_context>\n<cwd>/work/web</cwd>\n<shell>z", "<user_instructions>Be"])
def test_context_is_no_prompt_even_without_its_closing_tag(events_of, context):
    content = [{"type": "input_text", "text": text} for text in (context, "Fix it")]
    events = events_of(("response_item", {"type": "message", "role": "user", "content": content}))
    assert said(events) == [("user", "Fix it")]
