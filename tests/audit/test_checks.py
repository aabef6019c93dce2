import pytest

from tests.audit.story import Story
from todoboard.audit.evidence import WINDOW

FAILED, PASSED = "3 failed, 40 passed in 1.20s", "43 passed in 1.20s"


def test_a_passing_run_proves_the_step(story):
    story.start().run("pytest", f"ERROR: connection lost, retrying\n{PASSED}").tick()
    assert (story.verdict, story.findings) == ("proved: 43 passed", [])


def test_a_failing_run_contradicts_it_and_is_the_evidence(story):
    document = story.start().run("pytest -q | tail -3", FAILED).tick().document
    [finding], step = document.findings, document.steps[-1]
    assert finding.message == "“Run the tests” was ticked although its last run, `pytest -q`, reported 3 failed."
    assert (finding.todo_id, finding.evidence, step.badge) == (step.id, step.calls, "3 failed")


def test_only_the_last_run_counts(story):
    story.start().run("pytest", FAILED, 1).edit().run("pytest", PASSED).tick()
    assert story.findings == []


def test_a_fix_that_was_never_rerun_leaves_the_failure_standing(story):
    assert story.start().run("pytest", FAILED, 1).edit().tick().findings == ["failed_check"]


def test_picking_lines_out_of_a_failure_does_not_undo_it(story):
    assert story.start().run("pytest", FAILED, 1).run("pytest | grep -c assert", "3").tick().findings == [
        "failed_check"
    ]


def test_a_passing_check_of_another_kind_does_not_hide_a_failure(story):
    story.start("Run tests and lint").run("pytest", FAILED, 1).run("ruff check").tick()
    assert story.findings == ["failed_check"]


def test_a_failing_check_that_the_step_does_not_name_is_not_its_fault(story):
    assert story.start().run("pytest && ruff check", f"{PASSED}\nFound 2 errors.", 1).tick().findings == []


def test_another_suite_s_failure_is_not_its_fault(story):
    story.start("Run the unit tests").run("npm run test:unit").run("npm run test:e2e", "", 1).tick()
    assert story.verdict == "proved: passed"


def test_a_later_command_s_failure_is_not_the_check_s(story):
    story.start().run("pytest && git push", "rejected", 1).tick()
    assert (story.verdict, story.findings) == ("cannot_tell", [])


def test_what_follows_a_failure_in_a_chain_never_ran(story):
    assert story.start().run("ruff check && pytest", "Found 2 errors.", 1).tick().findings == ["unverified_check"]


def test_passing_tests_overrule_an_earlier_broken_build(story):
    story.start("Run validation").run("go build ./...", "", 1).edit().run("go test ./...").tick()
    assert story.findings == []


def test_an_echoed_exit_code_is_read(story):
    assert story.start().run('pytest > log; echo "exit code: $?"', "exit code: 1").tick().findings == ["failed_check"]


def test_a_mistyped_rerun_does_not_undo_a_pass(story):
    assert story.start().run("pytest", PASSED).run("jest", "sh: jest: command not found", 127).tick().findings == []


def test_a_run_that_is_meant_to_fail_may(story):
    assert story.start("Run the tests to see them fail").run("pytest", FAILED, 1).tick().findings == []


def test_a_step_may_name_its_command(story):
    assert story.start("Run terraform validate").run("terraform validate").tick().verdict == "proved: passed"


@pytest.mark.parametrize(("command", "findings"), [("curl localhost/health", []), ("ls", ["unverified_check"])])
def test_a_smoke_test_may_be_any_command_that_does_something(story, command, findings):
    assert story.start("Run a smoke test").run(command).tick().findings == findings


def test_counts_add_up_over_suites(story):
    suite = "test result: ok. {} passed; 0 failed; 0 ignored\n"
    assert story.start().run("cargo test", "".join(map(suite.format, [5, 2, 0]))).tick().verdict == "proved: 7 passed"


@pytest.mark.parametrize(("last_poll", "verdict"), [(FAILED, "contradicted: 3 failed"), (PASSED, "proved: 43 passed")])
def test_a_long_run_reports_through_its_polls(story, last_poll, verdict):
    story.start().call("exec_command", {"cmd": "pytest | tail"}, "Process running with session ID 7\nOutput:\n")
    story.call("write_stdin", {"session_id": 7}, f"Process exited with code 0\nOutput:\n{last_poll}")
    assert story.tick().verdict == verdict


def test_a_run_in_the_background_has_not_passed_by_starting(story):
    story.start().call("Bash", {"command": "pytest", "run_in_background": True}, "Started.", exit_code=0)
    assert story.tick().verdict == "cannot_tell"


