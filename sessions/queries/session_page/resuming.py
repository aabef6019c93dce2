"""The shell command that continues a session in its agent."""

import re
import shlex

from sessions.models import AgentSession
from todoboard.sources.agents import all_agents

# Someone will paste this into a terminal, and whoever holds a write key chose the name and the folder.
_SESSION_ID = re.compile(r"\w[\w.-]*", re.ASCII)
_FOLDER = re.compile(r"/[^\\'!]*")


def resume_command(session: AgentSession) -> str:
    """The agent's own command for going on with a session, or "" if it has none."""
    root = session.root
    agent = all_agents().get(root.source)
    if not agent or not agent.resume_command or not _SESSION_ID.fullmatch(root.name):
        return ""
    command, folder = agent.resume_command.format(session=root.name), root.summary.label("cwd")
    return f"cd {shlex.quote(folder)} && {command}" if _FOLDER.fullmatch(folder) and folder.isprintable() else command
