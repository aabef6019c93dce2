import json

import pytest

from tests.agents.rig import offers, program
from tests.agents.scripted_model import Reply, call
from tests.client.machine import plan_of

CONFIG = """
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features = {{ plugins = false, apps = false, daemon_auto_start = false, daemon_updates = false }}
model_providers.scripted = {{ name = "scripted", base_url = "{url}/v1", env_key = "MODEL_KEY", wire_api = "responses" }}
"""


@pytest.fixture
def codex(rig):
    rig.machine.env["MODEL_KEY"] = "dummy"
    rig.write(".codex/config.toml", CONFIG.format(url=rig.model.url))
    rig.connect("codex")
    # The script and the hooks are this test's own, which is the only excuse for the two dangerous flags.
    flags = ["-s", "danger-full-access", "--dangerously-bypass-hook-trust", "--skip-git-repo-check"]
    return [program("@openai/codex-*/vendor/*/bin/codex"), "exec", *flags]


def plan(first, second):
    return {"plan": [{"step": "Read", "status": first}, {"step": "Run the tests", "status": second}]}


def test_the_plan_is_live_and_the_rollout_adds_the_exit_code(rig, codex):
    rig.run(
        [*codex, "-m", "gpt-5.5", "Fix the slugs"],
        offers("update_plan"),
        call("update_plan", plan("in_progress", "pending"), text="Words between calls."),
        rig.shows(("Read", "in_progress"), ("Run the tests", "pending")),
        call("exec_command", {"cmd": "exit 37"}),
        call("update_plan", plan("completed", "no such status")),
        call("update_plan", plan("completed", "in_progress")),
        Reply("Stopping here."),
    )

    session = rig.until(lambda session: session["state"] == "ended" and "Stopping here." in rig.log())
    assert plan_of(session) == [("Read", "completed"), ("Run the tests", "in_progress")]
    assert [session[name] for name in ("source", "repository", "tool_calls")] == ["codex", "web", 4]
    rig.until(lambda _: '"exit_code":37' in rig.log().replace(" ", "") and "Words between calls." in rig.log())


def test_a_plan_that_a_script_computes_is_live_too(rig, codex):
    computed = 'await tools.update_plan({plan: ["Read", "Run the tests"].map((step) => ({step, status: "pending"}))});'
    rig.run(
        [*codex, "Fix the slugs"],
        call("exec", computed),
        rig.shows(("Read", "pending"), ("Run the tests", "pending")),
        call("exec", 'await tools.exec_command({cmd: "true"});', text="Words between calls."),
        call("exec", f"await tools.update_plan({json.dumps(plan('completed', 'pending'))});"),
        Reply("Stopping here."),
    )

    rig.until(lambda session: session["state"] == "ended" and "Words between calls." in rig.log())
    assert plan_of(rig.session()) == [("Read", "completed"), ("Run the tests", "pending")]
    assert rig.session()["tool_calls"] == 3


def test_once_the_hooks_are_trusted_a_permission_prompt_shows_the_exact_command(rig, codex):
    with (rig.machine.home / ".codex/config.toml").open("a") as config:
        config.write(f'\n[projects."{rig.folder}"]\ntrust_level = "trusted"\n')
    request = {"cmd": "touch asked", "sandbox_permissions": "require_escalated", "justification": "May I?"}
    script = call("exec", f"await tools.exec_command({json.dumps(request)});"), Reply("Touched.")

    with rig.terminal([codex[0], "Go"], *script) as terminal:
        terminal.wait_for("2. Trust all")
        terminal.press("\x1b[B")  # Down.
        terminal.press("\r")
        waiting = rig.until(lambda session: session["state"] == "waiting")["waiting"]
        assert (waiting["kind"], waiting["reason"]) == ("permission", "touch asked")
        terminal.press_enter_until(lambda: (rig.folder / "asked").exists())
        rig.until(lambda session: session["state"] == "idle")
