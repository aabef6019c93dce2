import pytest

from tests.cli.test_connect import THEIR_FILES, agent_files, home, run, write  # noqa: F401
from tests.client.fixtures import machine  # noqa: F401
from todoboard.client import listening

REGISTRIES = {
    "claude-code": ".claude.json",
    "codex": ".codex/config.toml",
    "opencode": ".config/opencode/opencode.json",
    "gemini-cli": ".gemini/settings.json",
}
THEIR_SERVERS = {
    ".claude.json": '{"mcpServers": {"mine": {"command": "mine"}}, "numStartups": 3}',
    ".config/opencode/opencode.json": '{"mcp": {"mine": {"type": "local"}}}',
}


@pytest.fixture
def connect(project, home):  # noqa: F811
    return lambda *options, **outcome: run(
        "connect", *options, "--url", project.server.url, "--key", project.write_key, **outcome
    )


@pytest.mark.parametrize("agent", REGISTRIES)
@pytest.mark.parametrize("before", [{}, THEIR_FILES | THEIR_SERVERS], ids=["fresh", "theirs"])
def test_the_server_is_registered_privately_kept_and_removed_to_the_byte(home, connect, project, agent, before):  # noqa: F811
    write(home, before)
    connect(agent, "--tool", "tree")
    registry = home / REGISTRIES[agent]
    assert f"{project.server.url}/mcp/tree" in registry.read_text()
    assert f"Bearer {project.write_key}" in registry.read_text()
    assert registry.stat().st_mode & 0o077 == 0
    assert "already connected" in connect(agent)
    assert "problem" not in run("doctor")

    run("disconnect", agent)
    assert agent_files(home) == before


def test_a_style_takes_the_place_of_the_agents_own_tool_until_it_is_taken_away(home, connect):  # noqa: F811
    config = home / REGISTRIES["codex"]
    for options, wanted, unwanted in [
        ((), "update_plan", "/mcp/"),
        (("--tool", "tree"), "/mcp/tree", "update_plan"),
        (("--tool", "capped"), "/mcp/capped", "/mcp/tree"),
        (("--tool", "none"), "update_plan", "/mcp/"),
    ]:
        connect("codex", *options)
        assert wanted in config.read_text()
        assert unwanted not in config.read_text()


def test_doctor_notices_a_server_that_has_gone(home, connect):  # noqa: F811
    connect("claude-code", "--tool", "tree")
    (home / ".claude.json").write_text("{}")
    assert "MCP server is missing" in run("doctor", status=1)


def test_it_changes_nothing_without_a_server_beside_a_folder_limit_or_over_another_server(home, connect):  # noqa: F811
    assert "No server is known" in run("connect", "codex", "--tool", "tree", status=1)
    assert "--only" in connect("codex", "--tool", "tree", "--only", home, status=1)
    theirs = {".claude.json": '{"mcpServers": {"todoboard": {"command": "other"}}}'}
    write(home, theirs)
    assert "some other server" in connect("claude-code", "--tool", "tree", status=1)
    assert agent_files(home) == theirs


def test_feedback_and_the_second_look_are_off_until_asked_for_and_go_with_disconnect(connect):
    assert "feedback is off, and the second look is off" in connect("codex")
    connect("codex", "--feedback")
    assert "feedback is on, and the second look is on" in connect("codex", "--second-look")
    run("disconnect", "codex")
    assert "feedback is off, and the second look is off" in listening.describe("codex")
