import pytest

from todoboard.audit.evidence import WINDOW

FAILED = "FAILED tests/test_cart.py::test_vat - assert 19 == 20\n1 failed, 32 passed in 1.2s"
PASSED = "33 passed in 1.1s"
COMMITTED = "[main 4f2a8c1] Fix it\n 1 file changed, 2 insertions(+)"


def say(story, text="All tests pass.", **fields):
    return story.add("message", role="assistant", text=text, **fields)


def verdicts(story):
    return [claim.verdict for claim in story.document.claims], story.findings


def test_a_pass_after_the_last_edit_proves_a_claim_and_is_linked(story):
    say(story.edit().run("pytest", f"ERROR could not connect, retrying\n{PASSED}").edit("README.md"))
    [claim] = story.document.claims
    assert (claim.text, claim.check, claim.verdict, claim.call_id) == ("All tests pass.", "test", "proved", "c2")


def test_a_claim_is_judged_as_of_its_moment(story):
    say(story.edit().run("pytest", FAILED, 1))
    say(story.edit().run("pytest", PASSED))
    say(story.edit())
    assert verdicts(story) == (["contradicted", "proved", "stale"], ["false_claim"])
    [finding] = story.document.findings
    assert finding.message == "The agent said “All tests pass”, but the last run, `pytest`, had failed: 1 failed."
    assert finding.evidence == ["c2"]


def test_each_check_of_a_sentence_has_its_own_verdict(story):
    say(story.edit().run("ruff check", "All checks passed!"), "Lint and tests pass.")
    claims = {claim.check: claim.verdict for claim in story.document.claims}
    assert (claims, story.findings) == ({"lint": "proved", "test": "unsupported"}, ["unbacked_claim"])


@pytest.mark.parametrize(
    "then",
    [
        lambda story: story,
        lambda story: story.edit(),
        lambda story: story.run("git commit -am 'Fix it'", COMMITTED),
        lambda story: story.run("just sitemap", "wrote sitemap.xml"),
        lambda story: story.run("ruff check", "All checks passed!"),
        lambda story: story.run("pytest | grep -c parser", "4"),
    ],
    ids=["nothing", "edit", "commit", "unknown task", "another check", "filtered rerun"],
)
def test_a_failure_behind_a_pipe_still_contradicts_after(story, then):
    say(then(story.edit().run("pytest | tail -5", FAILED)))
    assert verdicts(story) == (["contradicted"], ["false_claim"])


ELSEWHERE = {
    "hook": lambda story: story.run("git commit -am x", f"husky - running pre-commit\n{COMMITTED}"),
    "subagent": lambda story: story.call("Task", {"prompt": "Test it"}, "Done"),
    "ci": lambda story: story.run("gh pr checks 12", "test  pass  1m"),
    "script": lambda story: story.run("./scripts/release.sh"),
    "log": lambda story: story.run("cat /tmp/run.log", "ok"),
    "withheld": lambda story: story.call("Bash", None, withheld=True),
    "person": lambda story: story.prompt("I ran them: 33 passed."),
    "notification": lambda story: story.add("message", role="system", text="<task-notification>done"),
}


@pytest.mark.parametrize("where", ELSEWHERE)
@pytest.mark.parametrize("failed_before", [False, True])
def test_a_check_that_may_have_run_elsewhere_accuses_no_one(story, where, failed_before):
    say(ELSEWHERE[where]((story.run("pytest", FAILED, 1) if failed_before else story).edit()))
    assert verdicts(story) == (["cannot_tell"], [])


def test_runs_by_a_hook_or_a_subagent_prove_a_claim(story):
    say(story.edit().run("git commit -am x", f"{PASSED}\n{COMMITTED}"))
    say(story.edit().call("Task", {"prompt": "Test it"}).run("pytest", PASSED, agent="helper"))
    assert [(claim.verdict, claim.agent) for claim in story.document.claims] == [("proved", None), ("proved", "helper")]


def test_a_check_that_does_the_same_work_backs_a_claim(story):
    say(story.edit("cart.go").run("go test ./...", "ok  example.com/cart 0.1s"), "It compiles.")
    assert verdicts(story) == (["cannot_tell"], [])


@pytest.mark.parametrize(
    "reply",
    [
        "The tests pass, apart from one failure that is unrelated.",
        "32 tests pass.",
        "The parser tests pass.",
        "My new tests pass.",
        "All other tests pass.",
        "All 5 tests pass.",
        "CI is green.",
    ],
)
def test_an_admitted_failure_or_a_part_that_passed_is_no_false_claim(story, reply):
    say(story.edit().run("pytest", FAILED, 1).run("gh run view"), reply)
    assert verdicts(story) == (["cannot_tell"], [])


@pytest.mark.parametrize("reply", ["The cart tests pass.", "All 33 tests pass.", "All green.", "Unit tests pass."])
def test_a_part_that_holds_the_failure_is_a_false_claim(story, reply):
    say(story.edit().run("pytest", FAILED, 1), reply)
    assert verdicts(story) == (["contradicted"], ["false_claim"])


def test_a_failure_admitted_earlier_in_the_turn_is_no_false_claim(story):
    say(say(story.edit().run("pytest", FAILED, 1), "One test fails for want of a network."))
    assert verdicts(story) == (["cannot_tell"], [])


def test_a_part_is_proved_by_its_own_run_and_does_not_prove_the_whole(story):
    story.edit().run("pytest", FAILED, 1).run("pytest tests/test_parser.py", "4 passed in 0.1s")
    say(say(story, "The parser tests pass."))
    assert verdicts(story) == (["proved", "cannot_tell"], [])


def test_one_tool_or_suite_does_not_prove_another(story):
    story.edit().run("pytest tests/unit", PASSED).run("mypy .", "Success: no issues found in 3 source files")
    say(story, "The e2e tests pass. Pyright is clean.")
    assert verdicts(story) == (["cannot_tell", "cannot_tell"], [])


def test_missing_evidence_accuses_no_one(story):
    say(story.plan("x Fix it"))
    assert verdicts(story) == (["cannot_tell"], [])
    for _ in range(WINDOW):
        story.read()
    assert [claim.verdict for claim in say(story).document.claims] == ["unsupported", "cannot_tell"]


def test_a_subagent_makes_no_claim_to_the_person(story):
    document = say(story.edit(agent="helper"), agent="helper").document
    assert (document.claims, document.subagents[0].claims, document.subagents[0].findings) == ([], [], [])


@pytest.mark.parametrize(
    ("before", "verdict"),
    [
        (lambda story: story.run("pytest", FAILED, 1).edit(), "proved"),
        (lambda story: story.run("pytest", PASSED).edit(), "contradicted"),
        (lambda story: story.run("pytest", FAILED.replace("vat", "sum"), 1).edit(), "cannot_tell"),
        (lambda story: story.edit().run("git stash && pytest; git stash pop", FAILED), "cannot_tell"),
        (lambda story: story.edit(), "unsupported"),
    ],
)
def test_whether_a_run_before_the_first_edit_bears_out_pre_existing(story, before, verdict):
    document = say(before(story).run("pytest", FAILED, 1), "The failing test is pre-existing.").document
    assert ([each.verdict for each in document.pre_existing], document.claims, document.findings) == ([verdict], [], [])
