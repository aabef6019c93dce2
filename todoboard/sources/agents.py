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

AGENT_NAMES = ("claude-code", "codex", "opencode", "gemini-cli", "copilot-cli", "cursor", "pi", "qwen-code")
"""In the order that pages and commands offer them. Names are stored with sessions, so none may change."""
PLUGIN_CALL_EVENT = "BeforeCall"
"""What our own plugins send before a call, while edits are held."""


def additional_context(event: str, text: str) -> dict[str, Any]:
    """The hook answer that adds a text to the model's context, in the shape that most agents share."""
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}


def blocking_reason(event: str, text: str) -> dict[str, Any]:
    """The answer to a stop hook that makes the agent go on, with a text as its next prompt."""
    return {"decision": "block", "reason": text}


def denied_permission(reason: str) -> dict[str, Any]:
    """The answer that refuses a call and tells the model why, in the shape that most agents share."""
    decision = {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason}
    return {"hookSpecificOutput": decision}


class Agent:
    """The facts about one agent that commands and pages need. Not a dataclass, which is slow to import."""

    def __init__(
        self,
        *,
        name: str,
        title: str,
        home: tuple[str, ...],
        transcripts: tuple[str, ...] = (),
        moved_transcripts: str = "",
        resume_command: str = "",
        todo_tool_off: bool = False,
        reports_waits: bool = True,
        context_events: tuple[str, ...] = (),
        context_answer: Answer = additional_context,
        stop_event: str | None = None,
        stop_answer: Answer = additional_context,
        extended_turn_field: str = "stop_hook_active",
        call_event: str | None = None,
        refusal_answer: Callable[[str], dict[str, Any]] = denied_permission,
        is_anothers: Callable[[dict[str, Any]], bool] = lambda payload: False,
    ) -> None:
        self.name = name
        """As in `todoboard connect NAME`, and a session's `source`."""
        self.title = title
        """What people call it."""
        self.home = home
        """Where its own folder may be: any number of "$VARIABLE/path", then the default, "~/path"."""
        self.transcripts = transcripts
        """The folders in its home that `todoboard import` searches."""
        self.moved_transcripts = moved_transcripts
        """Where they are instead if a variable is set, as "$VARIABLE/path"."""
        self.resume_command = resume_command
        """The shell command that continues the session `{session}`, if there is one."""
        self.todo_tool_off = todo_tool_off
        """Whether it ships with its todo tool off, for `connect` to switch on."""
        self.reports_waits = reports_waits
        """Whether its hooks say when it waits for a person."""
        self.context_events = context_events
        """The hook events whose answer the model reads on its next request."""
        self.context_answer = context_answer
        self.stop_event = stop_event
        """The hook event that ends a turn, if `stop_answer` can make the agent go on."""
        self.stop_answer = stop_answer
        self.extended_turn_field = extended_turn_field
        """The field of that event's payload that is set if a stop hook has already made this turn go on."""
        self.call_event = call_event
        """The hook event before a call, if `refusal_answer` can refuse it. Held edits need one."""
        self.refusal_answer = refusal_answer
        self.is_anothers = is_anothers
        """Whether a payload comes from another agent, which has run the hooks that it found in this one's settings."""

    def home_path(self) -> str:
        """This user's folder for the agent: the first of `home` whose variable is set. It need not exist."""
        return next(filter(None, map(_expanded, self.home)))

    def home_folder(self) -> Path:
        """`home_path`, for callers that can afford to import `pathlib`."""
        from pathlib import Path

        return Path(self.home_path())

    def transcript_folders(self) -> list[Path]:
        """The folders where it writes this user's transcripts. They need not exist."""
        from pathlib import Path

        moved = _expanded(self.moved_transcripts)
        return [Path(moved)] if moved else [self.home_folder() / folder for folder in self.transcripts]


def _expanded(path: str) -> str:
    """The path with its leading "~" or "$VARIABLE" replaced. Empty if that variable is not set."""
    if path.startswith("$"):
        variable, _, rest = path[1:].partition("/")
        path = os.path.join(root, rest) if (root := os.environ.get(variable)) else ""
    return os.path.expanduser(path)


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
