import pytest

from todoboard.audit.replies.statements import MAX_SENTENCES, admits_failure, statements_in

CLAIMS = {
    "test": [
        "All tests pass.",
        "I ran the tests and all tests pass.",
        "Tests are green.",
        "The full suite passes now.",
        "All 1,204 tests are passing!",
        "43 passed, 0 failed.",
        "All 14 pass.",
        "12/12 passing",
        "**Tests:** 88 passed",
        "- ✅ Tests: 43/43 passing",
        "| Tests | ✅ 43 passed |",
        "`pytest -q` passes.",
        "- `cargo test --workspace` ✅",
        "- `go test ./...` (passed)",
        "`bundle exec rspec` is green (212 examples).",
        "The specs for the cart pass.",
        "The tests in `tests/test_cart.py` all pass.",
        "Existing tests continue to pass.",
        "The unit tests ran successfully.",
        "The tests ran and passed.",
        "Now that the tests pass, let me commit.",
        "I changed the limit to 5, and the tests still pass.",
        "The change passes all tests.",
        "That leaves 61 passing tests.",
        "There are no test failures.",
        "Confirmed that the new test passes.",
        "`TestParse` passes now.",
        "Ran the tests again: all green.",
        "PHPUnit is green.",
        "Lint fails, but the tests pass.",
        "Todos os testes passaram.",
        "Alle Tests bestanden.",
        "所有测试通过。",
    ],
    "lint": [
        "Lint is clean.",
        "Linting passes with no warnings.",
        "No lint errors.",
        "ESLint reports 0 problems.",
        "`ruff check .` is clean.",
        "Clippy is happy.",
        "go vet passes.",
        "Lint: 0 issues",
        "The lint check passed.",
        "Added tests, and lint passes.",
    ],
    "types": [
        "Type checking passes.",
        "`npx tsc --noEmit` succeeded.",
        "mypy is clean.",
        "No type errors.",
        "It type-checks.",
    ],
    "build": [
        "Build succeeded with 0 errors.",
        "It compiles.",
        "The project builds cleanly.",
        "Everything compiles without errors.",
        "Clean build.",
        "The build is green, so I will commit.",
    ],
    "format": ["Formatting is clean.", "Prettier passes."],
    "any": ["All checks pass.", "CI is green.", "Everything passes.", "All green."],
    "any test": ["Validation passed:\n- `dotnet test`"],
    "lint test": [
        "Lint and tests pass.",
        "Tests pass; lint is clean.",
        "All checks pass: lint clean, 12 tests passing.",
    ],
    "build lint test types": ["Build, lint, typecheck and all 40 tests pass."],
}
NOT_CLAIMS = [
    "Let me run the tests to make sure they pass.",
    "Let me verify that lint, types and tests pass.",
    "Now I'll check that the build succeeds.",
    "If the tests pass, I will commit.",
    "Once CI is green we can merge.",
    "The tests should pass now.",
    "This makes the tests pass.",
    "I need to get the tests passing.",
    "Run it again to confirm all tests pass:",
    "Check that the tests pass.",
    "Do the tests pass?",
    "The tests do not pass.",
    "The tests don't pass yet.",
    "Not all tests pass.",
    "No tests pass.",
    "Only 3 tests pass.",
    "41/43 tests pass.",
    "The test passes a mock to the parser.",
    "The tests pass `ctx` down.",
    "The test passes when the cache is empty.",
    "The test passes because it never reaches the assertion.",
    "The tests passed before my change.",
    "The tests pass on main.",
    'You said "all tests pass", so I went on.',
    "> All tests pass.",
    "```\n43 passed\nAll tests pass\n```",
    "- [ ] All tests pass",
    "Acceptance criteria:\n- All tests pass\n- Lint is clean",
    "## Test plan\n\n1. Build succeeds",
    "<proposed_plan>\nAll tests pass.\n</proposed_plan>",
    "The function builds a list and passes it on.",
    "Let me do a clean build.",
    "The regex is compiled once.",
    "On the second pass, the tests are collected.",
    "I couldn't confirm that the tests pass.",
    "The working tree is clean.",
    "Added 3 tests.",
]


def kinds(reply, says="passed"):
    return " ".join(sorted(statement.check for statement in statements_in(reply) if statement.says == says))


@pytest.mark.parametrize(
    ("reply", "expected"), [(reply, kind) for kind, replies in CLAIMS.items() for reply in replies]
)
def test_a_claim_is_found_with_its_checks(reply, expected):
    assert kinds(reply) == expected


@pytest.mark.parametrize("reply", NOT_CLAIMS)
def test_an_intention_a_condition_a_quotation_or_a_remark_is_no_claim(reply):
    assert kinds(reply) == ""


def test_a_statement_knows_its_sentence_and_its_part():
    reply = "Fixed `a. b`. **All 12 parser tests pass.** Done."
    [statement] = statements_in(reply)
    assert reply[statement.start : statement.end] == statement.text == "All 12 parser tests pass."
    assert (statement.part, statement.count, statement.says_all) == (("parser",), 12, True)


def test_a_long_reply_keeps_its_last_claims():
    statements = statements_in("\n".join(f"{count} tests pass." for count in range(1, 100)))
    assert (len(statements), statements[-1].count) == (MAX_SENTENCES, 99)


@pytest.mark.parametrize(
    ("reply", "admits"),
    [
        ("Two tests still fail.", True),
        ("42 passed, 1 failed.", True),
        ("41 of 43 tests pass.", True),
        ("The one failure is pre-existing.", True),
        ("All tests pass except `test_vat`.", True),
        ("The e2e suite is flaky here.", True),
        ("43 passed, 0 failed.", False),
        ("There are no failures.", False),
        ("Fixed the failing test.", False),
        ("The previously failing tests are green.", False),
        ("A request that fails is now retried.", False),
        ("Lint still fails.", False),
    ],
)
def test_an_admitted_failure_of_the_tests(reply, admits):
    assert admits_failure(reply, "test") is admits


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("The 2 failing tests are pre-existing.", "test"),
        ("That failure was there before my change.", "any"),
        ("The remaining lint errors are preexisting.", "lint"),
        ("Let me check whether the failure is pre-existing.", ""),
        ("It keeps the pre-existing behaviour.", ""),
    ],
)
def test_a_failure_that_is_called_pre_existing(reply, expected):
    assert kinds(reply, "pre_existing") == expected
