"""The list of the agents that report live, and `Agent`, the description of one.

Everything else about an agent is found from its name. For "my-agent", that is:

- `sources/my_agent/__init__.py`, whose `AGENT` describes it;
- `sources/my_agent/hooks.py`, whose `translate` turns a hook payload into events;
- `sources/my_agent/transcript.py`, whose `READER` reads its transcripts;
- `client/connect/my_agent.py`, whose `SETUP` edits its settings.

The hook loads this module and one description on every tool call, so both import next to nothing.
"""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from pathlib import Path
    from typing import Any

    Answer = Callable[[str, str], dict[str, Any]]
    """Builds the JSON that a hook prints, from the hook event's name and a text for the model."""

AGENT_NAMES = ("claude-code", "codex", "opencode", "gemini-cli")
"""In the order that pages and commands offer them. Names are stored with sessions, so none may change."""


def additional_context(event: str, text: str) -> dict[str, Any]:
    """The hook answer that adds a text to the model's context, in the shape that most agents share."""
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}


class Agent:
    """The facts about one agent that commands and pages need. Not a dataclass, which is slow to import."""

    def __init__(
        self,
        *,
        name: str,
        title: str,
        home: tuple[str, ...],
        transcripts: tuple[str, ...] = (),
        resume_command: str = "",
        todo_tool_off: bool = False,
        context_events: tuple[str, ...] = (),
        context_answer: Answer = additional_context,
        stop_event: str | None = None,
        stop_answer: Answer = additional_context,
    ) -> None:
        self.name = name
        """As in `todoboard connect NAME`, and a session's `source`."""
        self.title = title
        """What people call it."""
        self.home = home
        """Where its own folder may be: any number of "$VARIABLE/path", then the default, "~/path"."""
        self.transcripts = transcripts
        """The folders in its home that `todoboard import` searches."""
        self.resume_command = resume_command
        """The shell command that continues the session `{session}`, if there is one."""
        self.todo_tool_off = todo_tool_off
        """Whether it ships with its todo tool off, for `connect` to switch on."""
        self.context_events = context_events
        """The hook events whose answer the model reads on its next request."""
        self.context_answer = context_answer
        self.stop_event = stop_event
        """The hook event that ends a turn, if `stop_answer` can make the agent go on."""
        self.stop_answer = stop_answer

    def home_folder(self) -> Path:
        """This user's folder for the agent: the first of `home` whose variable is set. It need not exist."""
        from pathlib import Path

        *overrides, default = self.home
        for override in overrides:
            variable, _, rest = override.removeprefix("$").partition("/")
            if root := os.environ.get(variable):
                return Path(root, rest).expanduser()
        return Path(default).expanduser()

    def transcript_folders(self) -> list[Path]:
        """The folders where it writes this user's transcripts. They need not exist."""
        return [self.home_folder() / folder for folder in self.transcripts]


def agent_named(name: str) -> Agent:
    """The description of one of `AGENT_NAMES`. No other agent's is loaded."""
    agent: Agent = load(name, "todoboard.sources.{}", "AGENT")
    return agent


def all_agents() -> dict[str, Agent]:
    """Every agent's description, by name."""
    return {name: agent_named(name) for name in AGENT_NAMES}


def load(name: str, module: str, attribute: str) -> Any:
    """Import an attribute from one of an agent's modules. `{}` in `module` stands for the agent's package name."""
    if name not in AGENT_NAMES:
        raise KeyError(name)
    return getattr(__import__(module.format(name.replace("-", "_")), fromlist=[attribute]), attribute)
