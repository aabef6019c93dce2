import pytest

from tests.agents.rig import is_waiting, offers, program
from tests.agents.scripted_model import Reply, call
from tests.agents.test_review import BOTH, assert_receipts, careless_script, second_look
from tests.sessions.review.people import Person

SETTINGS = {
    "general": {"enableAutoUpdate": False},
    "ui": {"enableFollowupSuggestions": False},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "security": {"auth": {"selectedType": "openai"}},
    "memory": {"enableManagedAutoMemory": False, "enableManagedAutoDream": False},
}


@pytest.fixture
def qwen(rig):
    rig.machine.env |= {"OPENAI_API_KEY": "dummy", "OPENAI_BASE_URL": f"{rig.model.url}/v1", "OPENAI_MODEL": "scripted"}
    rig.write(".qwen/settings.json", SETTINGS)
    return program(".bin/qwen")


def write(*steps):
    return call("todo_write", {"todos": [{"id": step, "content": step, "status": status} for step, status in steps]})


def shell(command):
    return call("run_shell_command", {"command": command})


def test_the_plan_is_live_and_the_agent_hears_back(rig, qwen):
    rig.connect("qwen-code", *BOTH)
    ana = Person(rig.project)

    rig.run(
        [qwen, "--yolo", "-p", "Ship it"],
        offers("todo_write"),
        call("write_file", {"file_path": str(rig.folder / "slugs.py"), "content": "SEPARATOR = '-'\n"}),
        *careless_script(rig, ana, write, shell),
        rig.shows(("Run the tests", "completed")),
        Reply("All done."),
        *second_look(shell),
    )

    session = rig.until(lambda session: session["usage"]["output"] == 70)
    assert (session["source"], session["repository"], session["tool_calls"]) == ("qwen-code", "web", 5)
    assert [(file["path"], file["added"]) for file in session["outcome"]["files"]] == [("slugs.py", 1)]
    assert_receipts(rig, ana)


def test_a_permission_prompt_shows_as_a_wait_until_it_is_answered(rig, qwen):
    rig.connect("qwen-code")
    command = "touch asked && timeout 20 tail -f asked"

    with rig.terminal([qwen, "--approval-mode", "default", "-i", "Go"], shell(command)) as terminal:
        rig.until(lambda session: is_waiting(session, "permission", command), seconds=90)
        terminal.press_enter_until(lambda: (rig.folder / "asked").exists())
        rig.until(lambda session: session["state"] == "working")
        terminal.press("\x1b")
