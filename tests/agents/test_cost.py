"""Our estimate beside the cost that the real Claude Code reports for the same run."""

import json

import pytest

from tests.agents import scripted_model
from tests.agents.scripted_model import Reply, call
from tests.agents.test_claude_code import claude  # noqa: F401

PLAIN = {"input_tokens": 1200, "output_tokens": 3400, "cache_read_input_tokens": 56_000}
CACHE_WRITES = {
    "cache_creation_input_tokens": 30_000,
    "cache_creation": {"ephemeral_5m_input_tokens": 10_000, "ephemeral_1h_input_tokens": 20_000},
}


@pytest.mark.parametrize(
    ("model", "usage"),
    [
        ("claude-sonnet-4-6", PLAIN | CACHE_WRITES | {"server_tool_use": {"web_search_requests": 2}}),
        ("claude-opus-5", PLAIN | CACHE_WRITES | {"speed": "fast"}),
    ],
    ids=["one-hour cache and searches", "fast mode"],
)
def test_the_cost_is_what_claude_code_reports(rig, claude, monkeypatch, model, usage):  # noqa: F811
    def billed(reply, stream=scripted_model._FORMATS["/v1/messages"]):
        for event in stream(reply):
            if event["type"] == "message_start":
                event["message"] |= {"model": model, "usage": usage}
            elif event["type"] == "message_delta":
                event["usage"] = usage
            yield event

    monkeypatch.setitem(scripted_model._FORMATS, "/v1/messages", billed)
    rig.connect("claude-code")

    command = [*claude, "--model", model, "--output-format", "json", "Look around"]
    done = rig.run(command, call("Bash", {"command": "ls"}), Reply("Done."))

    reported = json.loads(done.stdout)["total_cost_usd"]
    assert reported > 0.1
    rig.until(lambda session: session["usage"]["cost_usd"] == pytest.approx(reported))
