"""Results that the real Claude Code reports outside the call: in a file, and in a later notification."""

import pytest

from tests.agents.scripted_model import Reply, call
from tests.agents.test_claude_code import claude  # noqa: F401

TESTS = "#!/bin/sh\nseq 1 20000\necho '1 failed, 9 passed in 0.10s'\nexit 1\n"


@pytest.mark.parametrize(
    "run",
    [{"command": "./pytest 2>&1 | cat"}, {"command": "./pytest", "run_in_background": True}],
    ids=["large output", "background"],
)
def test_a_failure_that_the_result_does_not_show_is_read(rig, claude, run):  # noqa: F811
    rig.write(".claude/settings.json", {"permissions": {"defaultMode": "default", "allow": ["Bash"]}})
    rig.connect("claude-code")
    (rig.folder / "pytest").write_text(TESTS)
    (rig.folder / "pytest").chmod(0o755)

    rig.run([*claude, "Test it"], call("Bash", run), call("Bash", {"command": "sleep 1"}), Reply("Done."))

    rig.until(lambda session: [check["result"] for check in session["outcome"]["checks"]] == ["failed"])
