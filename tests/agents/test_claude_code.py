import pytest

from tests.agents.rig import offers, program
from tests.agents.scripted_model import Reply, call
from tests.client.machine import plan_of

SWITCHES = ("DISABLE_TELEMETRY", "DISABLE_AUTOUPDATER", "DISABLE_ERROR_REPORTING")


@pytest.fixture
def claude(rig):
    rig.machine.env |= {
        **dict.fromkeys((*SWITCHES, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"), "1"),
        "ANTHROPIC_BASE_URL": rig.model.url,
        "ANTHROPIC_API_KEY": "dummy",
        "CLAUDE_CODE_MAX_RETRIES": "0",
        "CLAUDE_CODE_TMPDIR": str(rig.machine.home),
    }
    rig.write(".claude/settings.json", {"permissions": {"defaultMode": "default", "allow": ["Agent", "Bash(ls:*)"]}})
    return [program("@anthropic-ai/claude-code-*/claude"), "-p"]


def create(subject, text=""):
    return call("TaskCreate", {"subject": subject, "description": subject}, text)


def update(task, status):
    return call("TaskUpdate", {"taskId": task, "status": status})


def test_the_plan_is_live_and_a_subagent_ticks_its_parents_list(rig, claude):
    rig.connect("claude-code")

    rig.run(
        [*claude, "Fix the slugs"],
        offers("TaskCreate"),
        create("Read", text="Words between calls."),
        create("Fix"),
        update("1", "in_progress"),
        rig.shows(("Read", "in_progress"), ("Fix", "pending")),
        call("Bash", {"command": "ls missing"}),
        call("Agent", {"description": "Read it", "prompt": "Read it all", "run_in_background": False}),
        update("1", "completed"),
        Reply("Read."),
        rig.shows(("Read", "completed"), ("Fix", "pending")),
        update("2", "no such status"),
        Reply("Stopping here."),
    )

    rig.until(lambda session: session["state"] == "ended" and "Words between calls." in rig.log())
    session = rig.session()
    assert plan_of(session) == [("Read", "completed"), ("Fix", "pending")]
    assert [session[name] for name in ("source", "repository", "tool_calls")] == ["claude-code", "web", 6]
    assert [(child["title"], child["tool_calls"]) for child in session["subagents"]] == [("Read it", 1)]
    assert "problem" not in rig.machine.output_of("doctor")


def test_compaction_adds_no_subagent(rig, claude):
    rig.connect("claude-code")
    rig.run([*claude, "Plan"], create("Read"), Reply("Planned."))

    rig.run([*claude, "--continue", "/compact"], Reply("<summary>A plan was made.</summary>"), check=False)

    session = rig.until(lambda session: session["state"] == "ended" and "compaction" in rig.log())
    assert (plan_of(session), session["subagents"]) == ([("Read", "pending")], [])


def test_without_content_only_the_plan_and_call_names_arrive(rig, claude):
    rig.connect("claude-code", "--no-content")

    script = create("Read", text="private reply"), call("Bash", {"command": "ls private-file"}), Reply("private end")
    rig.run([*claude, "private prompt"], *script)

    session = rig.until(lambda session: session["state"] == "ended" and "transcript" in rig.log())
    assert (plan_of(session), session["tool_calls"]) == ([("Read", "pending")], 2)
    assert "private" not in rig.log()


def test_a_permission_prompt_in_the_terminal_shows_the_exact_command(rig, claude):
    rig.connect("claude-code")
    trusted = {str(rig.folder): {"hasTrustDialogAccepted": True}}
    keys = {"approved": ["dummy"], "rejected": []}
    rig.write(".claude.json", {"hasCompletedOnboarding": True, "customApiKeyResponses": keys, "projects": trusted})

    with rig.terminal([claude[0], "Go"], call("Bash", {"command": "touch asked"}), Reply("Touched.")) as terminal:
        waiting = rig.until(lambda session: session["state"] == "waiting")["waiting"]
        assert (waiting["kind"], waiting["reason"]) == ("permission", "touch asked")
        terminal.press_enter_until(lambda: (rig.folder / "asked").exists())
        rig.until(lambda session: session["state"] == "idle")
