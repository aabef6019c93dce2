import pytest

from tests.agents.otlp.running import running, statuses, wait_for_plan, wait_for_subagent
from tests.support.events import todos


@pytest.mark.parametrize("version", ["6", "7"])
def test_a_real_ai_sdk_agent_shows_its_plan_and_its_subagents_as_it_runs(server, tmp_path, version):
    project = server.project(f"ai-sdk-{version}")
    with running("ai_sdk_agent.mjs", project, tmp_path, version, "s1", "Fix the cart", "Go on") as model:
        model.call("todo_write", {"todos": todos("> Fix", "Test")})
        wait_for_plan(project, "s1", "in_progress", "pending")
        assert project.session("s1")["state"] == "working"
        model.call("shell", {"command": "echo one"}, {"command": "echo two"})
        model.call("todo_write", {"todos": todos("x Fix", "> Test")})
        model.say("Fixed.")
        model.call("delegate", {"task": "Look around"})
        model.call("todo_write", {"todos": todos("x Look")})
        wait_for_subagent(project, "s1", "completed")
        model.say("Nothing there.")
        model.call("todo_write", {"todos": todos("> Fix", "> Test")})
        model.call("todo_write", {"todos": [{"content": "Lacks its status"}]})  # The SDK makes no span for this one.
        model.say("Those were refused.")

    session = project.session("s1")
    assert statuses(session) == ["completed", "in_progress"]
    assert (session["source"], session["repository"], session["title"]) == ("ai-sdk", "shop", "Fix the cart")
    assert (session["tool_calls"], session["revision"], session["state"]) == (7, 2, "idle")
    assert [(scout["title"], scout["state"]) for scout in session["subagents"]] == [("scout", "ended")]
    assert len(project.get("/api/v1/sessions")["items"]) == 1
