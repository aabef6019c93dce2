import pytest

from tests.cli.test_connect import home, run  # noqa: F401
from tests.cli.test_connect_tool import connect  # noqa: F401
from tests.client.fixtures import machine  # noqa: F401
from tests.support.server import TODOBOARD
from todoboard.client import settings
from todoboard.client.connect import SETUPS
from todoboard.client.remote.setting import who_may_answer


def test_answering_is_off_until_asked_for_and_holds_for_one_agent(connect):  # noqa: F811
    assert "Answering from the board is off" in connect("codex")
    assert "is on, for the session's own person." in connect("codex", "--remote")
    connect("claude-code", "--remote", "team")
    connect("codex")
    assert [who_may_answer(agent) for agent in ("codex", "claude-code", "opencode")] == ["me", "team", None]
    assert "and the project's reviewers" in run("doctor")

    connect("codex", "--remote", "off")
    run("disconnect", "claude-code")
    assert "remote" not in settings.load()


def test_a_dry_run_turns_nothing_on(connect):  # noqa: F811
    connect("codex", "--remote", "--dry-run")

    assert who_may_answer("codex") is None


@pytest.mark.parametrize("agent", ["claude-code", "codex", "gemini-cli", "copilot-cli", "qwen-code"])
def test_hooks_are_fitted_for_waiting_and_put_back(connect, home, agent):  # noqa: F811
    connect(agent)
    path = SETUPS[agent].hooks_file().path
    plain = path.read_text()

    connect(agent, "--remote")
    assert path.read_text() != plain
    assert "already connected" in connect(agent)
    assert "problem" not in run("doctor")

    fitted = path.read_text()
    (other := home / "todoboard").symlink_to(TODOBOARD)
    assert TODOBOARD in fitted
    path.write_text(fitted.replace(TODOBOARD, str(other)))
    assert "problem" not in run("doctor")

    path.write_text(plain)
    assert "not set up to wait" in run("doctor", status=1)
    path.write_text(fitted)
    connect(agent, "--remote", "off")
    assert path.read_text() == plain

    connect(agent, "--remote")
    run("disconnect", agent)
    assert not path.exists() or "todoboard" not in path.read_text()


def test_an_agent_that_cannot_be_answered_is_refused(connect):  # noqa: F811
    assert "Cursor cannot be answered" in connect("cursor", "--remote", status=1)
    assert who_may_answer("cursor") is None


def test_leave_to_answer_does_not_pass_to_another_server(connect):  # noqa: F811
    connect("codex", "--remote")
    settings.save(settings.load() | {"key": "an-earlier-key"})
    connect("claude-code", "--remote")
    assert who_may_answer("codex") == "me"

    settings.save(settings.load() | {"url": "https://old.example.com", "key": "its-key"})
    assert "To let the new server answer codex" in connect("claude-code", "--remote", "team")
    assert (who_may_answer("codex"), who_may_answer("claude-code")) == (None, "team")
