"""The code behind `connect` and `disconnect`, which edits agents' settings. Each agent has a module with a `SETUP`."""

from todoboard.client.connect.setup import AgentSetup
from todoboard.sources.agents import AGENT_NAMES, load

SETUPS: dict[str, AgentSetup] = {name: load(name, "todoboard.client.connect.{}", "SETUP") for name in AGENT_NAMES}
