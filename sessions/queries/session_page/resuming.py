import re
import shlex

from sessions.models import AgentSession

_COMMANDS = {
    "claude-code": "claude --resume",
    "codex": "codex resume",
    "gemini-cli": "gemini --resume",
    "opencode": "opencode --session",
}
# Someone will paste this into a terminal, and whoever holds a write key chose the name and the folder.
_SESSION_ID = re.compile(r"\w[\w.-]*", re.ASCII)
_FOLDER = re.compile(r"/[^\\'!]*")


def resume_command(session: AgentSession) -> str:
    """The agent's own command for going on with a session, or "" if it has none."""
    root = session.root
    if root.source not in _COMMANDS or not _SESSION_ID.fullmatch(root.name):
        return ""
    command, folder = f"{_COMMANDS[root.source]} {root.name}", root.summary.label("cwd")
    return f"cd {shlex.quote(folder)} && {command}" if _FOLDER.fullmatch(folder) and folder.isprintable() else command
