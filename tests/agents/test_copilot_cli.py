import pytest

from tests.agents.rig import is_waiting, offers, program
from tests.agents.scripted_model import Reply, call
from tests.agents.test_review import BOTH, comments, has_heard
from tests.sessions.review.people import Person

PLAN = "INSERT INTO todos (id, title, status) VALUES ('a', 'Read', 'in_progress'), ('b', 'Fix', 'pending')"


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    """Copilot unpacks itself on its first start, which is slow."""
    return tmp_path_factory.mktemp("copilot-cache")


@pytest.fixture
def copilot(rig, unpacked):
    rig.machine.env |= {
        "COPILOT_OFFLINE": "true",
        "COPILOT_AUTO_UPDATE": "false",
        "COPILOT_PROVIDER_BASE_URL": f"{rig.model.url}/v1",
        "COPILOT_MODEL": "scripted",
        "XDG_CACHE_HOME": str(unpacked),
    }
    rig.write(".copilot/config.json", {"trustedFolders": [str(rig.folder)]})
    return [program("@github/copilot-*/copilot"), "--disable-client-telemetry"]


def sql(query):
    return call("sql", {"description": "Track the todos", "query": query})


def bash(command):
    return call("bash", {"command": command, "description": "Run it"})


def test_a_plan_in_sql_is_live_and_the_session_is_reported_once(rig, copilot):
    rig.connect("claude-code")
    rig.connect("copilot-cli", *BOTH)
    # Copilot also runs the hooks in a project's Claude Code settings.
    rig.write("web/.claude/settings.json", (rig.machine.home / ".claude/settings.json").read_text())
    helper = {
        "name": "fixer",
        "description": "Fix it",
        "prompt": "Fix it.",
        "agent_type": "general-purpose",
        "mode": "sync",
    }

    rig.run(
        [*copilot, "--allow-all-tools", "-p", "Fix the slugs"],
        offers("sql"),
        sql(PLAN),
        rig.shows(("Read", "in_progress"), ("Fix", "pending")),
        comments(rig, ana := Person(rig.project), "Mind the staging database."),
        bash("python3 -m unittest no_such_module"),
        has_heard("Mind the staging database."),
        sql("UPDATE todos SET status = 'done' WHERE id = 'a'; UPDATE todos SET status = 'finished' WHERE id = 'b'"),
        rig.shows(("Read", "completed"), ("Fix", "pending")),
        call("task", helper),
        sql("UPDATE todos SET status = 'in_progress', updated_at = datetime('now') WHERE id = 'b'"),
        Reply("Started."),
        rig.shows(("Read", "completed"), ("Fix", "in_progress")),
        call("create", {"path": str(rig.folder / "slugs.py"), "file_text": "SEPARATOR = '-'\n"}),
        comments(rig, ana, "One more thing."),
        Reply("Stopping here."),
        has_heard("One more thing."),
        Reply("Noted."),
    )

    session = rig.until(lambda session: (session["state"], session["usage"]["output"]) == ("ended", 90))
    assert (session["source"], session["repository"], session["tool_calls"]) == ("copilot-cli", "web", 5)
    assert [(each["title"], each["tool_calls"]) for each in session["subagents"]] == [("Fix it", 1)]
    assert [(file["path"], file["added"]) for file in session["outcome"]["files"]] == [("slugs.py", 1)]
    assert "claude-code" not in rig.log()


def test_its_tools_still_run_once_todoboard_is_gone(rig, copilot):
    rig.connect("copilot-cli")
    hooks = rig.machine.home / ".copilot/hooks/todoboard.json"
    hooks.write_text(hooks.read_text().replace("/bin/todoboard", "/gone/todoboard"))

    rig.run([*copilot, "--allow-all-tools", "-p", "Go"], bash("touch ran"), Reply("Done."))

    assert (rig.folder / "ran").exists()
    assert "which is gone" in rig.machine.run("doctor").stdout


def test_a_permission_prompt_and_a_question_show_as_waits(rig, copilot):
    rig.connect("copilot-cli")
    question = {
        "message": "Which unit?",
        "requestedSchema": {"properties": {"unit": {"type": "string", "enum": ["Days", "Weeks"]}}},
    }
    script = bash("touch asked"), call("ask_user", question), Reply("Days it is.")

    with rig.terminal([*copilot, "-i", "Go"], *script) as terminal:
        rig.until(lambda session: is_waiting(session, "permission", "touch asked"), seconds=90)
        terminal.wait_for("enter to select")
        terminal.press("\r")
        rig.until(lambda session: is_waiting(session, "question", "Which unit? (Days / Weeks)"))
        terminal.press_enter_until(lambda: not rig.model.script)
        rig.until(lambda session: session["state"] == "idle")


def test_a_call_that_the_person_refuses_did_not_fail(rig, copilot):
    rig.connect("copilot-cli")

    with rig.terminal([*copilot, "-i", "Go"], bash("python3 -m unittest")) as terminal:
        rig.until(lambda session: session["state"] == "waiting", seconds=90)
        terminal.wait_for("enter to select")
        terminal.press("\x1b")
        session = rig.until(lambda session: session["state"] == "idle")

    assert session["outcome"]["checks"] == []
