from tests.agents.otlp.running import running, statuses, wait_for_plan, wait_for_subagent
from tests.support.events import todos


def test_a_real_pydantic_ai_agent_shows_its_plan_as_it_runs(project, tmp_path):
    with running("pydantic_ai_agent.py", project, tmp_path, "s1", "Fix the cart", "Go on") as model:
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
        model.say("That was refused.")

    session = project.session("s1")
    assert statuses(session) == ["completed", "in_progress"]
    assert (session["source"], session["repository"], session["title"]) == ("pydantic-ai", "shop", "Fix the cart")
    assert (session["tool_calls"], session["revision"], session["state"]) == (6, 2, "idle")
    assert [(scout["title"], scout["state"]) for scout in session["subagents"]] == [("scout", "ended")]
    assert len(project.get("/api/v1/sessions")["items"]) == 1
