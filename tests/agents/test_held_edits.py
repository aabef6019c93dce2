"""Held edits, with each real agent."""

from dataclasses import replace
from functools import partial

import pytest
from playwright.sync_api import expect

from tests.agents.scripted_model import Reply, call
from tests.agents.test_claude_code import claude, create  # noqa: F401
from tests.agents.test_codex import codex  # noqa: F401
from tests.agents.test_copilot_cli import copilot, sql, unpacked  # noqa: F401
from tests.agents.test_gemini_cli import SETTINGS, gemini  # noqa: F401
from tests.agents.test_opencode import opencode  # noqa: F401
from tests.agents.test_pi import pi  # noqa: F401
from tests.agents.test_qwen_code import qwen  # noqa: F401
from tests.agents.test_waits import PLAN_FILE, in_claude, in_codex, outcomes  # noqa: F401
from tests.sessions.review.people import Person
from tests.support.waiting import free_port

REASON = "Its edits are held until the plan is approved"


def is_held(session):
    return [wait["reason"] for wait in session["waits"]] == [REASON]


def while_the_server_is_away(rig, write):
    settings = rig.machine.state / "settings.json"
    saved = settings.read_text()

    def leaves(request):
        # A plugin reports in the background, and a result that is still to come would go to the other address.
        rig.until(lambda session: "running" not in outcomes(rig).values())
        settings.write_text(saved.replace(rig.project.server.url, f"http://127.0.0.1:{free_port()}"))

    def returns(request):
        settings.write_text(saved)
        assert "server cannot be reached" in request
        assert "To lift the hold" not in request

    return [leaves, write, returns]


def story(rig, plan, write, shell, delegate=None):
    """`plan` adds a step to the plan, and `write` makes a file."""
    ana = Person(rig.project)

    def has(*files, heard=""):
        def check(request):
            assert sorted(path.name for path in rig.folder.glob("*.py")) == list(files)
            assert heard in request, request[-2000:]

        return check

    def approves(request):
        ana.approve(rig.until(is_held)["session"])
        rig.until(lambda session: not session["waits"])

    by_subagent = [delegate, write("sub.py"), has(heard="must approve your plan"), Reply("I am held.")]
    return [
        plan("Fix the slugs"),
        write("early.py"),
        has(heard="A reviewer must approve your plan first. Make sure"),
        shell("echo x > shell.py"),
        *(by_subagent if delegate else []),
        has(),
        approves,
        write("approved.py"),
        has("approved.py"),
        *while_the_server_is_away(rig, write("away.py")),
        plan("Drop the table"),
        write("outdated.py"),
        has("approved.py", heard="Your plan has changed since it was approved"),
        lambda request: rig.until(is_held) and None,
        Reply("The plan awaits approval."),
    ]


def whole_list(tool, field, item):
    steps = []

    def plan(step):
        steps.append(item(step))
        return call(tool, {field: list(steps)})

    return plan


@pytest.fixture(autouse=True)
def only_the_approved_file_counts_as_changed(rig):
    def code_changed(session):
        return [file["path"] for file in session["outcome"]["files"] if file["path"].endswith(".py")]

    yield
    rig.until(lambda session: code_changed(session) == ["approved.py"])


def test_claude_code(rig, claude):  # noqa: F811
    rig.connect("claude-code", "--hold-edits")
    script = story(
        rig,
        create,
        lambda name: call("Write", {"file_path": str(rig.folder / name), "content": "x"}),
        lambda command: call("Bash", {"command": command}),
        call("Agent", {"description": "Do it", "prompt": "Do it", "run_in_background": False}),
    )
    rig.run([claude[0], "--permission-mode", "acceptEdits", "--allowedTools", "Bash(echo:*)", "-p", "Go"], *script)


def test_codex(rig, codex):  # noqa: F811
    rig.connect("codex", "--hold-edits")
    script = story(
        rig,
        whole_list("update_plan", "plan", lambda step: {"step": step, "status": "pending"}),
        lambda name: call("apply_patch", f"*** Begin Patch\n*** Add File: {name}\n+x\n*** End Patch\n"),
        lambda command: call("exec_command", {"cmd": command}),
    )
    rig.run([*codex, "-m", "gpt-5.5", "Go"], *script)


def test_opencode(rig, opencode):  # noqa: F811
    rig.connect("opencode", "--hold-edits")
    script = story(
        rig,
        whole_list("todowrite", "todos", lambda step: {"content": step, "status": "pending", "priority": "high"}),
        lambda name: call("write", {"filePath": str(rig.folder / name), "content": "x"}),
        lambda command: call("bash", {"command": command, "description": "Run"}),
        call("task", {"description": "Do it", "prompt": "Do it", "subagent_type": "general"}),
    )
    rig.run([opencode, "run", "Go"], *script)


