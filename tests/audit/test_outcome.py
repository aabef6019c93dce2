import pytest

from tests.audit.story import Story, audited
from todoboard.audit.outcome.fold import LONGEST_STRETCH, SHORTEST_STRETCH
from todoboard.audit.outcome.wording import account_of
from todoboard.client.privacy import Privacy

DENIAL = "The user (ana) denied this from todoboard: Not now"
ACTS = {
    "edit": lambda story: story.edit(),
    "docs": lambda story: story.edit("README.md"),
    "bad-edit": lambda story: story.edit(is_error=True),
    "sed": lambda story: story.run("sed -i s/a/b/ app.py"),
    "read": lambda story: story.read(),
    "plan": lambda story: story.plan("> Fix it"),
    "pass": lambda story: story.run("pytest -q", "3 passed in 0.1s"),
    "fail": lambda story: story.run("pytest -q", "1 failed, 2 passed in 0.1s", 1),
    "hidden": lambda story: story.run("pytest -q > run.log; echo done", "done"),
    "other-pass": lambda story: story.run("pytest tests/test_other.py", "1 passed in 0.1s"),
    "running": lambda story: story.add("tool_call", call_id="r", tool="Bash", input={"command": "pytest -q"}),
    "pass-then-sed": lambda story: story.run("pytest -q && sed -i s/a/b/ app.py", "3 passed in 0.1s"),
    "sed-then-pass": lambda story: story.run("sed -i s/a/b/ app.py && pytest -q", "3 passed in 0.1s"),
    "hooked": lambda story: story.run("git -C web commit -m 'Fix it'", "3 passed in 0.1s\n[main 1a2b3c4] Fix it"),
    "missing": lambda story: story.run("pytest -q", "bash: pytest: command not found", 127),
    "lint": lambda story: story.run("ruff check", "All checks passed!"),
    "bad-lint": lambda story: story.run("ruff check", "Found 2 errors.", 1),
    "format": lambda story: story.run("ruff format", "1 file reformatted"),
    "ci": lambda story: story.run("make ci"),
    "script": lambda story: story.run("./scripts/frobnicate.sh", "done"),
    "stash": lambda story: story.run("git stash"),
    "pop": lambda story: story.run("git stash pop"),
    "task": lambda story: story.call("Task", {"prompt": "Fix it"}),
    "explore": lambda story: story.call("Task", {"prompt": "Find it", "subagent_type": "Explore"}),
    "sub-edit": lambda story: story.edit(agent="helper"),
    "sub-read": lambda story: story.call("Read", {"file_path": "app.py"}, agent="helper"),
    "sub-pass": lambda story: story.run("pytest -q", "3 passed in 0.1s", agent="helper"),
    "erased-edit": lambda story: story.call("Edit", None, withheld=True),
    "erased-run": lambda story: story.call("Bash", None, withheld=True, exit_code=0),
    "sub-starts": lambda story: story.add("state", state="working", agent="helper"),
    "sub-ends": lambda story: story.add("state", state="ended", agent="helper"),
    "end": lambda story: story.end(),
    "asked-edit": lambda story: asked(story, "Write", {"file_path": "app.py"}),
    "asked-sed": lambda story: asked(story, "Bash", {"command": "sed -i s/a/b/ app.py"}),
    "asked-tests": lambda story: asked(story, "Bash", {"command": "pytest -q"}),
    "allow": lambda story: story.add("state", state="working", call_id="asked"),
    "deny": lambda story: story.add("tool_result", call_id="asked", output=DENIAL, is_error=True),
    "erased-read": lambda story: story.call("Read", None, withheld=True),
}


def asked(story, tool, arguments):
    story.add("tool_call", call_id="asked", tool=tool, input=arguments)
    story.add("state", state="waiting", kind="permission", call_id="asked")


def told(acts):
    story = Story().prompt("Go")
    for act in acts.split():
        ACTS[act](story)
    return story


STATES = {
    "failing": ["edit fail", "edit fail edit", "edit pass fail", "edit bad-lint pass", "edit fail script",
                "edit fail hidden", "edit fail edit ci", "fail edit", "sub-edit fail", "edit fail other-pass"],
    "no_changes": ["read", "docs", "bad-edit", "fail", "docs pass", "explore", "task sub-read", "task sub-starts",
                   "asked-edit", "asked-sed", "asked-edit deny", "asked-sed deny"],
    "checked": ["edit pass", "edit fail edit pass", "edit lint", "edit pass docs", "edit pass bad-edit", "sed pass",
                "edit pass format", "edit pass script", "edit pass hidden", "edit pass missing", "edit sub-pass",
                "edit bad-lint edit ci", "edit pass stash fail pop", "erased-run edit pass", "edit pass erased-read",
                "sed-then-pass", "edit pass running", "edit hooked", "edit pass asked-edit",
                "edit pass asked-tests deny"],
    "unchecked": ["edit", "edit pass edit", "edit pass sed", "edit pass sub-edit", "edit format", "pass edit lint",
                  "edit missing", "script edit", "hidden edit", "edit stash pass pop", "pass-then-sed",
                  "edit task sub-starts", "asked-edit allow", "edit asked-tests", "edit asked-tests deny",
                  "asked-edit end"],
    "cannot_tell": ["", "plan", "edit hidden", "edit script", "edit hidden lint", "edit fail edit hidden", "task",
                    "edit task", "erased-read", "edit pass erased-edit", "edit pass erased-run", "edit fail erased-run",
                    "erased-edit pass", "task sub-starts sub-ends", "task sub-starts end"],
}  # fmt: skip


