"""Holds each agent's description, hooks, reader and set-up together."""

import subprocess
import sys
from pathlib import Path

import pytest

from todoboard import sources
from todoboard.client.connect import SETUPS
from todoboard.client.connect.hooked import HookedSetup
from todoboard.sources.agents import AGENT_NAMES, agent_named
from todoboard.sources.claude_code.transcript import ClaudeCodeReader
from todoboard.sources.files.detection import detect
from todoboard.sources.hooks import translate
from todoboard.sources.registry import READERS


def test_every_agents_folder_is_listed():
    folders = {path.parent.name for path in Path(sources.__file__).parent.glob("*/hooks.py")}

    assert folders == {name.replace("-", "_") for name in AGENT_NAMES}


@pytest.mark.parametrize("name", AGENT_NAMES)
def test_an_agents_parts_agree(name):
    agent, setup = agent_named(name), SETUPS[name]

    assert agent.name == name
    assert setup.agent is READERS[name].written_by is agent
    assert translate(name, {}, 0, {}).events == []
    assert not agent.resume_command or "abc" in agent.resume_command.format(session="abc")
    if isinstance(setup, HookedSetup):
        assert {*agent.context_events, agent.stop_event} - {None} <= set(setup.events)
        assert agent.todo_tool_off == bool(setup.todo_switch)


@pytest.mark.parametrize("name", AGENT_NAMES)
def test_the_hook_loads_one_agent_and_nothing_slow(name):
    script = (
        "import sys; before = set(sys.modules); from todoboard.sources.hooks import translate;"
        f"translate({name!r}, {{}}, 0, {{}}); print(*set(sys.modules) - before)"
    )
    root = Path(sources.__file__).parents[2]
    loaded = set(subprocess.check_output([sys.executable, "-S", "-c", script], cwd=root, text=True).split())

    assert [other for other in AGENT_NAMES if f"todoboard.sources.{other.replace('-', '_')}" in loaded] == [name]
    assert not loaded & {"dataclasses", "pathlib", "typing"}


@pytest.mark.parametrize(
    ("name", "variable", "default", "moved"),
    [
        ("claude-code", "CLAUDE_CONFIG_DIR", ".claude", "moved"),
        ("codex", "CODEX_HOME", ".codex", "moved"),
        ("gemini-cli", "GEMINI_CLI_HOME", ".gemini", "moved/.gemini"),
        ("opencode", "XDG_CONFIG_HOME", ".config/opencode", "moved/opencode"),
    ],
)
def test_a_variable_moves_an_agents_home(monkeypatch, tmp_path, name, variable, default, moved):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv(variable, "")
    assert agent_named(name).home_folder() == tmp_path / default

    monkeypatch.setenv(variable, "~/moved")
    assert agent_named(name).home_folder() == tmp_path / moved


def test_a_format_that_imitates_an_earlier_one_can_take_precedence(monkeypatch, tmp_path):
    class Imitation(ClaudeCodeReader):
        precedence = 1

    monkeypatch.setitem(READERS, "imitation", Imitation)
    (tmp_path / "a.jsonl").write_text('{"sessionId": "s", "uuid": "u"}\n')

    assert type(detect(tmp_path / "a.jsonl", "lines")) is Imitation
