"""Each agent with hooks, in its terminal, answered from a browser. One session goes through many cases, for speed."""

import os
import shlex

import pytest

from tests.agents.scripted_model import Reply, call, together
from tests.agents.test_claude_code import claude  # noqa: F401
from tests.agents.test_codex import codex  # noqa: F401
from tests.agents.test_copilot_cli import bash, copilot, unpacked  # noqa: F401
from tests.agents.test_gemini_cli import SETTINGS as GEMINI_SETTINGS
from tests.agents.test_gemini_cli import gemini  # noqa: F401
from tests.agents.test_qwen_code import qwen, shell  # noqa: F401
from tests.agents.test_waits import ESCAPE, PLAN_FILE, QUESTION, in_claude, in_codex, waits  # noqa: F401
from tests.support.waiting import eventually

ONE_QUESTION = {"questions": [QUESTION | {"multiSelect": False}]}


@pytest.fixture
def server(own_server):
    """These tests kill theirs."""
    return own_server.start()


class Gate:
    """A command that runs until the test lets it end."""

    def __init__(self, rig, name):
        self.began, self.ended = rig.folder / f"{name}-began", rig.folder / f"{name}-ended"
        (script := rig.folder / f"{name}.sh").write_text(
            f"touch {self.began}; while [ ! -e {self.ended} ] && kill -0 $PPID; do sleep 0.2; done"
        )
        self.command = shlex.join(["sh", script.name])

    def is_running(self):
        eventually(self.began.exists, seconds=60)

    def end(self):
        self.ended.touch()


def turn(rig, terminal, *script, prompt="Next"):
    rig.rests()
    rig.model.script += script
    terminal.forget()
    terminal.say(prompt)


def answers_three_requests(rig, board):
    board.press("Allow")
    eventually((rig.folder / "first").exists)
    board.deny("Keep it for the audit")
    rig.model_hears("Keep it for the audit")
    board.press("Deny")
    rig.rests()
    assert (rig.folder / "first").exists()
    eventually(lambda: board.outcomes("deny") == ["refused", "refused"])


def three_requests(run):
    """The last two are identical."""
    return run("touch first"), run("rm first"), run("rm first"), Reply("Done.")


def answers_two_questions(rig, board):
    board.press("EUR")
    rig.model_hears("Which currency? EUR")
    board.write("Other…", "Yen, actually")
    rig.model_hears("Yen, actually")
    eventually(lambda: board.outcomes("answer") == ["ok", "ok"])


def messages_in_mid_call(rig, board, gate):
    gate.is_running()
    with board.delivering():
        board.message("Mind the staging database", wait=False)
        gate.end()
    rig.model_hears("Mind the staging database")


def stops_in_mid_call(rig, board, gate, terminal):
    """The script's last reply stays unasked for."""
    gate.is_running()
    with board.delivering():
        board.click("Stop")
        gate.end()
    terminal.wait_for("stopped")
    rig.until(lambda session: session["state"] == "idle", seconds=60)
    terminal.press("")  # Time in which it would ask the model, if it were going to.
    assert rig.model.script.pop().text == "Never said."
    assert not (rig.folder / "never").exists()


def no_hook_is_left(rig, *but):
    eventually(lambda: rig.running_hooks() == list(but), seconds=30)


def run_in_claude(command):
    return call("Bash", {"command": command})


