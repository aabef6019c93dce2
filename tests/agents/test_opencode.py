from dataclasses import replace

import pytest

from tests.agents.rig import offers, program
from tests.agents.scripted_model import Reply, call
from tests.client.machine import plan_of, stored_log
from tests.support.server import eventually

DISABLED = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS", "CLAUDE_CODE", "EXTERNAL_SKILLS")


@pytest.fixture
def opencode(rig):
    rig.machine.env |= {f"OPENCODE_DISABLE_{name}": "1" for name in DISABLED} | {"npm_config_offline": "true"}
    options = {"baseURL": f"{rig.model.url}/v1", "apiKey": "dummy"}
    config = {
        "provider": {"scripted": {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"one": {}}}},
        "model": "scripted/one",
        "small_model": "scripted/one",
        "permission": {"bash": {"*": "allow", "touch *": "ask"}},
        "autoupdate": False,
        "share": "disabled",
    }
    rig.write(".config/opencode/opencode.json", config)
    rig.connect("opencode")
    return program("opencode-*-*/bin/opencode")


def write(first, second):
    """Under one call id every time, as some providers do."""
    todos = [
        {"content": name, "status": status, "priority": "high"} for name, status in (("Read", first), ("Fix", second))
    ]
    return replace(call("todowrite", {"todos": todos}), id="0")


def test_the_plan_is_live_across_a_resume_and_an_export_doubles_nothing(rig, opencode):
    rig.run(
        [opencode, "run", "Fix the slugs"],
        offers("todowrite"),
        write("in_progress", "pending"),
        rig.shows(("Read", "in_progress"), ("Fix", "pending")),
        call("bash", {"command": "exit 3", "description": "Fail"}, text="Words between calls."),
        call("task", {"description": "Look", "prompt": "Look around", "subagent_type": "general"}),
        call("bash", {"command": "ls", "description": "List"}),
        Reply("Nothing there."),
        write("completed", "pending"),
        Reply("Stopping here."),
    )
    name = rig.until(lambda session: session["state"] == "ended")["session"]
    assert "Words between calls." in rig.log()

    rig.run([opencode, "run", "--session", name, "Go on"], write("completed", "in_progress"), Reply("Paused."))
    rig.until(lambda session: (session["state"], session["tool_calls"]) == ("ended", 5))
    rig.write("export.json", rig.run([opencode, "export", name]).stdout)
    rig.machine.output_of("import", "export.json")

    session = rig.session()
    assert plan_of(session) == [("Read", "completed"), ("Fix", "in_progress")]
    assert [session[field] for field in ("source", "repository", "tool_calls")] == ["opencode", "web", 5]
    assert [child["tool_calls"] for child in session["subagents"]] == [1]


def test_a_permission_prompt_in_the_terminal_shows_the_exact_command(rig, opencode):
    script = call("bash", {"command": "touch asked", "description": "Touch"}), Reply("Touched.")

    with rig.terminal([opencode, "--prompt", "Go"], *script) as terminal:
        waiting = rig.until(lambda session: session["state"] == "waiting", seconds=90)["waiting"]
        assert (waiting["kind"], waiting["reason"]) == ("permission", "touch asked")
        terminal.press_enter_until(lambda: (rig.folder / "asked").exists())
        rig.until(lambda session: session["state"] == "idle")


def test_a_fork_has_only_its_own_calls_live_and_in_its_export(rig, opencode):
    def sessions():
        return {each["session"]: each for each in rig.project.get("/api/v1/sessions")["items"]}

    rig.run([opencode, "run", "Fix the slugs"], write("in_progress", "pending"), Reply("Stopping here."))
    parent = rig.until(lambda session: session["state"] == "ended")["session"]

    rig.run([opencode, "run", "--session", parent, "--fork", "Go on"], write("completed", "pending"), Reply("Done."))
    eventually(lambda: [each["state"] for each in sessions().values()] == ["ended", "ended"], 20)
    [fork] = sessions().keys() - {parent}
    assert sessions()[fork]["tool_calls"] == 1
    assert "Stopping here." not in stored_log(rig.project, fork)

    rig.write("export.json", rig.run([opencode, "export", fork]).stdout)
    rig.machine.output_of("import", "export.json")
    assert [each["tool_calls"] for each in sessions().values()] == [1, 1]
