"""Recognises our MCP tools and plan handles in what an agent's hooks or transcript report.

MCP tells a server neither the conversation nor the model's call id. What the two reports share is the tool's name,
behind a prefix of the client's, and the plan handle that the first answer gives out.
"""

import re
import secrets
from collections.abc import Iterable

from todoboard.events import feeds
from todoboard.events.calls import Call
from todoboard.plans.dialects.todo_call import TodoCall

SERVER_NAME = "todoboard"
HANDLE_PREFIX = "plan-"
HANDLE = re.compile(rf"{HANDLE_PREFIX}[0-9a-f]{{16}}")

_NOTE = re.compile(rf'This call began a new plan\. Pass \{{\\*"plan\\*": \\*"({HANDLE.pattern})\\*"\}}[^\n]*')
# Claude Code, Codex and Qwen Code; Gemini CLI; and opencode and Copilot CLI, whose prefix is just the server's name.
_MARKED_PREFIX = re.compile(rf"mcp__.+__|mcp_[^_]+_|{SERVER_NAME}(?:__|[_.:/-])")
_ONE_WORD_PREFIX = re.compile(r"[^_]+_")


def new_handle() -> str:
    return HANDLE_PREFIX + secrets.token_hex(8)


def handle_note(handle: str) -> str:
    return f'This call began a new plan. Pass {{"plan": "{handle}"}} with every later call on this list.'


def without_handle_note(output: str) -> str:
    return _NOTE.sub("", output).rstrip() if HANDLE_PREFIX in output else output


def handle_in(call: Call) -> str | None:
    """The handle that a call passed, or else the one that it was given."""
    passed = TodoCall.of(call).arguments.get("plan")
    if isinstance(passed, str) and HANDLE.fullmatch(passed.strip()):
        return passed.strip()
    given: list[str] = _NOTE.findall(call.output)
    return given[-1] if given else None


def is_served_as(seen: str, tool: str) -> bool:
    """Whether an MCP client might show our `tool` under the name `seen`."""
    if not seen.endswith(tool):
        return False
    prefix = seen.removesuffix(tool)
    # Other tools are called `add_todo` and the like.
    return bool(_MARKED_PREFIX.fullmatch(prefix) or (tool != "todo" and _ONE_WORD_PREFIX.fullmatch(prefix)))


def is_echo(seen: str, feed: str, tools: Iterable[str]) -> bool:
    """Whether a call that an agent reported is one that we served by MCP, given that it uses these tools of ours.

    Agent libraries often add no prefix. But a bare `todowrite` is opencode's own tool.
    """
    may_be_bare = feed in feeds.OBSERVED and seen != "todowrite"
    return any(is_served_as(seen, tool) or (may_be_bare and seen == tool) for tool in tools)
