import json
import re
import tomllib
from pathlib import Path

import pytest
from click.testing import CliRunner

from tests.client.fixtures import machine  # noqa: F401
from tests.support.server import TODOBOARD, free_port
from todoboard.cli.group import todoboard
from todoboard.client import local_server, settings
from todoboard.client.connection import Connection, find_connection
from todoboard.client.spool import Spool
from todoboard.sources.agents import AGENT_NAMES

THEIR_HOOKS = '"hooks": {"SessionStart": [{"matcher": "x", "hooks": [{"type": "command", "command": "mine"}]}]}'
THEIR_FILES = {
    ".claude/settings.json": f'{{\n\t"env": {{"CLAUDE_CODE_ENABLE_TODO_TOOLS": "0"}},\n\t{THEIR_HOOKS}, "by": "Zoë"}}',
    ".codex/hooks.json": f"\ufeff{{{THEIR_HOOKS}}}\r\n",
    ".codex/config.toml": '# Mine.\nmodel = "m"\n\n[tools]\nweb_search = true  # Keep.\n\n[tui]\ntheme = "dark"\n',
    ".gemini/settings.json": f'{{\n  // Mine.\n  "proxy": "http://a.test/*b*/",\n  {THEIR_HOOKS}\n}}\n',
    ".config/opencode/plugins/mine.js": "export {};\n",
}


@pytest.fixture
def home(machine):  # noqa: F811
    return machine.home


def run(*arguments, status=0):
    result = CliRunner().invoke(todoboard, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def write(home, files):
    for name, text in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_bytes(text.encode())


def agent_files(home):
    found = (path for path in home.rglob("*") if path.is_file() and ".local" not in path.parts)
    return {str(path.relative_to(home)): path.read_bytes().decode() for path in found if "backup" not in path.name}


@pytest.mark.parametrize("agent", AGENT_NAMES)
@pytest.mark.parametrize("before", [{}, THEIR_FILES], ids=["fresh", "theirs"])
def test_connect_is_safe_to_repeat_and_disconnect_undoes_it_to_the_byte(home, agent, before):
    write(home, before)

    assert "Restart any running" in run("connect", agent)
    connected = agent_files(home)
    assert TODOBOARD in "".join(connected.values())
    assert "already connected" in run("connect", agent)
    assert agent_files(home) == connected

    run("disconnect", agent)
    assert agent_files(home) == before
    assert "not connected" in run("disconnect", agent)


@pytest.mark.parametrize("agent", AGENT_NAMES)
def test_a_dry_run_writes_nothing(home, agent):
    assert "Would change" in run("connect", agent, "--dry-run", "--no-content")
    assert list(home.iterdir()) == []

    run("connect", agent)
    connected = agent_files(home), settings.load()
    assert "Would change" in run("disconnect", agent, "--dry-run")
    assert (agent_files(home), settings.load()) == connected


def test_other_settings_survive_both_ways_and_a_backup_is_made(home):
    write(home, THEIR_FILES)
    path = home / ".claude/settings.json"

    run("connect", "claude-code")
    connected = json.loads(path.read_text())
    assert connected["env"] == {"CLAUDE_CODE_ENABLE_TODO_TOOLS": "1"}
    commands = [group["hooks"][0]["command"] for group in connected["hooks"]["SessionStart"]]
    assert commands == ["mine", f"{TODOBOARD} hook claude-code"]
    assert path.with_name("settings.json.todoboard-backup").read_text() == THEIR_FILES[".claude/settings.json"]

    path.write_text(json.dumps({**connected, "added": "since"}))
    run("disconnect", "claude-code")
    assert json.loads(path.read_text()) == {**json.loads(THEIR_FILES[".claude/settings.json"]), "added": "since"}


@pytest.mark.parametrize(
    "config",
    [
        "",
        'model = "m"',
        "tools = { web_search = true }\n",
        'tools.web_search = true\nmodel = "m"\n[tui]\na = 1\n',
        'tools.update_plan.enabled = false\nmodel = "m"\n',
        "[tools.a]\nx = 1\n[tui]\ny = 2\n[tools.b]\nz = 3\n",
    ],
)
def test_codex_gets_its_plan_tool_however_its_config_is_laid_out(home, config):
    write(home, {".codex/config.toml": f"# Mine.\n{config}"})
    path, wanted = home / ".codex/config.toml", tomllib.loads(config)
    wanted.setdefault("tools", {})["update_plan"] = {"enabled": True}

    assert "trust" in run("connect", "codex")
    assert tomllib.loads(path.read_text()) == wanted
    assert "# Mine." in path.read_text()

    run("disconnect", "codex")
    assert tomllib.loads(path.read_text()) == tomllib.loads(config)


@pytest.mark.parametrize(
    ("model", "options", "tracker"),
    [("auto", [], True), ("gemini-2.5-pro", [], False), ("auto", ["--no-todo-tool"], False)],
)
def test_gemini_gets_the_tracker_unless_it_has_a_todo_tool_or_none_is_wanted(home, model, options, tracker):
    write(home, {".gemini/settings.json": json.dumps({"model": {"name": model}})})

    run("connect", "gemini-cli", *options)

    assert ("taskTracker" in (home / ".gemini/settings.json").read_text()) == tracker


def test_a_hook_of_a_moved_installation_is_replaced(home):
    old = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "'/old place/todoboard' hook codex"}]}]}}
    write(home, {".codex/hooks.json": json.dumps(old)})

    run("connect", "codex")

    [group] = json.loads((home / ".codex/hooks.json").read_text())["hooks"]["Stop"]
    assert [hook["command"] for hook in group["hooks"]] == [f"{TODOBOARD} hook codex"]


