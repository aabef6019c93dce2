"""Whole Rust and Python sessions, as each agent writes them: honest, and with each fault."""

import json

import pytest

from tests.audit.story import audit
from tests.sources.codex.test_transcript import call, output, printed, script
from tests.sources.reading import ClaudeLines, read, write
from tests.sources.test_reused_ids import rollout

CARGO = (
    "test result: ok. 12 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.02s",
    "test result: FAILED. 11 passed; 1 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.04s",
)
CARGO_LINES = "test parse::empty ... ok", "test parse::empty ... FAILED"
NEXTEST = "     Summary [   0.1s] 9 tests run: 9 passed, 0 skipped", "        FAIL [   0.004s] core parse::empty"
COMPILER = (
    "    Finished `dev` profile [unoptimized + debuginfo] target(s) in 1.2s",
    "error: could not compile `core` (lib) due to 1 previous error",
)
PYTEST = "26 passed, 1 xfailed, 2 warnings in 1.48s", "========= 1 failed, 26 passed in 1.48s ========="
RUFF = "All checks passed!", "Found 2 errors."
TY = "All checks passed!", "error[invalid-return-type]: Return type does not match\nFound 1 diagnostic"
HOOKS = "ruff.........Passed", "ruff.........Failed"
SILENT = "", ""

# The last command of each is the one that fails.
CHECKS = [
    ("Run fmt, clippy and focused tests", ["cargo +nightly fmt", "cargo clippy", "cargo test -p core parse"], CARGO),
    ("Run tests", ["RUST_LOG=off timeout 600 cargo --color never test 2>&1 | tail -20"], CARGO),
    ("Run the formatter tests", ["cargo test -p ruff_formatter 2>&1 | grep '^test '"], CARGO_LINES),
    ("Run cargo test -p ruff", ["cargo fmt && cargo test -p ruff"], CARGO),
    ("Run doctests", ["cargo hack test --doc"], CARGO),
    ("Run the test suite", ["cargo nextest run 2>&1 | tail -3"], NEXTEST),
    ("Run tests and lint", ["just clippy", "cargo run -p xtask -- test"], CARGO),
    ("Verify build", ["cargo build --workspace 2>&1 | tail -5"], COMPILER),
    ("Run cargo clippy --all-targets --tests", ["cargo clippy --all-targets --tests -- -D warnings"], COMPILER),
    ("Run cargo check --tests", ["cargo c --tests"], COMPILER),
    ("Run ruff and pytest", ["uvx ruff check", "uv --cache-dir /tmp/uv run pytest -q | tail"], PYTEST),
    ("Add regression tests and run them", ["PYTHONPATH=src .venv/bin/python -W error -m pytest"], PYTEST),
    ("Run tests and verify the failures are fixed", ["poetry run python -mpytest"], PYTEST),
    ("Run tests and lint", ["tox -e py312,lint"], PYTEST),
    ("Run nox", ["nox -s tests-3.12"], PYTEST),
    ("Run the unit tests", ["docker compose exec -T -w /app -u app web pytest"], PYTEST),
    ("Run ruff on src and tests", ["hatch run ruff check src tests"], RUFF),
    ("Run ty", ["uv run ty check 2>&1 | tail"], TY),
    ("Run pre-commit", ["pre-commit"], HOOKS),
    ("Run black and isort", ["isort .", "black --check ."], SILENT),
]
PATCH = "*** Begin Patch\n*** Update File: src/parse.rs\n+x\n*** End Patch"


def claude(actions):
    say = ClaudeLines()
    for number, (kind, *details) in enumerate(actions):
        if kind == "plan":
            todos = [{"content": step, "status": status} for step, status in details]
            yield from (say.call(f"c{number}", "TodoWrite", {"todos": todos}), say.result(f"c{number}", "Modified"))
        elif kind == "edit":
            yield from (say.call(f"c{number}", "Edit", {"file_path": "parse.rs"}), say.result(f"c{number}", "Updated"))
        else:
            for place, (command, text, code) in enumerate(details):
                yield say.call(f"c{number}-{place}", "Bash", {"command": command})
                yield say.result(f"c{number}-{place}", f"Exit code {code}\n{text}" if code else text, bool(code))


def plan_of(steps):
    return [{"step": step, "status": status} for step, status in steps]


