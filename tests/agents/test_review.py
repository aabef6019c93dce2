"""Feedback and the second look, with each real agent."""

import json

from tests.agents import test_claude_code, test_codex, test_gemini_cli, test_opencode
from tests.agents.scripted_model import Reply, call
from tests.sessions.review.people import Person
from tests.support.waiting import free_port

claude, codex = test_claude_code.claude, test_codex.codex
gemini, opencode = test_gemini_cli.gemini, test_opencode.opencode

BOTH = ("--feedback", "--second-look")
DROPPED = "“Write a migration” was pending"
FAILED = "“Run the tests” was ticked although its last run"
FAILING_TESTS = "python3 -m unittest no_such_module"


def comments(rig, person, words):
    """For a script: a reviewer comments while the model is thinking."""
    return lambda request: person.tell(rig.until(bool)["session"], words)


def has_heard(*phrases, times=1):
    def check(request):
        sent = json.dumps(json.loads(request), ensure_ascii=False)
        assert [sent.count(phrase) for phrase in phrases] == [times] * len(phrases), (phrases, sent[-3000:])

    return check


def careless_script(rig, person, write, shell):
    """Up to the tick of a check that failed. `write` takes (step, status) pairs."""
    return [
        write(("Write a migration", "pending"), ("Run the tests", "in_progress")),
        comments(rig, person, "Mind the staging database."),
        shell(FAILING_TESTS),
        has_heard(f"{person.name} commented on the plan", "Mind the staging database."),
        has_heard(DROPPED, FAILED, times=0),
        write(("Run the tests", "completed")),
    ]


def second_look(shell):
    told_once = has_heard(DROPPED, FAILED, "Mind the staging database.")
    return [told_once, shell("ls"), told_once, Reply("The tests fail, and I left out the migration.")]


def assert_receipts(rig, person):
    page = person.page(rig.session()["session"])
    assert (page.count("Delivered to the agent"), page.count("The agent was told of this")) == (1, 2)


def test_claude_code_gets_feedback_and_one_second_look(rig, claude):
    rig.machine.env["CLAUDE_CODE_ENABLE_TASKS"] = "0"
    rig.connect("claude-code", *BOTH)
    ana = Person(rig.project)

    def write(*steps):
        return call("TodoWrite", {"todos": [{"content": s, "status": state, "activeForm": s} for s, state in steps]})

    def shell(command):
        return call("Bash", {"command": command})

    command = [claude[0], "--allowedTools", "Bash(python3:*)", "-p"]
    rig.run([*command, "Ship it"], *careless_script(rig, ana, write, shell), Reply("All done."), *second_look(shell))
    assert_receipts(rig, ana)

    ana.tell(rig.session()["session"], "Written while it was away.")
    rig.run(
        [*command, "--continue", "Go on"],
        has_heard("Written while it was away."),
        comments(rig, ana, "Written during its last words."),
        Reply("Stopping."),
        has_heard("Written during its last words.", DROPPED),
        Reply("Noted."),
    )


def test_claude_code_goes_on_with_the_server_away(rig, claude):
    rig.connect("claude-code", *BOTH)
    rig.machine.use(f"http://127.0.0.1:{free_port()}", "key")
    done = rig.run([*claude, "Look"], call("Bash", {"command": "ls"}), Reply("Nothing there."))
    assert done.stdout.strip() == "Nothing there."


def test_codex_gets_feedback_and_one_second_look(rig, codex):
    rig.connect("codex", *BOTH)
    ana = Person(rig.project)

    def write(*steps):
        return call("update_plan", {"plan": [{"step": step, "status": status} for step, status in steps]})

    def shell(command):
        return call("exec_command", {"cmd": command})

    script = *careless_script(rig, ana, write, shell), Reply("All done."), *second_look(shell)
    rig.run([*codex, "-m", "gpt-5.5", "Ship it"], *script)
    assert_receipts(rig, ana)


def test_gemini_cli_gets_feedback_and_one_second_look(rig, gemini):
    rig.write(".gemini/settings.json", {**test_gemini_cli.SETTINGS, "model": {"name": "gemini-2.5-pro"}})
    rig.connect("gemini-cli", *BOTH)
    ana = Person(rig.project)

    def write(*steps):
        return call("write_todos", {"todos": [{"description": step, "status": status} for step, status in steps]})

    def shell(command):
        return call("run_shell_command", {"command": command})

    rig.run(gemini, *careless_script(rig, ana, write, shell), Reply("All done."), *second_look(shell))
    assert_receipts(rig, ana)


def test_opencode_gets_feedback_and_one_second_look(rig, opencode):
    rig.connect("opencode", *BOTH)
    ana = Person(rig.project)

    def write(*steps):
        return call("todowrite", {"todos": [{"content": s, "status": state, "priority": "high"} for s, state in steps]})

    def shell(command):
        return call("bash", {"command": command, "description": "Run"})

    rig.run([opencode, "run", "Ship it"], *careless_script(rig, ana, write, shell), *second_look(shell))
    assert_receipts(rig, ana)


def test_claude_code_is_told_of_a_false_claim_in_its_last_reply(rig, claude):
    rig.connect("claude-code", "--second-look")
    script = call("Bash", {"command": FAILING_TESTS}), Reply("All tests pass.")
    told = has_heard("The agent said “All tests pass”, but the last run")
    rig.run([claude[0], "--allowedTools", "Bash(python3:*)", "-p", "Ship it"], *script, told, Reply("The tests fail."))