def test_claude_codes_prompts(rig, board, in_claude):  # noqa: F811
    def writes(plan):
        return lambda request: call("Write", {"file_path": PLAN_FILE.search(request)[0], "content": plan})

    def by_helper(request):
        """It and its parent ask the model in either order."""
        is_its_first = "Spare the table" not in request and "by-helper" not in request
        return run_in_claude("touch by-helper") if is_its_first else Reply("So.")

    rig.connect("claude-code", "--remote")
    with in_claude(*three_requests(run_in_claude)) as terminal:
        terminal.wait_for("Do you want to proceed?")
        answers_three_requests(rig, board)

        outside = [rig.machine.home / name for name in ("one.txt", "two.txt")]
        for path in outside:
            path.write_text(f"The text of {path.name}")
        turn(rig, terminal, together(*(call("Read", {"file_path": str(path)}) for path in outside)), Reply("Read."))
        rig.until(lambda session: len(session["waits"]) == 2, seconds=60)
        board.click("Allow")
        board.says("the terminal may have answered first")
        rig.until(lambda session: len(session["waits"]) == 1)
        board.press("Allow")
        for path in outside:
            rig.model_hears(path.read_text())

        turn(rig, terminal, *(call("AskUserQuestion", ONE_QUESTION) for _ in range(2)), Reply("Noted."))
        board.press("EUR")
        rig.model_hears(r"\"Which currency?\"=\"EUR\"")
        board.write("Other…", "Yen, actually")
        rig.model_hears(r"=\"Yen, actually\"")

        edit = call("Write", {"file_path": str(rig.folder / "table.sql"), "content": "SELECT 1;"})
        plans = writes("# Drop it"), call("ExitPlanMode", {}), writes("# Keep it"), call("ExitPlanMode", {})
        turn(rig, terminal, *plans, edit, Reply("Done."), prompt="/plan Next")
        board.judge_plan("Send back…", "Spare the table")
        rig.model_hears("Spare the table")
        board.judge_plan("Approve…")
        rig.model_hears("approved your plan")
        terminal.wait_for("Do you want to create")  # The approval has not switched to accepting edits.
        board.press("Allow")
        eventually((rig.folder / "table.sql").exists)

        helper = call("Agent", {"description": "Tidy", "prompt": "Tidy up", "run_in_background": True})
        rig.rests()
        board.set_away(True)
        turn(rig, terminal, helper, *[by_helper] * 3)
        board.press("Allow")
        eventually((rig.folder / "by-helper").exists)


def test_claude_codes_turns_and_its_terminal(rig, board, in_claude):  # noqa: F811
    first, second, third = (Gate(rig, name) for name in ("first", "second", "third"))
    rig.connect("claude-code", "--remote")

    with in_claude(run_in_claude(first.command), Reply("Minded.")) as terminal:
        board.offers("Allow")
        terminal.wait_for("Do you want to proceed?")
        terminal.press_enter_until(first.began.exists)
        board.lacks("Allow")
        rig.until(lambda session: session["state"] == "working")
        no_hook_is_left(rig, "claude-code --listen")
        messages_in_mid_call(rig, board, first)

        rig.rests()
        terminal.press(ESCAPE)  # After a first Yes, it offers its auto mode.
        rig.model.script += [run_in_claude(second.command), Reply("Never said.")]
        board.message("Wake up")
        rig.model_hears("Wake up")
        board.press("Allow")
        stops_in_mid_call(rig, board, second, terminal)

        turn(rig, terminal, run_in_claude("touch never"), Reply("Never said."))
        board.offers("Allow")
        board.press("Stop")
        rig.until(lambda session: session["state"] == "idle")
        assert rig.model.script.pop().text == "Never said."

        turn(rig, terminal, run_in_claude("touch never"))
        board.offers("Allow")
        terminal.press(ESCAPE)
        board.lacks("Allow")
        no_hook_is_left(rig, "claude-code --listen")

        turn(rig, terminal, run_in_claude(third.command), Reply("Done."))
        board.offers("Allow")
        rig.project.server.kill()
        no_hook_is_left(rig, "claude-code --listen")
        assert not third.began.exists()
        third.end()
        terminal.press_enter_until(third.began.exists)

        rig.project.server.start()
        rig.rests()
        board.page.reload()
        board.message("Back again")
        rig.model_hears("Back again")

        turn(rig, terminal, prompt="/clear")
        eventually(lambda: len(rig.project.get("/api/v1/sessions", state="ended")["items"]) == 1)
        board.message("A new session")
        rig.model_hears("A new session")
        no_hook_is_left(rig, "claude-code --listen")
        terminal.kill()
        no_hook_is_left(rig)
    assert not (rig.folder / "never").exists()