def is_woken_by_the_approval(rig, board, terminal, plan, write):
    """`terminal` starts the agent's own interface with a script."""
    away = while_the_server_is_away(rig, replace(write, id="away"))
    with terminal(*away, plan, write, Reply("The plan awaits approval.")) as screen:
        screen.wait_for("cannot confirm")
        rig.until(lambda session: is_held(session) and "The plan awaits approval." in rig.log(), seconds=120)
        expect(board.page.locator(".card.need")).to_contain_text(REASON)
        assert "failed" not in outcomes(rig).values()
        rig.model.script += [replace(write, id="again"), Reply("Done.")]
        board.button("Read the plan").click()
        board.page.locator("#approve-plan").click()
        expect(board.page.locator("dialog[open]")).to_contain_text("held until you approve")
        board.page.locator("dialog[open] button.primary").click()
        rig.model_hears("A reviewer has approved your plan")
        rig.rests()
        assert (rig.folder / "approved.py").exists()


def test_an_idle_claude_code_is_woken(rig, board, in_claude):  # noqa: F811
    rig.connect("claude-code", "--hold-edits")
    write = call("Write", {"file_path": str(rig.folder / "approved.py"), "content": "x"})
    terminal = partial(in_claude, options=["--permission-mode", "acceptEdits"])
    is_woken_by_the_approval(rig, board, terminal, create("Fix the slugs"), write)


def test_claude_code_writes_its_plan_file_and_one_approval_answers_it_and_lifts_the_hold(rig, board, in_claude):  # noqa: F811
    def writes_plan(request):
        return call("Write", {"file_path": PLAN_FILE.search(request)[0], "content": "# Fix the slugs"})

    rig.connect("claude-code", "--hold-edits", "--remote")
    write = call("Write", {"file_path": str(rig.folder / "approved.py"), "content": "x"})
    with in_claude(writes_plan, call("ExitPlanMode", {}), write, Reply("Done."), options=["--permission-mode", "plan"]):
        rig.until(lambda session: [wait["reason"] for wait in session["waits"]] == ["# Fix the slugs"], seconds=120)
        board.judge_plan("Approve…")
        board.press("Allow")
        rig.rests()


def test_an_idle_codex_is_woken(rig, board, in_codex):  # noqa: F811
    rig.connect("codex", "--hold-edits")
    plan = call("update_plan", {"plan": [{"step": "Fix the slugs", "status": "pending"}]})
    write = call("apply_patch", "*** Begin Patch\n*** Add File: approved.py\n+x\n*** End Patch\n")
    is_woken_by_the_approval(rig, board, in_codex, plan, write)


def test_an_idle_opencode_is_woken(rig, board, opencode):  # noqa: F811
    rig.connect("opencode", "--hold-edits")
    plan = call("todowrite", {"todos": [{"content": "Fix the slugs", "status": "pending", "priority": "high"}]})
    write = call("write", {"filePath": str(rig.folder / "approved.py"), "content": "x"})
    is_woken_by_the_approval(rig, board, partial(rig.terminal, [opencode, "--prompt", "Go"]), plan, write)


def test_an_idle_pi_is_woken_and_its_plan_may_be_a_reply(rig, board, pi):  # noqa: F811
    rig.connect("pi", "--hold-edits")
    plan = call("bash", {"command": "ls"}, text="<proposed_plan>\n# Fix the slugs\n</proposed_plan>")
    write = call("write", {"path": "approved.py", "content": "x"})
    is_woken_by_the_approval(rig, board, partial(rig.terminal, [*pi, "Go"]), plan, write)


def test_pi(rig, pi):  # noqa: F811
    rig.connect("pi", "--hold-edits")
    script = story(
        rig,
        lambda step: call("todo", {"action": "add", "text": step}),
        lambda name: call("write", {"path": name, "content": "x"}),
        lambda command: call("bash", {"command": command}),
    )
    rig.run([*pi, "-p", "Go"], *script)


def test_gemini_cli(rig, gemini):  # noqa: F811
    rig.write(".gemini/settings.json", {**SETTINGS, "model": {"name": "gemini-2.5-pro"}})
    rig.connect("gemini-cli", "--hold-edits")
    script = story(
        rig,
        whole_list("write_todos", "todos", lambda step: {"description": step, "status": "pending"}),
        lambda name: call("write_file", {"file_path": str(rig.folder / name), "content": "x"}),
        lambda command: call("run_shell_command", {"command": command}),
    )
    rig.run(gemini, *script)


def test_qwen_code(rig, qwen):  # noqa: F811
    rig.connect("qwen-code", "--hold-edits")
    script = story(
        rig,
        whole_list("todo_write", "todos", lambda step: {"id": step, "content": step, "status": "pending"}),
        lambda name: call("write_file", {"file_path": str(rig.folder / name), "content": "x"}),
        lambda command: call("run_shell_command", {"command": command}),
    )
    rig.run([qwen, "--yolo", "-p", "Go"], *script)


def test_copilot_cli(rig, copilot):  # noqa: F811
    rig.connect("copilot-cli", "--hold-edits")
    script = story(
        rig,
        lambda step: sql(f"INSERT INTO todos (id, title, status) VALUES ('{step}', '{step}', 'pending')"),
        lambda name: call("create", {"path": str(rig.folder / name), "file_text": "x"}),
        lambda command: call("bash", {"command": command, "description": "Run"}),
    )
    rig.run([*copilot, "--allow-all-tools", "-p", "Go"], *script)