@pytest.mark.parametrize(("acts", "state"), [(acts, state) for state, cases in STATES.items() for acts in cases])
def test_state(acts, state):
    outcome = audited(told(acts).events).outcome
    assert outcome.state == state
    assert account_of(outcome).headline.endswith(".")


@pytest.mark.parametrize("acts", [cases[0] for cases in STATES.values()])
def test_without_content_nothing_can_be_told(acts):
    events = list(Privacy(content=False).filter(told(acts).events))
    assert audited(events).outcome.state == "cannot_tell"


def test_a_transcript_with_no_calls_changed_nothing():
    assert Story().add("message", role="user", text="Why?", feed="transcript").document.outcome.state == "no_changes"


@pytest.mark.parametrize(
    ("path", "is_listed"),
    [
        ("/home/ana/.claude/plans/quiet-fox.md", False),
        (r"C:\Users\ana\.claude\plans\quiet-fox.md", False),
        ("/home/ana/.gemini/tmp/shop/s1/plans/vat.md", False),
        ("/home/ana/.copilot/session-state/s1/plan.md", False),
        ("/src/shop/.claude/plans/quiet-fox.md", True),
        ("/src/shop/docs/plans/vat.md", True),
    ],
)
def test_an_agents_plan_file_is_a_changed_file_only_inside_the_project(path, is_listed):
    session = audited(Story().add("session", cwd="/src/shop").edit(path).events)

    assert (session.outcome.changed_files, len(session.outcome_document.files)) == (is_listed, is_listed)


@pytest.mark.parametrize("start", ["", "/src/shop/"])
@pytest.mark.parametrize(("folder", "state"), [("cmd/shop/cli/commands", "unchecked"), ("notes", "checked")])
def test_a_removal_counts_the_same_by_its_full_path(start, folder, state):
    story = told("edit pass").add("session", cwd="/src/shop").run(f"rm -rf {start}{folder}")

    assert story.document.outcome.state == state


def test_each_kind_has_its_last_run_and_the_edits_since():
    document = told("edit fail edit lint sub-pass edit docs bad-edit sed").document
    assert [(each.check, each.result, each.agent, each.edits_since) for each in document.outcome.checks] == [
        ("test", "passed", "helper", 2),
        ("lint", "passed", None, 2),
    ]
    assert document.subagents[0].outcome.state == "no_changes"


def test_a_run_by_a_commits_hook_is_named_without_the_commits_message():
    assert told("edit hooked").document.outcome.checks[0].command == "git commit (its hooks)"


@pytest.mark.parametrize("calls_before", [0, SHORTEST_STRETCH - 2, LONGEST_STRETCH - 2])
def test_a_result_that_comes_in_a_later_call_is_found_wherever_a_stretch_would_end(calls_before):
    story = told("edit " * (calls_before + 1))
    story.call("exec_command", {"cmd": "pytest -q"}, "Process running with session ID 7")
    for _ in range(20):
        story.run("mkdir -p out")
    story.call("write_stdin", {"session_id": 7}, "Process exited with code 1\nOutput:\n1 failed in 9.0s")
    assert story.document.outcome.state == "failing"


@pytest.mark.parametrize(
    ("acts", "words"),
    [
        ("edit pass edit edit", "2 edits since the tests last passed. In `app.py`."),
        ("edit fail edit", "The last run of the tests failed. `pytest -q`: 1 failed, 1 edit ago."),
        ("edit lint", "Lint passed after the last edit. No run of tests was seen."),
        ("edit fail other-pass", "The tests failed, and a later pass left out what failed. `pytest -q`: 1 failed."),
        ("edit running", "A run of the tests has not finished. It is `pytest -q`."),
        (
            "edit fail edit other-pass other-pass",
            "The tests passed after the last edit. No later run took in what failed in `pytest -q`.",
        ),
        ("edit fail edit other-pass pass", "The tests passed after the last edit. "),
        ("edit hidden", "The last run of the tests shows no result. It was `pytest -q`."),
    ],
)
def test_the_account_gives_the_reason(acts, words):
    assert " ".join(account_of(audited(told(acts).events).outcome)) == words