def test_a_press_after_a_yes_to_one_of_claude_codes_queued_prompts_is_not_called_delivered(rig, board, in_claude):  # noqa: F811
    # It runs only reading commands side by side, and reading a pipe lasts until the test writes to it.
    pipes = [rig.machine.home / name for name in ("one", "two", "three")]
    for pipe in pipes:
        os.mkfifo(pipe)
    rig.connect("claude-code", "--remote")

    with in_claude(together(*(run_in_claude(f"cat {pipe}") for pipe in pipes)), Reply("Never said.")) as terminal:
        terminal.wait_for("Do you want to proceed?")
        rig.until(lambda session: len(session["waits"]) == 3, seconds=60)
        terminal.press("\r")
        board.click("Deny")
        board.says("the terminal may have answered first")
        rig.until(lambda session: len(session["waits"]) == 2)
        assert board.delivered() == 0


def test_claude_code_without_a_terminal_is_not_held_up(rig, claude):  # noqa: F811
    rig.connect("claude-code", "--remote")

    rig.run([*claude, "Go"], run_in_claude("touch never"), Reply("Refused."))

    assert not (rig.folder / "never").exists()
    no_hook_is_left(rig)


def run_in_codex(command):
    escalated = {"sandbox_permissions": "require_escalated", "justification": "May I?"}
    return call("exec_command", {"cmd": command, "yield_time_ms": 120_000, **escalated})


def hands_back_to_the_terminal(rig, board, terminal, run, words):
    """For an agent that hides its prompt: when the person is back, and when the server dies."""
    turn(rig, terminal, run("touch second"), Reply("Done."))
    board.offers("Allow")
    assert not terminal.has_shown(words)
    board.set_away(False)
    terminal.wait_for(words)
    board.lacks("Allow")
    terminal.press_enter_until((rig.folder / "second").exists)

    board.set_away(True)
    turn(rig, terminal, run("touch third"), Reply("Done."))
    board.offers("Allow")
    rig.project.server.kill()
    terminal.wait_for(words)
    assert not (rig.folder / "third").exists()
    terminal.press_enter_until((rig.folder / "third").exists)


def test_codex(rig, board, in_codex):  # noqa: F811
    gate = Gate(rig, "gate")
    rig.connect("codex", "--remote")
    board.set_away(True)

    with in_codex(*three_requests(run_in_codex)) as terminal:
        answers_three_requests(rig, board)

        rig.model.script += [run_in_codex(gate.command), Reply("Minded.")]
        board.message("Wake up; $(touch never)")
        rig.model_hears("Wake up; $(touch never)")
        board.press("Allow")
        board.lacks("Stop")
        messages_in_mid_call(rig, board, gate)

        turn(rig, terminal, run_in_codex("touch never"))
        board.offers("Allow")
        terminal.press(ESCAPE)
        board.lacks("Allow")
        rig.rests()
        no_hook_is_left(rig)
        board.lacks("Message…")

        turn(rig, terminal, Reply("So."))
        rig.rests()
        board.message("After the interruption")
        rig.model_hears("After the interruption")
        no_hook_is_left(rig, "codex --listen")

        hands_back_to_the_terminal(rig, board, terminal, run_in_codex, "Would you like to run")
        terminal.kill()
        no_hook_is_left(rig)
    assert not (rig.folder / "never").exists()


