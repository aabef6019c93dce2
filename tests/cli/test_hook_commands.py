"""The command that each agent is given, for paths that need quoting, and what `doctor` says about agents' limits."""

import json
import subprocess
import sys

import pytest

from tests.cli.test_connect import agent_files, home, machine, run, write  # noqa: F401
from todoboard.client.connect import SETUPS, commands

AWKWARD = r"C:\Users\O'Brien & Co\todoboard.exe"
IN_POWERSHELL = "& 'C:/Users/O''Brien & Co/todoboard.exe' hook "


@pytest.fixture
def windows(monkeypatch, home):  # noqa: F811
    monkeypatch.setattr(commands, "on_windows", lambda: True)
    monkeypatch.setattr(commands, "own_arguments", lambda: [AWKWARD])
    monkeypatch.setenv("PATH", str(home / "bin"))
    return home


def install_claude(folder, version):
    write(folder, {"bin/claude": f"#!/bin/sh\necho '{version} (Claude Code)'\n"})
    (folder / "bin/claude").chmod(0o755)


def stop_hooks(path):
    return [hook for group in json.loads(path.read_text())["hooks"]["Stop"] for hook in group["hooks"]]


@pytest.mark.parametrize("agent", ["codex", "gemini-cli", "cursor", "qwen-code"])
def test_powershell_gets_a_path_that_it_can_read(windows, agent):
    assert "not quoted" not in run("connect", agent)

    assert SETUPS[agent].hook()["command"] == IN_POWERSHELL + agent
    assert commands.program_in(IN_POWERSHELL + agent) == AWKWARD.replace("\\", "/")
    run("disconnect", agent)
    assert agent_files(windows) == {}


@pytest.mark.parametrize(
    "released", ['"C:/Users/A B/todoboard.exe" hook claude-code', "C:/Users/O'Brien/todoboard.exe hook claude-code"]
)
def test_claude_code_gets_args_in_place_of_what_a_release_wrote(windows, released):
    hook = {"type": "command", "command": released, "timeout": 10}
    write(windows, {".claude/settings.json": json.dumps({"hooks": {"Stop": [{"hooks": [hook]}]}})})
    assert any("quot" in fault for fault in SETUPS["claude-code"].faults())

    run("connect", "claude-code")

    wanted = hook | {"command": AWKWARD.replace("\\", "/"), "args": ["hook", "claude-code"]}
    assert stop_hooks(windows / ".claude/settings.json") == [wanted]
    assert "already connected" in run("connect", "claude-code")
    run("disconnect", "claude-code")
    assert agent_files(windows) == {}


def test_a_claude_code_without_args_gets_quoting_for_git_bash(windows):
    run("connect", "claude-code")
    install_claude(windows, "2.1.138")
    assert "ignores a hook's `args`" in str(list(SETUPS["claude-code"].faults()))

    run("connect", "claude-code")

    [hook] = stop_hooks(windows / ".claude/settings.json")
    words = subprocess.check_output(["/bin/sh", "-c", f"printf '%s\\n' {hook['command']}"], text=True).splitlines()
    assert ("args" in hook, words) == (False, [AWKWARD.replace("\\", "/"), "hook", "claude-code"])


def test_a_plain_path_keeps_the_command_that_codex_has_trusted(windows, monkeypatch):
    monkeypatch.setattr(commands, "own_arguments", lambda: [r"C:\Users\Zoë\todoboard.exe"])

    for agent in ("codex", "claude-code"):
        assert SETUPS[agent].hook()["command"] == f"C:/Users/Zoë/todoboard.exe hook {agent}"


def test_copilots_hook_succeeds_even_if_the_program_is_gone(monkeypatch, tmp_path):
    monkeypatch.setattr(commands, "own_arguments", lambda: [str(tmp_path / "it's gone/todoboard")])

    assert subprocess.run(["/bin/sh", "-c", SETUPS["copilot-cli"].hook()["bash"]], capture_output=True).returncode == 0


def test_cursors_other_hooks_stay(home):  # noqa: F811
    theirs = {".cursor/hooks.json": '{"version": 1, "hooks": {"stop": [{"command": "mine"}]}}'}
    write(home, theirs)

    run("connect", "cursor")
    assert len(json.loads((home / ".cursor/hooks.json").read_text())["hooks"]["stop"]) == 2

    run("disconnect", "cursor")
    assert agent_files(home) == theirs


@pytest.mark.parametrize(
    ("rules", "is_trusted"),
    [
        ({}, False),
        ({"": "TRUST_FOLDER"}, True),
        ({"/a": "TRUST_PARENT"}, True),
        ({"": "TRUST_FOLDER", "/web": "DO_NOT_TRUST"}, False),
    ],
)
def test_doctor_says_whether_gemini_trusts_this_folder(home, monkeypatch, rules, is_trusted):  # noqa: F811
    trusted = json.dumps({f"{home}{folder}": level for folder, level in rules.items()})
    write(home, {".gemini/trustedFolders.json": trusted, "web/.keep": ""})
    monkeypatch.chdir(home / "web")
    run("connect", "gemini-cli")

    report = run("doctor", status=1)

    assert "runs no hooks in an untrusted folder" in report
    assert ("It trusts" in report) == is_trusted


@pytest.mark.parametrize(
    ("platform", "sandbox", "words"),
    [
        ("darwin", False, "In its macOS sandbox (--sandbox), hooks cannot write to the spool"),
        ("darwin", True, "Its macOS sandbox is on"),
        ("linux", "docker", "Its sandbox is on"),
        ("linux", False, ""),
    ],
)
def test_geminis_sandbox_is_named_where_it_matters(home, monkeypatch, platform, sandbox, words):  # noqa: F811
    settings = {"tools": {"sandbox": sandbox}, "security": {"folderTrust": {"enabled": False}}}
    write(home, {".gemini/settings.json": json.dumps(settings)})
    monkeypatch.setattr(sys, "platform", platform)

    assert [caution[: len(words)] for caution in SETUPS["gemini-cli"].cautions()] == ([words] if words else [])