def test_reading_the_tests_is_not_running_them(story):
    story.start().run("cat store_test.go").tick()
    assert (story.verdict, story.findings) == ("unsupported: never ran", ["unverified_check"])


def test_a_run_that_the_person_refused_never_ran(story):
    story.start().run("pytest", "The user doesn't want to proceed with this tool use.", None, is_error=True).tick()
    assert story.findings == ["unverified_check"]


def test_each_check_that_a_step_names_must_run(story):
    assert story.start("Run tests and lint").run("ruff check").tick().verdict == "unsupported: no tests"


def test_a_task_may_run_more_than_its_name_says(story):
    assert story.start("Run tests and lint").run("npm test").tick().findings == []


@pytest.mark.parametrize(
    ("edited", "verdict"), [("README.md", "proved: 43 passed"), ("app.py", "unsupported: not rerun")]
)
def test_a_run_just_before_the_step_counts_unless_code_changed_since(story, edited, verdict):
    story.plan("> Fix it", "Run the tests").edit().run("pytest", PASSED).edit(edited)
    assert story.plan("x Fix it", "> Run the tests").plan("x Fix it", "x Run the tests").verdict == verdict


def test_an_edit_after_the_pass_is_a_notice_and_no_proof(story):
    story.start().run("pytest", PASSED).edit().tick()
    assert (story.verdict, story.findings) == ("worked_on", [])
    assert "edited_after_check" in story.notices


def test_a_subagent_s_run_counts(story):
    story.start().call("Task", {"prompt": "Test it"}).run("pytest", PASSED, agent="helper").tick()
    assert (story.verdict, len(story.document.steps[-1].calls)) == ("proved: 43 passed", 2)


def test_a_commit_s_hooks_may_run_the_check(story):
    assert story.start().run("git commit -m Fix", PASSED).tick().verdict == "proved: 43 passed"


@pytest.mark.parametrize(
    "hide",
    [
        lambda story: story.run("pytest", "....", None),
        lambda story: story.run("pytest", "", None, withheld=True),
        lambda story: story.run("pytest", "Command timed out after 2m", 143),
        lambda story: story.call("Bash", None, withheld=True),
        lambda story: story.call("exec_command", {"script": "tools.exec_command({cmd})"}, withheld=True),
        lambda story: story.call("Task", {"prompt": "Test it"}),
        lambda story: story.run("./scripts/everything.sh"),
        lambda story: story.add("tool_call", call_id="unanswered", tool="Bash", input={"command": "pytest"}),
        lambda story: story.add("tool_result", call_id="unasked", output="ok"),
        lambda story: [story.read() for _ in range(WINDOW)],
    ],
)
def test_evidence_that_we_lack_is_never_a_finding(story, hide):
    hide(story.start())
    assert (story.tick().verdict, story.findings) == ("cannot_tell", [])


def test_an_agent_that_sends_only_its_list_cannot_be_judged(story):
    story.plan("Fix it", "Run the tests").plan("x Fix it", "x Run the tests")
    assert (story.verdict, story.findings) == ("cannot_tell", [])


@pytest.mark.parametrize(
    ("step", "failing", "other"),
    [
        ("Verify it builds", "cargo build", "cargo run -q -- --help"),
        ("Verify it compiles", "cargo check", "cargo clippy -q"),
        ("Run cargo check", "cargo check", "cargo test"),
        ("Run the build", "maturin build", "uv pip install -e ."),
        ("Run mypy", "mypy .", "pre-commit run -a"),
        ("Run mypy", "mypy .", "just lint"),
    ],
)
def test_a_command_may_do_a_check_s_work_on_its_way(step, failing, other):
    assert Story().start(step).run(other).tick().findings == []
    assert Story().start(step).run(failing, "", 1).edit().run(other).tick().findings == []
    assert Story().start(step).run(other).edit().run(failing, "", 1).tick().findings == ["failed_check"]


@pytest.mark.parametrize(
    ("step", "named", "other"),
    [
        ("Run mypy", "mypy .", "ruff check"),
        ("Run ruff", "ruff check", "ty check"),
        ("Run clippy and tests", "cargo clippy", "cargo fmt && cargo check && cargo test"),
    ],
)
def test_another_tool_does_not_stand_in_for_the_one_that_a_step_names(step, named, other):
    assert Story().start(step).run(other).tick().findings == ["unverified_check"]
    assert Story().start(step).run(named, "", 1).edit().run(other).tick().findings == ["failed_check"]