def test_codexs_questions_and_plan(rig, board, in_codex):  # noqa: F811
    asked = {"questions": [QUESTION | {"id": "currency"}]}
    rig.connect("codex", "--remote")
    board.set_away(True)

    plans = (Reply(f"<proposed_plan>\n# {verb} the table\n</proposed_plan>") for verb in ("Drop", "Keep"))

    with in_codex(*(call("request_user_input", asked) for _ in range(2)), *plans, plan_mode=True) as terminal:
        answers_two_questions(rig, board)
        waits(rig, ("plan", "# Drop the table"))
        board.lacks("Read the plan")
        board.message("Spare the table")
        waits(rig, ("plan", "# Keep the table"))
        terminal.press_enter_until(lambda: "Implement the plan" in rig.model.requests[-1])


def test_qwen_code(rig, board, qwen):  # noqa: F811
    gate = Gate(rig, "gate")
    rig.connect("qwen-code", "--remote")
    board.set_away(True)

    with rig.terminal([qwen, "--approval-mode", "default", "-i", "Go"], *three_requests(shell)) as terminal:
        answers_three_requests(rig, board)

        turn(
            rig,
            terminal,
            *(call("ask_user_question", ONE_QUESTION) for _ in range(2)),
            shell(gate.command),
            Reply("So."),
        )
        answers_two_questions(rig, board)
        board.press("Allow")
        messages_in_mid_call(rig, board, gate)

        for next_call in (shell("touch never"), shell("ls")):  # One that asks, and one that does not.
            gate = Gate(rig, next_call.id)
            turn(rig, terminal, shell(gate.command), next_call, Reply("Never said."))
            board.press("Allow")
            stops_in_mid_call(rig, board, gate, terminal)

        turn(rig, terminal, call("exit_plan_mode", {"plan": "# Drop it"}), Reply("Noted."), prompt="/plan Next")
        board.judge_plan("Send back…", "Spare the table")
        rig.model_hears("Spare the table")
        rig.rests()
        terminal.say("/approval-mode default")

        hands_back_to_the_terminal(rig, board, terminal, shell, "Allow execution")


def takes_questions_messages_and_stops(rig, board, command, ask, run, after_the_gate=()):
    """For an agent that takes no allow from a hook, and so is run with its commands allowed."""
    first, second = Gate(rig, "first"), Gate(rig, "second")
    board.set_away(True)

    with rig.terminal([*command, "-i", "Go"], ask(), ask(), run(first.command), Reply("Minded.")) as terminal:
        answers_two_questions(rig, board)
        messages_in_mid_call(rig, board, first)

        turn(rig, terminal, run(second.command), *after_the_gate, Reply("Never said."))
        stops_in_mid_call(rig, board, second, terminal)

        turn(rig, terminal, ask(), Reply("Noted."))
        board.offers("EUR")
        board.set_away(False)
        board.lacks("EUR")
        terminal.wait_for("GBP")
        terminal.press_enter_until(lambda: not rig.model.script)

        board.set_away(True)
        turn(rig, terminal, ask(), Reply("Noted."))
        board.offers("EUR")
        rig.project.server.kill()
        no_hook_is_left(rig)
        terminal.wait_for("EUR")
        terminal.press_enter_until(lambda: not rig.model.script)


def test_gemini_cli(rig, board, gemini):  # noqa: F811
    allowed = GEMINI_SETTINGS["tools"] | {"allowed": ["run_shell_command"]}
    rig.write(".gemini/settings.json", GEMINI_SETTINGS | {"model": {"name": "gemini-2.5-pro"}, "tools": allowed})
    rig.connect("gemini-cli", "--remote")
    asked = {"questions": [QUESTION | {"type": "choice"}]}

    takes_questions_messages_and_stops(rig, board, gemini[:1], lambda: call("ask_user", asked), shell)


def test_copilot_cli(rig, board, copilot):  # noqa: F811
    rig.connect("copilot-cli", "--remote")
    schema = {"properties": {"currency": {"type": "string", "enum": ["GBP", "EUR"]}}}
    asked = {"message": "Which currency?", "requestedSchema": schema}

    command = [*copilot, "--allow-all-tools"]
    takes_questions_messages_and_stops(
        rig, board, command, lambda: call("ask_user", asked), bash, [bash("touch never")]
    )
