"""Limits on what leaves this machine, as chosen at `todoboard connect`. Standard library only."""

from __future__ import annotations

import os
import re

from todoboard.client import settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Mapping
    from typing import Any

    from todoboard.events.types import RawEvent

# Named one by one, so that a tool we do not know is withheld.
PLAN_TOOLS = frozenset({
    "todo", "todo_write", "todowrite", "write_todos", "update_plan", "manage_todo_list", "update_todo_list",
    "taskcreate", "taskupdate", "tasklist", "taskget",
    "todo_add", "todo_update", "todo_list", "todo_clear",
    "write_plan", "add_todo", "update_todo_status", "update_todo_statuses", "remove_todo",
    "tracker_create_task", "tracker_update_task", "tracker_add_dependency",
})  # fmt: skip

# Likewise, a field that is not named here stays at home.
_WITHOUT_CONTENT = frozenset({
    "session", "agent", "type", "id", "at", "feed", "yields_to",
    "source", "repository", "branch", "model", "user", "host", "tags", "parent_call_id", "forked_from",
    "role", "usage", "call_id", "tool", "is_error", "exit_code", "parent_list", "state", "kind",
    "refused", "wait_id", "blocking", "reminder", "failed", "background",
    "sha", "replaces", "made_by", "committed_at", "has_other_changes",
})  # fmt: skip


class Privacy:
    """The saved limits on what is sent.

    `folders` limits reporting to sessions inside them. Without `content`, only plans and call names are sent.
    """

    def __init__(self, folders: Iterable[str] = (), *, content: bool = True) -> None:
        self.folders = list(folders)
        self.content = content
        self._plan_calls: set[tuple[object, ...]] = set()

    @classmethod
    def load(cls) -> Privacy:
        return cls.of(settings.load())

    @classmethod
    def of(cls, saved: Mapping[str, Any]) -> Privacy:
        return cls(saved.get("folders", ()), content=saved.get("content", True))

    def allows(self, folder: str | None) -> bool:
        """Whether a session that works in `folder` may be reported. Under a limit, an unknown folder may not."""
        if not self.folders:
            return True
        if not folder or "\0" in folder or not os.path.isabs(folder):
            return False
        return _canonical(folder).startswith(tuple(map(_canonical, self.folders)))

    def filter(self, events: Iterable[RawEvent]) -> Iterator[RawEvent]:
        """Remove from events the content that may not be sent.

        A result does not name its tool, so pass it to the same object that saw its call.
        """
        for event in events:
            yield event if self.content or self._is_about_the_plan(event) else _without_content(event)

    def _is_about_the_plan(self, event: RawEvent) -> bool:
        call = (event.get("session"), event.get("agent"), event.get("call_id"))
        if event.get("type") != "tool_call":
            return event.get("type") == "tool_result" and call in self._plan_calls
        if _without_server(str(event.get("tool"))) in PLAN_TOOLS or _is_sql_on_todos(event):
            self._plan_calls.add(call)
            return True
        self._plan_calls.discard(call)
        return False


def _is_sql_on_todos(call: RawEvent) -> bool:
    """Copilot CLI keeps its plan with the `sql` tool, which it may also use for other data."""
    arguments = call.get("input")
    if call.get("tool") != "sql" or not isinstance(arguments, dict) or "description" not in arguments:
        return False
    return re.search(r"(?i)\btodo(?:s|_deps)\b", str(arguments.get("query"))) is not None


def _without_server(tool: str) -> str:
    """Clients prefix an MCP tool with its server. Where no `__` marks the end of that name, only ours is known."""
    return re.sub(r"^(?:mcp_)?todoboard[_-]", "", tool.lower().rpartition("__")[2])


def _canonical(folder: str) -> str:
    return os.path.join(os.path.normcase(os.path.realpath(folder)), "")


def _without_content(event: RawEvent) -> RawEvent:
    kept = {name: value for name, value in event.items() if name in _WITHOUT_CONTENT}
    kind = event.get("type")
    if kind == "session" and event.get("cwd") and not kept.get("repository"):
        from todoboard.events.repositories import repository_at

        kept["repository"] = repository_at(str(event["cwd"]))
    elif kind == "message":
        kept.update(text="", withheld=True)
    elif kind in ("tool_call", "tool_result"):
        kept["withheld"] = True
        if event.get("output") is not None or event.get("data") is not None:
            kept["output"] = ""  # The call is still a finished one.
    return kept
