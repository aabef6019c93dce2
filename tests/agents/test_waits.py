"""Waits, with the real Claude Code and Codex in their terminals."""

import re
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.agents.scripted_model import Reply, call, together
from tests.agents.test_claude_code import claude  # noqa: F401
from tests.agents.test_codex import codex  # noqa: F401

DOWN, ESCAPE = "\x1b[B", "\x1b"
OPTIONS = [{"label": "GBP", "description": "Pounds"}, {"label": "EUR", "description": "Euros"}]
QUESTION = {"question": "Which currency?", "header": "Currency", "options": OPTIONS}
# Codex holds back the results of other commands while it asks, but not those of other tools.
IMAGE = Path(__file__).parents[2] / "docs/images/board.png"
PLAN_FILE = re.compile(r"/[\w./-]+/\.claude/plans/[\w-]+\.md")


def waits(rig, *expected):
    """Wait until exactly these are open, each as its kind and text, and return them."""
    shown = rig.until(lambda s: [(wait["kind"], wait["reason"]) for wait in s["waits"]] == list(expected), seconds=60)
    return shown["waits"]


def outcomes(rig):
    calls = rig.project.get(f"/api/v1/sessions/{rig.session()['id']}/calls")["items"]
    return {call["call_id"].partition("_")[2]: call["outcome"] for call in calls}


def is_idle(session):
    return session["state"] == "idle"


@pytest.fixture
def in_claude(rig, claude):  # noqa: F811
    rig.connect("claude-code")
    trusted = {str(rig.folder): {"hasTrustDialogAccepted": True}}
    keys = {"approved": ["dummy"], "rejected": []}
    rig.write(".claude.json", {"hasCompletedOnboarding": True, "customApiKeyResponses": keys, "projects": trusted})
    return lambda *script, options=(): rig.terminal([claude[0], *options, "Go"], *script)


@pytest.fixture
def in_codex(rig, codex):  # noqa: F811
    with (rig.machine.home / ".codex/config.toml").open("a") as config:
        config.write(f'\n[projects."{rig.folder}"]\ntrust_level = "trusted"\n')

    @contextmanager
    def started(*script, plan_mode=False):
        # As in `codex`, the hooks are this test's own.
        with rig.terminal([codex[0], "-m", "gpt-5.5", "--dangerously-bypass-hook-trust"], *script) as terminal:
            terminal.wait_for("2. Use existing model")
            terminal.press("")  # It drops the keys that come as a dialog opens.
            terminal.press(DOWN)
            terminal.press("\r")
            terminal.wait_for("state=idle")
            terminal.say("/plan Go" if plan_mode else "Go")
            yield terminal

    return started


def test_claude_codes_prompt_outlasts_a_parallel_call_and_its_reminder(rig, in_claude):
    (rig.machine.home / "outside.txt").write_text("Outside the project, so reading it needs permission.")
    asked = call("Read", {"file_path": str(rig.machine.home / "outside.txt")})
    parallel = call("Bash", {"command": "ls"})

    with in_claude(together(asked, parallel), Reply("Read.")) as terminal:
        [wait] = waits(rig, ("permission", f"Read {rig.machine.home}/outside.txt"))
        rig.until(lambda _: outcomes(rig).get(parallel.id) == "ok" and '"reminder":true' in rig.log(), seconds=60)
        assert (rig.session()["waits"], wait["call_id"]) == ([wait], f"toolu_{asked.id}")
        terminal.press("\r")
        rig.until(is_idle)


def test_claude_codes_question_is_one_wait_until_it_is_answered(rig, in_claude):
    asked = call("AskUserQuestion", {"questions": [QUESTION | {"multiSelect": False}]})

    with in_claude(asked, Reply("Pounds it is.")) as terminal:
        waits(rig, ("question", "Which currency? (GBP / EUR)"))
        terminal.wait_for("Pounds")
        terminal.press_enter_until(lambda: is_idle(rig.session()))


def test_claude_codes_plan_is_sent_back_and_replaced(rig, in_claude):
    def writes(plan):
        return lambda request: call("Write", {"file_path": PLAN_FILE.search(request)[0], "content": plan})

    first = call("ExitPlanMode", {})
    script = writes("# Drop the table"), first, writes("# Keep the table"), call("ExitPlanMode", {}), Reply("Done.")

    with in_claude(*script, options=["--permission-mode", "plan"]) as terminal:
        [sent_back] = waits(rig, ("plan", "# Drop the table"))
        terminal.wait_for("Tell Claude what to change")
        terminal.press("3")
        terminal.say("Keep it")
        [replacement] = waits(rig, ("plan", "# Keep the table"))
        assert replacement["id"] != sent_back["id"]
        rig.until(lambda _: outcomes(rig)[first.id] == "refused")
        terminal.press_enter_until(lambda: is_idle(rig.session()))


def test_claude_code_killed_at_a_prompt_waits_no_longer(rig, in_claude):
    with in_claude(call("Bash", {"command": "touch asked"})) as terminal:
        waits(rig, ("permission", "touch asked"))
        terminal.kill()
        rig.until(lambda session: (session["state"], session["waits"]) == ("ended", []))


def test_codexs_prompt_outlasts_a_parallel_call_and_is_refused(rig, in_codex):
    request = {"cmd": "touch asked", "sandbox_permissions": "require_escalated", "justification": "May I?"}
    asked, parallel = call("exec_command", request), call("view_image", {"path": str(IMAGE)})

    with in_codex(together(asked, parallel)) as terminal:
        [wait] = waits(rig, ("permission", "touch asked"))
        rig.until(lambda _: outcomes(rig).get(parallel.id, "running") != "running")
        assert (rig.session()["waits"], wait["call_id"]) == ([wait], f"call_{asked.id}")
        terminal.wait_for("Would you like to run")
        terminal.press(ESCAPE)
        rig.until(lambda session: is_idle(session) and outcomes(rig)[asked.id] == "refused")


def test_codexs_question_and_then_a_plan_that_is_sent_back_and_replaced(rig, in_codex):
    asked = call("request_user_input", {"questions": [QUESTION | {"id": "currency"}]})

    def reply(request):
        """Chosen by the request, since Codex also asks the model for a title, at a moment of its own."""
        if "Implement the plan" in request:
            return Reply("Done.")
        if "function_call_output" not in request:
            return asked
        return Reply(f"<proposed_plan>\n# {'Keep' if 'Spare it' in request else 'Drop'} the table\n</proposed_plan>")

    with in_codex(*[reply] * 20, plan_mode=True) as terminal:
        waits(rig, ("question", "Which currency? (GBP / EUR)"))
        terminal.wait_for("Pounds")
        terminal.press("\r")
        [sent_back] = waits(rig, ("plan", "# Drop the table"))
        terminal.wait_for("Implement this plan?")
        terminal.press(ESCAPE)
        terminal.say("Spare it")
        [replacement] = waits(rig, ("plan", "# Keep the table"))
        assert replacement["id"] != sent_back["id"]
        terminal.press_enter_until(lambda: is_idle(rig.session()))
