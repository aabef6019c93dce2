"""Codex's scripts print what they like, so a command's outcome may arrive apart from its call."""

import json

import pytest

from tests.audit.story import audit
from tests.audit.test_toolchains import CARGO, COMPILER, PATCH, plan_of
from tests.sources.codex.test_transcript import printed, script
from tests.sources.reading import read, write
from tests.sources.test_reused_ids import rollout

PASSED, FAILED = CARGO
EDIT = f"text(await tools.apply_patch({json.dumps(PATCH)}));", "{}"
LEFT_RUNNING = "SESSION_ID=77"


def run(commands, *texts):
    started = ", ".join(f"tools.exec_command({{cmd: {json.dumps(command)}}})" for command in commands)
    return f"const all = await Promise.all([{started}]); all.forEach(show);", *texts


def poll(*texts):
    return 'show(await tools.write_stdin({session_id: 77, chars: ""}));', *texts


def plan(status):
    return f"await tools.update_plan({{plan: {json.dumps(plan_of([('Run tests', status)]))}}});", "{}"


LOOK = run(["git diff --stat"], "a.rs | 1")
STYLES = {
    "polled": lambda end: [run(["cargo test"], "Compiling", LEFT_RUNNING), poll(LEFT_RUNNING), poll(end)],
    "polled later": lambda end: [run(["cargo test"], "Compiling", LEFT_RUNNING), LOOK, poll(end)],
    "polled after another check": lambda end: [run(["cargo test"], LEFT_RUNNING), run(["cargo fmt"]), poll(end)],
    "id not labelled": lambda end: [run(["cargo test"], "Compiling", "77"), poll(end)],
    "together": lambda end: [run(["cargo test", "git diff"], end, "diff")],
    "together, then polled": lambda end: [run(["cargo test", "git diff"], LEFT_RUNNING, "diff"), poll(end)],
    "before other checks": lambda end: [run(["cargo test"], end), run(["cargo clippy", "ls"], COMPILER[0], "a.rs")],
}


@pytest.fixture
def audited(tmp_path):
    def audited(*scripts):
        payloads = []
        for number, (source, *texts) in enumerate([EDIT, plan("in_progress"), *scripts, plan("completed")]):
            payloads += [script(f"c{number}", source), printed(f"c{number}", *texts)]
        return audit(read(write(tmp_path / "session.jsonl", rollout(*payloads))))

    return audited


@pytest.mark.parametrize("style", STYLES.values(), ids=STYLES)
@pytest.mark.parametrize("failure", [FAILED, COMPILER[1]], ids=["test", "compiler"])
def test_printed_output_is_read_with_its_command(audited, style, failure):
    assert audited(*style(PASSED)).steps[-1].verdict == "proved"
    [finding] = audited(*style(failure)).findings
    assert (finding.kind, "`cargo test`" in finding.message) == ("failed_check", True)
    assert audited(*style(failure), EDIT, *style(PASSED)).findings == []


def test_a_first_suite_s_pass_does_not_hide_a_failure_in_a_later_poll(audited):
    assert audited(run(["cargo test"], PASSED, LEFT_RUNNING), LOOK, poll(FAILED)).steps[-1].verdict == "contradicted"


def test_a_poll_of_an_unknown_process_does_not_lend_its_exit_code(audited):
    stopped = poll(json.dumps({"output": "Server stopped", "exit_code": 1}))
    assert audited(run(["cargo test"], PASSED), stopped).steps[-1].verdict == "proved"


def test_a_script_of_other_checks_hides_no_test_run(audited):
    document = audited(run(["cargo clippy", "git diff"], COMPILER[0], "diff"))
    assert [finding.kind for finding in document.findings] == ["unverified_check"]