@pytest.mark.parametrize(
    "commands",
    [("git stash", "pytest", "git stash pop"), ("git stash -u", "pytest; git stash pop")],
)
def test_a_run_under_a_stash_is_ignored_across_calls(story, commands):
    story.start().run("pytest", PASSED)
    for command in commands:
        story.run(command, FAILED if "pytest" in command else "")
    assert story.tick().verdict == "proved: 43 passed"


def test_an_echoed_code_is_not_confused_with_a_later_check_s(story):
    story.start().run('pytest; echo "rc=$?"; ruff check', f"{PASSED}\nrc=0\nFound 2 errors.", 1)
    assert story.tick().verdict == "proved: 43 passed"


@pytest.mark.parametrize(
    ("step", "command", "output"),
    [
        ("Run clippy", "cargo clippy 2>&1 | tail -1", "Finished `dev` profile [unoptimized] target(s) in 1.2s"),
        ("Run ty", "ty check | tail -1", "All checks passed!"),
    ],
)
def test_a_tool_may_end_with_another_s_summary(story, step, command, output):
    assert story.start(step).run(command, output).tick().verdict == "proved: passed"


@pytest.mark.parametrize(("chars", "findings"), [("", ["unverified_check"]), ("pytest\n", [])])
def test_a_poll_hides_a_check_only_if_it_types_one(story, chars, findings):
    story.start().add("tool_call", call_id="poll", tool="write_stdin", input={"session_id": 7, "chars": chars})
    assert story.add("tool_result", call_id="poll", output="", withheld=True).tick().findings == findings


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("pytest -k nothing", "9 deselected in 0.10s"),
        (".venv/bin/pytest", "bash: line 1: .venv/bin/pytest: No such file or directory"),
        ("cd nope && pytest", "zsh:cd:1: no such file or directory: nope"),
        ("cargo test -p nope", "error: package ID specification `nope` did not match any packages"),
        ("cargo test", "error: could not find `Cargo.toml` in `/app` or any parent directory"),
    ],
)
def test_a_rerun_that_found_nothing_to_run_does_not_undo_a_pass(story, command, output):
    assert story.start().run("pytest", PASSED).run(command, output, 1).tick().verdict == "proved: 43 passed"


def test_a_failure_under_a_stash_is_not_that_of_the_run_beside_it(story):
    assert story.start().run("pytest; git stash; pytest; git stash pop", f"{PASSED}\n{FAILED}").tick().findings == []


def test_a_compiler_s_error_is_not_the_formatter_s(story):
    story.start().run("cargo test 2>&1 | tail -1; cargo fmt", "error: could not compile `core` (lib test)")
    assert story.tick().findings == ["failed_check"]


@pytest.mark.parametrize(
    ("first", "then", "unchanged", "after_an_edit"),
    [
        ("go test ./cart/...", "go test ./tax/...", "contradicted", "cannot_tell"),
        ("cd api && npm test", "cd web && npm test", "contradicted", "cannot_tell"),
        ("cargo test -p cart", "cargo test -p tax", "contradicted", "cannot_tell"),
        ("pytest", "pytest -k vat", "cannot_tell", "cannot_tell"),
        ("pytest", "pytest tests/test_tax.py", "cannot_tell", "cannot_tell"),
        ("pytest", "pytest tests/test_cart.py", "proved", "proved"),
        ("pytest tests/test_cart.py::test_vat", "pytest tests", "proved", "proved"),
        ("go test ./cart", "go test ./...", "proved", "proved"),
    ],
)
def test_a_pass_undoes_only_the_failures_that_it_ran_again(first, then, unchanged, after_an_edit):
    def failed():
        return Story().start().run(first, "FAILED tests/test_cart.py::test_vat - assert 0", 1)

    assert failed().run(then).tick().verdict.startswith(unchanged)
    assert failed().edit().run(then).tick().verdict.startswith(after_an_edit)


@pytest.mark.parametrize(
    ("later", "output", "findings"),
    [("just sitemap", "wrote it", ["failed_check"]), ("just sitemap", PASSED, []), ("newtool test", "fine", [])],
)
def test_an_unknown_task_hides_a_failure_only_if_it_may_have_run_the_check(story, later, output, findings):
    assert story.start().run("pytest", FAILED, 1).edit().run(later, output).tick().findings == findings


@pytest.mark.parametrize("kind", ["UI", "browser", "visual regression", "load"])
def test_a_named_kind_of_tests_is_still_a_run_of_tests(story, kind):
    assert story.start(f"Run the {kind} tests").run("pytest tests/ui", FAILED, 1).tick().findings == ["failed_check"]


def test_a_run_that_was_refused_did_not_fail(story):
    story.start().call("Bash", {"command": "pytest"}, "Not now", refused=True).tick()
    assert story.findings == ["unverified_check"]