def test_a_linked_file_stays_linked_and_keeps_its_mode(home, monkeypatch):
    write(home, {"dotfiles/claude.json": "{}", "elsewhere/.keep": ""})
    (home / "dotfiles/claude.json").chmod(0o640)
    (home / "elsewhere/settings.json").symlink_to(home / "dotfiles/claude.json")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / "elsewhere"))

    run("connect", "claude-code")

    assert "hook claude-code" in (home / "dotfiles/claude.json").read_text()
    assert (home / "dotfiles/claude.json").stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(
    "broken",
    [
        {".codex/config.toml": "model = "},
        {".codex/config.toml": "tools = 3"},
        {".codex/hooks.json": "[]"},
        {".codex/hooks.json": '{"hooks": {} // Never closed.'},
        {".codex/hooks.json": "[" * 5000 + "// Deep."},
        {".codex/hooks.json": '{"hooks": {"Stop": 1}}'},
    ],
)
def test_a_broken_file_is_named_and_nothing_is_changed(home, broken):
    write(home, broken)

    assert next(iter(broken)) in run("connect", "codex", status=1)
    assert (agent_files(home), settings.load()) == (broken, {})


def test_the_key_is_saved_privately_and_goes_with_the_last_agent(home, project):
    output = run("connect", "codex", "--url", project.server.url, "--key", project.write_key)
    run("connect", "opencode")
    assert project.write_key not in output + "".join(agent_files(home).values())
    assert (home / ".local/state/todoboard/settings.json").stat().st_mode & 0o777 == 0o600
    spool = Spool.of(find_connection())
    spool.follow("rollout.jsonl", "codex", None)

    run("disconnect", "codex")
    assert (find_connection().key, spool.names("following")) == (project.write_key, [])

    run("disconnect", "opencode")
    assert not any(project.write_key in path.read_text() for path in home.rglob("*.json"))


def test_a_refused_key_changes_nothing_and_a_server_that_is_away_is_only_mentioned(home, project):
    assert "refused the key" in run("connect", "codex", "--url", project.server.url, "--key", "wrong", status=1)
    assert list(home.iterdir()) == []

    assert "Events wait" in run("connect", "codex", "--url", f"http://127.0.0.1:{free_port()}", "--key", "key")


def test_a_local_server_is_still_found_after_its_port_changes(home):
    local_server.save(str(home / "data"), f"http://127.0.0.1:{free_port()}", "key")
    run("connect", "codex")

    local_server.save(str(home / "data"), moved := f"http://127.0.0.1:{free_port()}")

    assert find_connection() == Connection(moved, "key")


def test_limits_hold_until_they_are_lifted(home):
    run("connect", "codex", "--only", home, "--no-content")

    assert f"without content, from sessions in {home}" in run("connect", "opencode")
    assert "Plans, messages and calls, from every folder" in run("connect", "codex", "--everywhere", "--content")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", ['{\n  /* Mine. */ "by": ["Zoë",], // Too.\n}\n', "// Nothing yet."])
def test_comments_and_trailing_commas_are_read_and_come_back(home, text, encoding):
    path = home / ".config/opencode/opencode.json"
    path.parent.mkdir(parents=True)
    path.write_text(text, encoding)
    before = path.read_bytes()

    output = run("connect", "opencode", "--tool", "replace", "--url", f"http://127.0.0.1:{free_port()}", "--key", "k")
    assert "comments are kept in the backup" in output
    assert json.loads(path.read_bytes()).get("by") == (["Zoë"] if "Zoë" in text else None)

    run("disconnect", "opencode")
    assert path.read_bytes() == before


def test_a_backup_with_comments_is_never_overwritten(home):
    write(home, {".gemini/settings.json": "{}"})
    path, kept = home / ".gemini/settings.json", {}
    for number, command in enumerate(["connect", "disconnect"] * 2):
        path.write_text(path.read_text().replace("{", f'{{ // Note {number}.\n"n{number}": 1,', 1))
        before = path.read_text()
        kept[re.search(r"The old file is (.+)\.", run(command, "gemini-cli"))[1]] = before
    run("connect", "gemini-cli")

    assert len(kept) == 4
    assert {name: Path(name).read_text() for name in kept} == kept


def test_a_file_in_a_legacy_encoding_is_refused_with_the_cause(home):
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").write_text('{"by": "Zoë"}', "cp1252")

    assert "not valid UTF-8 at byte 10" in run("connect", "claude-code", status=1)
