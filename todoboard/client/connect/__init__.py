"""Sets agents up to report, one module per agent."""

from todoboard.client.connect.claude_code import ClaudeCode
from todoboard.client.connect.codex import Codex
from todoboard.client.connect.gemini_cli import GeminiCli
from todoboard.client.connect.opencode import Opencode
from todoboard.client.connect.setup import AgentSetup

SETUPS: dict[str, AgentSetup] = {setup.name: setup for setup in (ClaudeCode(), Codex(), Opencode(), GeminiCli())}
