import pytest

from tests.sources import reading
from tests.sources.reading import ClaudeLines, calls, final_statuses, just_now, labels, of_type, read, said, tokens


@pytest.fixture
def make():
    return ClaudeLines()


@pytest.fixture
def events_of(tmp_path):
    return lambda *records: read(reading.write(tmp_path / "a.jsonl", records))


def test_a_response_of_several_lines_counts_its_last_tokens_once(make, events_of):
    def part(output):
        return {"id": "m", "usage": {"input_tokens": 10, "output_tokens": output, "cache_read_input_tokens": 5}}

    events = events_of(
        make.reply("Looking.", part(2)),
        make.call("c1", "Read", {}, message=part(2)),
        make.result("c1", "text"),
        make.call("c2", "Read", {}, message=part(90)),
    )
    assert [tokens(events, kind) for kind in ("input", "output", "cache_read")] == [10, 90, 5]


def test_only_a_persons_words_are_the_users(make, events_of):
    blocks = [{"type": "text", "text": text} for text in ("<ide_selection>x</ide_selection>", "Fix it")]
    events = events_of(
        make.user("Caveat", isMeta=True),
        make.user("<command-name>/model</command-name><command-args>opus</command-args>"),
        make.user("<local-command-stdout>Set</local-command-stdout>"),
        make.user([*blocks, {"type": "image", "source": {"data": "QUJD"}}]),
        make.line("attachment", attachment={"type": "queued_command", "prompt": "And test it"}),
        make.line("system", subtype="compact_boundary"),
        make.user("So far", isCompactSummary=True),
    )
    assert said(events) == [
        ("system", "/model opus"),
        ("user", "Fix it\n[image]"),
        ("user", "And test it"),
        ("system", "So far"),
    ]
    assert [marker["kind"] for marker in of_type(events, "marker")] == ["compaction"]


@pytest.mark.parametrize(
    ("tool", "output", "failed", "structured", "code"),
    [
        ("Bash", "Exit code 2\nboom", True, "Error: Exit code 2", 2),
        ("Bash", "Exit code 2", False, {}, 0),
        ("Bash", "The user doesn't want to proceed", True, None, None),
        ("Bash", "", False, {"returnCodeInterpretation": "No matches found"}, None),
        ("Bash", "Command running in background with ID: b1", False, None, None),
        ("BashOutput", "", False, {"exitCode": 3}, 3),
        ("Read", "text", False, {}, None),
    ],
)
def test_an_exit_code_is_given_only_where_it_is_known(make, events_of, tool, output, failed, structured, code):
    [call] = calls(events_of(make.call("c", tool, {}), make.result("c", output, failed, toolUseResult=structured)))
    assert call.exit_code == code


def test_an_edit_keeps_its_patch_but_not_the_whole_file(make, events_of):
    structured = {"originalFile": "everything", "structuredPatch": [{"lines": ["+a"]}]}
    [call] = calls(events_of(make.call("c", "Edit", {}), make.result("c", "ok", toolUseResult=structured)))
    assert call.data == {"structuredPatch": [{"lines": ["+a"]}]}


def test_a_subagents_file_is_read_with_its_session():
    events = read(reading.CLAUDE)
    agent = "afc087c3c4a3e2cb8"
    [spawn] = [call for call in calls(events) if call.tool == "Agent"]
    assert labels(events, agent)["parent_call_id"] == spawn.call_id
    assert labels(events, agent)["title"] == "Find slugify callers"
    assert [call.parent_list for call in calls(events, agent)] == [
        c.tool.startswith("Task") for c in calls(events, agent)
    ]
    assert len(calls(events, agent)) == 3


def test_subagents_mixed_into_the_main_file_are_told_apart(make, events_of):
    events = events_of(
        make.call("t1", "Task", {"prompt": "one"}),
        make.call("t2", "Task", {"prompt": "two"}),
        make.user("one", isSidechain=True),
        make.user("two", isSidechain=True),
        make.call("c2", "Read", {}, isSidechain=True, parentUuid="u4"),
        make.call("c1", "Read", {}, isSidechain=True, parentUuid="u3"),
    )
    found = {labels(events, agent)["parent_call_id"]: calls(events, agent)[0].call_id for agent in ("u3", "u4")}
    assert found == {"t1": "c1", "t2": "c2"}


def test_a_fork_starts_with_no_tasks_and_leaves_its_parents_calls_there():
    events = read(reading.CLAUDE_FORK)
    assert labels(events)["forked_from"] == reading.CLAUDE.stem
    assert (len(calls(events)), len(final_statuses(events))) == (3, 1)


def test_a_plan_handed_over_by_another_session_opens_this_one(make, events_of):
    events = events_of(make.user("Implement the plan", sessionId="earlier"), make.reply("On it."))
    assert {event["session"] for event in events} == {"s1"}


def test_a_result_whose_call_was_cut_off_is_no_call(make, events_of):
    events = events_of(make.result("gone", "42 passed"), make.reply("Done."))
    assert calls(events) == []
    assert "42 passed" in said(events)[0][1]


def test_the_repository_is_the_first_folder_and_the_branch_the_latest(make, events_of):
    events = events_of(make.user("Go", gitBranch="main"), make.reply("Ok", cwd="/home/dev/web/src", gitBranch="fix"))
    assert (labels(events)["cwd"], labels(events)["branch"]) == ("/home/dev/web", "fix")


def test_a_name_given_by_a_person_beats_a_generated_one_wherever_it_stands(make, events_of):
    events = events_of(
        {"type": "custom-title", "sessionId": "s1", "customTitle": "Mine"},
        make.user("Go"),
        {"type": "ai-title", "sessionId": "s1", "aiTitle": "Generated"},
    )
    assert labels(events)["title"] == "Mine"
    assert all("at" in event for event in events)


@pytest.mark.parametrize(("start", "state"), [(just_now, "waiting"), (lambda: reading.LONG_AGO, "ended")])
def test_an_open_question_is_a_wait_only_while_the_file_grows(events_of, start, state):
    question = ClaudeLines(start=start()).call("q", "AskUserQuestion", {"questions": [{"question": "Which one?"}]})
    [event] = of_type(events_of(question), "state")
    assert (event["state"], event.get("reason")) == (state, "Which one?" if state == "waiting" else None)
