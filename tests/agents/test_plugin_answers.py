"""Answering the real opencode and Pi, in their terminals, from a real browser."""

import re

import pytest

from tests.agents.scripted_model import Reply, call
from tests.agents.test_opencode import opencode  # noqa: F401
from tests.agents.test_pi import pi  # noqa: F401
from tests.support.waiting import eventually

OPTIONS = [{"label": "GBP", "description": "Pounds"}, {"label": "EUR", "description": "Euros"}]


def bash(command):
    return call("bash", {"command": command, "description": "Run"})


def question(words):
    return call("question", {"questions": [{"question": words, "header": "Currency", "options": OPTIONS}]})


def shows(rig, board, words):
    """Wait until this is the only wait, and the page has it."""
    rig.until(lambda session: [words in wait["reason"] for wait in session["waits"]] == [True], seconds=120)
    board.page.locator(".card.need", has_text=words).wait_for()


def files(rig):
    return sorted(path.name for path in rig.folder.iterdir() if path.is_file())


@pytest.fixture
def in_opencode(rig, opencode):  # noqa: F811
    rig.connect("opencode", "--remote")
    return lambda *script, options=(): rig.terminal([opencode, *options, "--prompt", "Go"], *script)


def test_opencodes_permissions_and_questions(rig, board, in_opencode):
    subagent = call("task", {"description": "Touch", "prompt": "Touch it", "subagent_type": "general"})
    script = bash("touch allowed"), bash("touch denied"), subagent, bash("touch delegated"), Reply("Touched.")

    with in_opencode(*script, question("Which currency?"), question("Any other?"), Reply("Done.")) as terminal:
        shows(rig, board, "touch allowed")
        terminal.wait_for("Allow once")
        board.press("Allow")
        shows(rig, board, "touch denied")
        board.deny("Not on a Friday")
        rig.model_hears("Not on a Friday")
        shows(rig, board, "touch delegated")
        board.press("Allow")
        shows(rig, board, "Which currency?")
        board.press("EUR")
        rig.model_hears('=\\"EUR')
        shows(rig, board, "Any other?")
        board.write("Other…", "Yen, actually")
        rig.model_hears("Yen, actually")
        rig.rests()
        assert files(rig) == ["allowed", "delegated"]


def test_opencodes_edit_is_shown_whole_and_a_stop_ends_its_prompt(rig, board, in_opencode):
    rig.machine.env["OPENCODE_PERMISSION"] = '{"edit": "ask"}'
    (path := rig.folder / "slugs.py").write_text("underscore")
    edit = call("edit", {"filePath": str(path), "oldString": "underscore", "newString": "hyphen"})

    with in_opencode(edit, call("read", {"filePath": str(rig.machine.home / "outside.txt")})):
        shows(rig, board, "slugs.py")
        board.page.locator(".card.need ins", has_text="+hyphen").wait_for()
        board.press("Allow")
        shows(rig, board, "external_directory")
        board.offers("Allow")
        board.press("Stop")
        rig.rests()
        assert path.read_text() == "hyphen"


def takes_messages_and_stops(rig, board):
    """The agent must be in the first of two long commands."""
    eventually(lambda: "started" in files(rig), 120)
    board.message("Mind the cache")
    (rig.folder / "go-on").touch()
    rig.model_hears("Mind the cache")
    eventually(lambda: "again" in files(rig), 60)
    board.press("Stop")
    rig.rests()
    rig.model.script.append(Reply("Awake."))
    board.message("Wake up")
    rig.model_hears("Wake up")
    rig.rests()
    assert "finished" not in files(rig)


LONG_COMMANDS = ": > started; until [ -e go-on ]; do sleep 0.2; done", ": > again; sleep 600; : > finished"


def test_opencode_takes_messages_and_stops(rig, board, in_opencode):
    with in_opencode(*map(bash, LONG_COMMANDS)) as terminal:
        takes_messages_and_stops(rig, board)
        eventually(lambda: rig.running_hooks() == ["opencode --listen"])
        terminal.kill()
        eventually(lambda: not rig.running_hooks())
        board.lacks("Message…")


def test_pi_takes_messages_and_stops(rig, board, pi):  # noqa: F811
    rig.connect("pi", "--remote")
    with rig.terminal([*pi, "Go"], *(call("bash", {"command": command}) for command in LONG_COMMANDS)) as terminal:
        takes_messages_and_stops(rig, board)
        terminal.kill()
        eventually(lambda: not rig.running_hooks())


def test_opencodes_plan_is_sent_back_and_then_approved(rig, board, in_opencode):
    def writes(plan):
        def step(request):
            path = re.search(r"/[\w./-]+/plans/[\w-]+\.md", request)[0]
            return call("write", {"filePath": path, "content": plan})

        return step

    rig.machine.env["OPENCODE_EXPERIMENTAL_PLAN_MODE"] = "1"
    script = writes("# Drop the table"), call("plan_exit", {}), writes("# Keep the table"), call("plan_exit", {})

    with in_opencode(*script, Reply("Done."), options=["--agent", "plan"]):
        shows(rig, board, "Drop the table")
        board.judge_plan("Send back…", "Spare it")
        rig.model_hears("Spare it")
        shows(rig, board, "Keep the table")
        board.judge_plan("Approve…")
        rig.model_hears("has been approved, you can now edit files")
        rig.rests()
        assert rig.session()["reviews"]["verdict"]["decision"] == "approved"


def test_opencodes_terminal_comes_first_and_outlasts_the_server(rig, board, in_opencode):
    server = rig.project.server
    script = bash("touch first"), bash("touch without"), bash("touch after"), Reply("Done.")

    with in_opencode(*script) as terminal:
        shows(rig, board, "touch first")
        board.offers("Allow")
        terminal.press("\r")
        shows(rig, board, "touch without")
        board.offers("Allow")

        server.kill()
        try:
            terminal.press("")
            assert files(rig) == ["first"]
            terminal.press("\r")
            eventually(lambda: not rig.model.script[1:], 60)
            assert files(rig) == ["first", "without"]
        finally:
            server.start()
        shows(rig, board, "touch after")
        board.press("Deny")
        rig.rests()
        assert (files(rig), board.delivered()) == (["first", "without"], 1)


def test_opencode_offers_nothing_until_it_is_turned_on(rig, board, opencode):  # noqa: F811
    with rig.terminal([opencode, "--prompt", "Go"], bash("touch asked")):
        shows(rig, board, "touch asked")
        board.lacks("Allow")
        assert "opencode --listen" not in rig.running_hooks()


def test_opencode_without_a_terminal_still_exits(rig, opencode):  # noqa: F811
    rig.connect("opencode", "--remote")
    rig.run([opencode, "run", "Go"], bash("ls"), Reply("Done."))
    eventually(lambda: not rig.running_hooks())
