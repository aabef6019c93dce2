from tests.agents.otlp.running import running, statuses, wait_for_plan
from tests.support.events import todos


def test_a_real_langchain_agent_shows_its_plan_as_it_runs(project, tmp_path):
    gzip = {"OTEL_EXPORTER_OTLP_COMPRESSION": "gzip"}
    with running("langchain_agent.py", project, tmp_path, "s1", "Fix the cart", "Go on", **gzip) as model:
        model.call("write_todos", {"todos": todos("> Fix", "Test")})
        wait_for_plan(project, "s1", "in_progress", "pending")
        assert project.session("s1")["state"] == "working"
        model.call("shell", {"command": "echo one"})
        model.call("write_todos", {"todos": todos("x Fix", "> Test")})
        model.say("Fixed.")
        model.call("delegate", {"task": "Look around"})
        model.call("write_todos", {"todos": todos("x Look")})
        model.say("Nothing there.")
        # LangChain refuses two lists in one reply, and makes a span for neither.
        model.call("write_todos", {"todos": todos("A")}, {"todos": todos("B")})
        model.say("That was refused.")

    session = project.session("s1")
    assert statuses(session) == ["completed", "in_progress"]
    assert (session["source"], session["repository"], session["title"]) == ("langchain", "shop", "Fix the cart")
    assert (session["tool_calls"], session["revision"], session["state"]) == (6, 2, "idle")
    assert [(scout["title"], statuses(scout)) for scout in session["subagents"]] == [("scout", ["completed"])]
