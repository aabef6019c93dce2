"""Sets agents up to report, one module per agent."""

from todoboard.client.agents.claude_code import ClaudeCode
from todoboard.client.agents.codex import Codex
from todoboard.client.agents.gemini_cli import GeminiCli
from todoboard.client.agents.opencode import Opencode
from todoboard.client.agents.setup import AgentSetup

SETUPS: dict[str, AgentSetup] = {setup.name: setup for setup in (ClaudeCode(), Codex(), Opencode(), GeminiCli())}
