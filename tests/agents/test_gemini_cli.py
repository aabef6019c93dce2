import re

import pytest

from tests.agents.rig import offers, program
from tests.agents.scripted_model import Reply, call
from tests.client.machine import plan_of

SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "general": {"enableAutoUpdate": False},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "tools": {"useRipgrep": False},
}


@pytest.fixture
def gemini(rig):
    rig.machine.env |= {
        "GEMINI_API_KEY": "dummy",
        "GOOGLE_GEMINI_BASE_URL": rig.model.url,
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
    }
    return [program(".bin/gemini"), "--approval-mode", "yolo", "-p", "Fix the slugs"]


def write(first, second, text=""):
    todos = [{"description": "Read", "status": first}, {"description": "Fix", "status": second}]
    return call("write_todos", {"todos": todos}, text)


def test_write_todos_is_live_for_a_gemini_2_model(rig, gemini):
    rig.write(".gemini/settings.json", {**SETTINGS, "model": {"name": "gemini-2.5-pro"}})
    rig.connect("gemini-cli")

    rig.run(
        gemini,
        offers("write_todos"),
        write("in_progress", "pending"),
        rig.shows(("Read", "in_progress"), ("Fix", "pending")),
        call("run_shell_command", {"command": "exit 3"}),
        write("in_progress", "in_progress"),  # Refused, and told by the chat file alone.
        write("completed", "in_progress"),
        rig.shows(("Read", "completed"), ("Fix", "in_progress")),
        Reply("Stopping here."),
    )

    session = rig.until(lambda session: (session["state"], session["tool_calls"]) == ("ended", 4))
    assert (session["source"], session["repository"]) == ("gemini-cli", "web")


def test_other_models_get_the_tracker(rig, gemini):
    rig.write(".gemini/settings.json", {**SETTINGS, "model": {"name": "gemini-3-flash-preview"}})
    rig.connect("gemini-cli")

    def close_it(request):
        return call("tracker_update_task", {"id": re.search(r"Created task (\w+):", request)[1], "status": "closed"})

    rig.run(
        gemini,
        offers("tracker_create_task"),
        call("tracker_create_task", {"title": "Read", "description": "Read it", "type": "task"}),
        rig.shows(("Read", "pending")),
        close_it,
        Reply("Done."),
    )

    rig.until(lambda session: (session["state"], plan_of(session)) == ("ended", [("Read", "completed")]))


def test_a_permission_prompt_in_the_terminal_shows_the_exact_command(rig, gemini):
    rig.write(".gemini/settings.json", {**SETTINGS, "model": {"name": "gemini-2.5-pro"}})
    rig.connect("gemini-cli")
    script = call("run_shell_command", {"command": "touch asked"}), Reply("Touched.")

    with rig.terminal([gemini[0], "-i", "Go"], *script) as terminal:
        waiting = rig.until(lambda session: session["state"] == "waiting", seconds=90)["waiting"]
        assert (waiting["kind"], waiting["reason"]) == ("permission", "touch asked")
        terminal.press_enter_until(lambda: (rig.folder / "asked").exists())
        rig.until(lambda session: session["state"] == "idle")