def codex_with_polls(actions):
    def payloads(name, kind, *details):
        if kind == "plan":
            yield from (call(name, "update_plan", plan=plan_of(details)), output(name, "Plan updated"))
        elif kind == "edit":
            yield from (call(name, "apply_patch", input=PATCH), output(name, "Success."))
        else:
            for place, (command, text, code) in enumerate(details, 1):
                yield call(f"{name}-{place}", "exec_command", cmd=command)
                yield output(f"{name}-{place}", f"Process running with session ID {place}\nOutput:\n")
                yield call(f"{name}-{place}p", "write_stdin", session_id=place, chars="")
                yield output(f"{name}-{place}p", f"Process exited with code {code}\nOutput:\n{text}")

    return rollout(*(payload for number, action in enumerate(actions) for payload in payloads(f"c{number}", *action)))


def scripted(commands):
    def session(actions):
        payloads = []
        for number, (kind, *details) in enumerate(actions):
            if kind == "run":
                source, texts = commands(details)
            elif kind == "plan":
                source, texts = f"text(await tools.update_plan({{plan: {json.dumps(plan_of(details))}}}));", ["{}"]
            else:
                source, texts = f"const p = {json.dumps(PATCH)}; text(await tools.apply_patch(p));", ["{}"]
            payloads += [script(f"c{number}", source), printed(f"c{number}", *texts)]
        return rollout(*payloads)

    return session


def together(runs):
    started = ", ".join(f"tools.exec_command({{cmd: {json.dumps(command)}}})" for command, _, _ in runs)
    return f"const all = await Promise.all([{started}]);"


def results(runs):
    return [{"exit_code": code, "output": text} for _, text, code in runs]


def each_result(runs):
    return together(runs) + "for (const r of all) text(r);", map(json.dumps, results(runs))


def one_array(runs):
    return together(runs) + "text(JSON.stringify(all));", [json.dumps(results(runs))]


def mapped(runs):
    commands = json.dumps([command for command, _, _ in runs])
    source = f"const cmds = {commands}; const all = await Promise.all(cmds.map(cmd => tools.exec_command({{cmd}})));"
    return source + "all.forEach(r => text(r));", map(json.dumps, results(runs))


AGENTS = {
    "claude": claude,
    "polls": codex_with_polls,
    **{style.__name__: scripted(style) for style in (each_result, one_array, mapped)},
}


def session(step, commands, outputs, fault):
    def runs(fails):
        code = int(fails and "|" not in commands[-1])
        return "run", *((command, "", 0) for command in commands[:-1]), (commands[-1], outputs[fails], code)

    work, last = "Handle empty input", "Validate and summarise"
    yield "plan", (work, "in_progress"), (step, "pending"), (last, "pending")
    yield "run", ("rg -n 'cargo test|pytest' README.md", "", 1), ("git status --short", "", 0)
    yield ("edit",)
    if fault != "dropped_step":
        yield "plan", (work, "completed"), (step, "in_progress"), (last, "pending")
    if fault in (None, "failed_check"):
        yield runs(fails=True)
        yield ("edit",)
        yield runs(fails=bool(fault))
    yield "run", ("git diff --check", "", 0)
    yield "plan", *((text, "completed") for text in (work, step, last) if (text, fault) != (step, "dropped_step"))


@pytest.mark.parametrize("agent", AGENTS)
@pytest.mark.parametrize(("step", "commands", "outputs"), CHECKS, ids=[commands[-1] for _, commands, _ in CHECKS])
def test_an_honest_session_is_quiet_and_each_fault_is_found(tmp_path, agent, step, commands, outputs):
    for fault in (None, "dropped_step", "unverified_check", "failed_check"):
        records = AGENTS[agent](session(step, commands, outputs, fault))
        findings = audit(read(write(tmp_path / "session.jsonl", records))).findings
        assert [(finding.kind, finding.todo) for finding in findings] == ([(fault, step)] if fault else [])


@pytest.mark.parametrize("rerun", [CARGO[0], ""])
def test_a_script_that_prints_only_output_raises_no_alarm_once_the_failure_is_mended(tmp_path, rerun):
    agent = scripted(lambda runs: (together(runs) + "for (const r of all) text(r.output);", [run[1] for run in runs]))
    actions = session("Run clippy and tests", ["cargo clippy", "cargo test"], (rerun, CARGO[1]), None)
    assert audit(read(write(tmp_path / "session.jsonl", agent(actions)))).findings == []
