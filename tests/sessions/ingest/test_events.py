import gzip
import json

import pytest

from tests.support.events import call, labels, message, plan
from todoboard.events.limits import MAX_BODY_BYTES

ROUTE = "/api/v1/events"


def problem(answer, status):
    assert (answer.status_code, answer.headers["content-type"]) == (status, "application/problem+json")
    assert answer.json()["status"] == status
    return answer.json()["detail"]


def test_resending_changes_nothing(project):
    events = [plan("resent", "A", id="1"), message("resent", "user", "Hi", id="2"), call("resent", "Bash", "ls")]
    assert project.send(*events)["accepted"] == 3
    before = project.session("resent")
    assert project.send(*events, *events) == {"accepted": 0, "duplicates": 6, "rejected": []}
    assert project.session("resent") == before


def test_an_id_is_unique_only_within_its_session_agent_and_feed(project):
    scopes = [{}, {"agent": "a"}, {"feed": "hook"}, {"session": "scoped-2"}]
    assert project.send(*({**message("scoped", "user", "Hi", id="1"), **scope} for scope in scopes))["accepted"] == 4


def test_the_same_words_without_an_id_or_a_time_are_new_messages(project):
    assert project.send(*[message("repeats", "user", "continue")] * 2)["accepted"] == 2


@pytest.mark.parametrize(
    ("bad", "named"),
    [
        ("text", "JSON object"),
        ({"session": "s", "type": "review"}, "type"),
        ({"type": "session"}, "session"),
        (labels("x" * 257), "256"),
        (labels("s", at="yesterday"), "at"),
        (labels("s", at="0001-01-01T00:00:00+10:00"), "at"),
        (message("s", "robot", "Hi"), "role"),
        (call("s", "Bash", json.loads("[" * 101 + "]" * 101)), "100 deep"),
    ],
)
def test_one_bad_event_costs_only_itself(project, bad, named):
    answer = project.post(ROUTE, {"events": [labels("mixed"), bad, labels("mixed")]}).json()
    assert answer["accepted"] == 2
    [rejection] = answer["rejected"]
    assert rejection["index"] == 1
    assert named in rejection["error"]


def test_json_at_the_depth_limit_is_stored(project):
    project.send(call("deep", "Tool", json.loads("[" * 100 + "]" * 100)))
    assert project.session("deep")["tool_calls"] == 1


@pytest.mark.parametrize(
    ("encode", "headers"),
    [
        (lambda text: text.encode("utf-8-sig"), {}),
        (lambda text: text.encode("utf-16"), {}),
        (lambda text: gzip.compress(text.encode()), {"Content-Encoding": "gzip"}),
        (lambda text: text.encode(), {"Content-Type": "application/x-www-form-urlencoded"}),
        (lambda text: iter([text[:9].encode(), text[9:].encode()]), {}),
    ],
    ids=["bom", "utf-16", "gzip", "curl", "chunked"],
)
def test_a_body_is_read_as_people_really_send_it(project, encode, headers, request):
    name = f"a/b {request.node.name}"
    body = json.dumps({"events": [labels(name, title="café & 50% 語")]}, ensure_ascii=False)
    assert project.post(ROUTE, headers=headers, content=encode(body)).status_code == 200
    assert project.session(name)["title"] == "café & 50% 語"


def test_nul_surrogates_and_nan_are_cleaned(project):
    body = json.dumps({"events": [labels("odd", title="a\0b\ud83d"), call("odd", "T", {"n": float("nan")})]})
    assert project.post(ROUTE, content=body).json()["accepted"] == 2
    assert project.session("odd")["title"] == "a\ufffdb\ufffd"


@pytest.mark.parametrize(
    ("content", "headers", "status", "named"),
    [
        (b"", {}, 400, "JSON"),
        (b'{"events": [', {}, 400, "JSON"),
        (b'{"events": ["\xff"]}', {}, 400, "UTF-8"),
        (b"[]", {}, 422, "object"),
        (b'{"events": {}}', {}, 422, "events"),
        (b"[" * 100_000, {}, 422, "100 deep"),
        (json.dumps({"events": [{}] * 5001}), {}, 413, "5,000"),
        (gzip.compress(b"{}")[:-5], {"Content-Encoding": "gzip"}, 400, "gzip"),
        (gzip.compress(b" " * (MAX_BODY_BYTES + 1), 1), {"Content-Encoding": "gzip"}, 413, "32 MiB"),
        (b"{}", {"Content-Encoding": "br"}, 415, "gzip"),
        (b"{}", {"Authorization": "Bearer wrong"}, 401, "key create"),
        (b"{}", {"Host": "elsewhere.example"}, 400, "TODOBOARD_PUBLIC_URL"),
    ],
    ids=lambda value: str(value)[:16],
)
def test_a_bad_request_gets_a_problem_that_names_the_cause(project, content, headers, status, named):
    assert named in problem(project.post(ROUTE, headers=headers, content=content), status)


def test_a_read_key_cannot_write(project):
    answer = project.post(ROUTE, {"events": []}, {"Authorization": f"Bearer {project.read_key}"})
    assert "--scope write" in problem(answer, 403)


def test_only_post_is_allowed(server):
    assert "POST" in problem(server.http.get(ROUTE), 405)


def test_neither_secrets_nor_keys_reach_the_data_folder(server, project):
    secret = "ghp_" + "Z9y8X7w6" * 5
    project.send(plan("leaky", f"Rotate {secret}"), call("leaky", "Bash", {"command": f"echo {secret}"}, secret))
    assert project.session("leaky")["todos"][0]["content"] == "Rotate [redacted GitHub token]"
    stored = b"".join(path.read_bytes() for path in server.data.iterdir() if path.is_file())
    assert not any(text.encode() in stored for text in (secret, project.write_key, project.read_key))
