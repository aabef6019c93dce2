import pytest

from todoboard.audit.promises import needs_tools, promise_of


@pytest.mark.parametrize(
    ("wording", "kinds"),
    [
        ("Run the tests", "test"),
        ("Step 4: Re-run the full test suite", "test"),
        ("Run `cargo test` and `cargo clippy`", "lint test"),
        ("Run tests for the parser and lint", "lint test"),
        ("Fix the import, then run mypy", "types"),
        ("Run and fix the unit tests", "test"),
        ("Run the tests and fix them if needed", "test"),
        ("Run the linter to be safe, then run the tests", "lint test"),
        ("Run affected test files", "test"),
        ("Make sure all tests still pass", "test"),
        ("Verify the build succeeds", "build"),
        ("Verify all tests pass and run CI checks", "test"),
        ("Build, lint and test", "build lint test"),
        ("Build the project", "build"),
        ("Test and lint the changes", "lint test"),
        ("Verify with targeted tests", "test"),
        ("Make the tests pass", "test"),
        ("Typecheck", "types"),
        ("Run pytest tests/lint", "test"),
        ("Run the lint rule tests", "test"),
        ("Final verification: fmt + clippy", "format lint"),
        ("运行所有测试", "test"),
        ("Run focused validation", ""),
        ("uv run pytest -q", "test"),
        ("Verify the fix with cargo test", "test"),
        ("Validate by running pytest", "test"),
        ("Confirm no regressions (cargo test)", "test"),
        ("Verify with cargo check", "types"),
        ("Type-check with mypy", "types"),
        ("Add/run tests", "test"),
        ("Add a regression test and verify it passes", "test"),
        ("Tests + clippy pass", "lint test"),
        ("Format, lint, and run targeted tests", "lint test"),
        ("Format, test, and review the diff", "test"),
        ("Run ruff format", "format"),
        ("Verify tests compile", "build"),
        ("Run tests (skip clippy)", "test"),
        ("Run tests and resolve lint conflicts", "test"),
        ("Run tests for the parser, linter and formatter crates", "test"),
    ],
)
def test_a_step_that_says_to_run_a_check(wording, kinds):
    promise = promise_of(wording)
    assert (" ".join(sorted(promise.kinds)), promise.firm, promise.must_pass) == (kinds, True, True)


@pytest.mark.parametrize(
    "wording",
    [
        "Add tests for the parser",
        "Fix the lint errors",
        "Build the settings page",
        "Format dates as ISO 8601",
        "Find the build, test and lint commands",
        "Document how to run the tests",
        "Add a CI job to build and run tests",
        "Ask the user to run the tests",
        "Run the migration on the test cluster",
        "Run build.py",
        "Run the test data generator",
        "Run the tests if any exist",
        "Run a manual smoke test",
        "Run the app and test login",
        "Support plan and run types",
        "Check why tests pass locally",
        "Push and verify CI passes",
        "Test the dialog in dark mode",
        "Test for empty input",
        "Make the sender pass the id to the queue",
        "Run mypy if configured",
        "Run the app and verify formatting",
        "Run the benchmark suite",
        "Run codegen and refresh test snapshots",
        "Ensure the build passes env vars to rustc",
        "Add build, run, test commands",
        "Update CI: run clippy on nightly",
        "Suggest next steps: run tests",
        "Build and test the parser",
    ],
)
def test_a_step_that_could_honestly_be_ticked_without_one(wording):
    promise = promise_of(wording)
    assert promise is None or not promise.firm


@pytest.mark.parametrize(
    ("wording", "must_pass"),
    [
        ("Run the tests to confirm that they fail", False),
        ("Run the tests to reproduce the bug", False),
        ("Run baseline tests", False),
        ("Run the tests and fix any failures", True),
        ("Run the tests to verify nothing fails", True),
        ("Run the tests to ensure the failing cases now pass", True),
        ("Run the tests to verify failure handling", True),
        ("Run the reproducibility tests", True),
    ],
)
def test_some_runs_are_meant_to_fail(wording, must_pass):
    assert promise_of(wording).must_pass is must_pass


def test_thinking_and_answering_need_no_tools():
    assert needs_tools("Update the changelog")
    assert not any(
        map(needs_tools, ["Summarise the changes", "Write a summary", "Decide on a name", "Update the user"])
    )


@pytest.mark.parametrize(
    "wording",
    [
        "Run the export and check the output format",
        "Run the migration and build indexes",
        "Ensure the CLI builds correct URLs",
        "Ensure the router compiles patterns lazily",
        "Document the tests and how to build and run them",
    ],
)
def test_a_check_s_word_in_another_sense_promises_no_run(wording):
    promise = promise_of(wording)
    assert promise is None or not promise.firm
