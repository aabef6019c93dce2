import json

import pytest

from tests.sources.reading import GEMINI, calls, labels, of_type, read, said, tokens, write

HEADER = {"sessionId": "s1", "projectHash": "h", "startTime": "2025-01-01T00:00:00Z"}
REOPENED = {"$set": {"sessionId": "s1"}}
TOUCHED = {"$set": {"lastUpdated": "2025-01-01T00:00:01Z"}}


def shell_reply(output):
    result = [{"functionResponse": {"response": {"output": output}}}]
    call = {"id": "c", "name": "run_shell_command", "args": {}, "status": "success", "result": result}
    counts = {"input": 100, "cached": 60, "output": 5, "thoughts": 7}
    return {"id": "m", "type": "gemini", "content": "", "tokens": counts, "toolCalls": [call]}


def test_a_message_written_several_times_is_sent_and_counted_once():
    records = [json.loads(line) for line in GEMINI.read_text().splitlines()]
    last_copies = {record["id"]: record for record in records if record.get("type") == "gemini"}
    events = read(GEMINI)
    assert tokens(events, "input") == sum(record["tokens"]["input"] for record in last_copies.values())
    assert [role for role, _ in said(events)].count("user") == 2
    assert [marker["kind"] for marker in of_type(events, "marker")] == ["resume"]


def test_the_older_single_document_is_read_too(tmp_path):
    chat = HEADER | {"messages": [shell_reply("Exit Code: 0 is what we want\nExit Code: 3")]}
    (tmp_path / "chat.json").write_text(json.dumps(chat, indent=2))
    events = read(tmp_path / "chat.json")
    assert calls(events)[0].exit_code == 3
    assert [tokens(events, kind) for kind in ("input", "cache_read", "output")] == [40, 60, 12]


def test_the_folders_around_a_chat_tell_its_repository_and_its_parent(tmp_path):
    (tmp_path / "projects.json").write_text(json.dumps({"projects": {"/home/dev/web": "web"}}))
    events = read(write(tmp_path / "tmp/web/chats/parent/s1.jsonl", [HEADER, shell_reply("")]))
    assert (labels(events, "s1")["session"], labels(events, "s1")["cwd"]) == ("parent", "/home/dev/web")


def test_an_unknown_key_does_not_hide_a_prompt(tmp_path):
    prompt = {"id": "u", "type": "user", "content": [{"text": "Go", "novelty": 1}]}
    assert said(read(write(tmp_path / "a.jsonl", [HEADER, prompt]))) == [("user", "Go")]


def user(name, *parts):
    return {"id": name, "type": "user", "content": [{"text": part} for part in parts]}


def reply(name, content):
    return {"id": name, "type": "gemini", "content": content}


def chat(tmp_path, *records):
    return read(write(tmp_path / "chat.jsonl", [HEADER, *records]))


def markers(events):
    return [(marker["kind"], marker.get("text")) for marker in of_type(events, "marker")]


SUMMARY = "<state_snapshot>Tests were asked for.</state_snapshot>"
TURN = [user("u1", "Run the tests"), reply("r1", "Testing.")]
RETOLD = [
    user("u2", SUMMARY),
    reply("r2", [{"text": "Got it. Thanks for the additional context!"}]),
    user("u3", "Run the tests"),
    reply("r3", [{"text": "Testing."}, {"functionCall": {"name": "run_shell_command"}}]),
]


@pytest.mark.parametrize(
    "compression",
    [[*RETOLD, {"$patch": {"removeIds": ["u1", "r1"]}}], [{"$set": {"messages": RETOLD}}]],
    ids=["patched", "replaced"],
)
def test_a_compression_is_marked_and_the_messages_that_it_keeps_are_not_doubled(tmp_path, compression):
    events = chat(tmp_path, *TURN, REOPENED, *compression, reply("r4", "They pass."))
    assert said(events) == [("user", "Run the tests"), ("assistant", "Testing."), ("assistant", "They pass.")]
    assert markers(events) == [("compaction", SUMMARY)]
    assert [state["state"] for state in of_type(events, "state")] == ["ended"]


@pytest.mark.parametrize("patch", [[], [{"$patch": {"updates": [], "removeIds": ["notice"]}}]])
def test_a_resume_is_marked_once_with_or_without_a_patch(tmp_path, patch):
    events = chat(tmp_path, *TURN, REOPENED, *patch, TOUCHED, user("u2", "Again"))
    assert markers(events) == [("resume", None)]
    assert said(events)[2:] == [("user", "Again")]


def test_a_patch_in_mid_session_is_no_resume_and_removed_messages_stay_with_a_note(tmp_path):
    masking = {"$patch": {"updates": [{"id": "r1", "content": [{"text": "Testing."}]}]}}
    events = chat(tmp_path, *TURN, masking, {"$patch": {"removeIds": ["r1"]}})
    assert markers(events) == []
    assert said(events)[1:] == [
        ("assistant", "Testing."),
        ("system", "Some earlier messages were taken out of the model's history."),
    ]


def test_a_later_copy_of_a_reply_adds_what_is_new_in_its_text(tmp_path):
    copies = ["Testing.", "Testing. They pass.", "Testing. They pass.", "One fails."]
    events = chat(tmp_path, *(record for text in copies for record in (reply("r", text), TOUCHED)))
    assert [text for _, text in said(events)] == ["Testing.", "They pass.", "One fails."]


def test_the_clients_own_words_are_no_prompts(tmp_path):
    events = chat(
        tmp_path,
        user("u1", "Here is the user's editor context as a JSON object.\n{}"),
        user("u2", "Go", "<hook_context>A reviewer says hello.</hook_context>"),
        user("u3", "System: Potential loop detected."),
    )
    assert said(events) == [("user", "Go"), ("system", "System: Potential loop detected.")]


def test_a_call_that_holds_its_neighbours_answers_too_gets_its_own(tmp_path):
    answers = [{"functionResponse": {"id": name, "response": {"output": f"text of {name}"}}} for name in "ab"]
    both = [{"id": name, "name": "read_file", "status": "success", "result": answers} for name in "ab"]
    events = chat(tmp_path, reply("r", "") | {"toolCalls": both})
    assert [call.output for call in calls(events)] == ["text of a", "text of b"]
