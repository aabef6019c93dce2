"""The `args` form that Claude Code is given on Windows, which it runs alike on every system."""

import json

from tests.agents import test_claude_code
from tests.agents.scripted_model import Reply
from tests.support.server import TODOBOARD
from todoboard.client.connect import SETUPS, commands

claude = test_claude_code.claude


def test_a_path_that_no_shell_could_read_plainly(rig, claude, monkeypatch):
    rig.connect("codex")  # Only for the server's address.
    program = rig.machine.home / "O'Brien & Co/todoboard"
    program.parent.mkdir()
    program.symlink_to(TODOBOARD)
    with monkeypatch.context() as patch:
        patch.setenv("PATH", "")
        patch.setattr(commands, "on_windows", lambda: True)
        patch.setattr(commands, "own_arguments", lambda: [str(program)])
        hook = SETUPS["claude-code"].hook()
    rig.write(".claude/settings.json", json.dumps({"hooks": {"Stop": [{"hooks": [hook]}]}}))

    rig.run([*claude, "Hello"], Reply("Hi."))

    assert rig.until(bool)["source"] == "claude-code"
