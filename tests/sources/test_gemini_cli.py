import json

from tests.sources.reading import GEMINI, calls, labels, of_type, read, said, tokens, write

HEADER = {"sessionId": "s1", "projectHash": "h", "startTime": "2025-01-01T00:00:00Z"}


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
