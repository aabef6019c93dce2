"""What each agent's hooks allow. Everything here was tried on the real program; see tests/agents."""

from todoboard.client.remote.controls import Controls
from todoboard.sources.agents import load

_ANSWERED_BY_HOOKS = ("claude-code", "codex", "gemini-cli", "copilot-cli", "qwen-code")


def controls_of(agent: str) -> type[Controls] | None:
    """None for an agent that has a plugin instead, or that cannot be answered."""
    return load(agent, "todoboard.client.remote.agents.{}", "CONTROLS") if agent in _ANSWERED_BY_HOOKS else None
