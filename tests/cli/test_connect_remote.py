from tests.cli.test_connect import home, run  # noqa: F401
from tests.cli.test_connect_tool import connect  # noqa: F401
from tests.client.fixtures import machine  # noqa: F401
from todoboard.client import settings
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
