"""The lists that the server keeps for its todo tools."""

from dataclasses import dataclass

from sessions.models import ApiKey, ListVersion
from sessions.models.todo_lists import list_key
from todoboard.tools.todos import TodoList


@dataclass(frozen=True, slots=True)
class Address:
    """The session that a todo tool call is logged in, and the list that it changes: by default, the agent's own."""

    session: str
    agent: str | None = None
    list_name: str | None = None
    handle: str | None = None


@dataclass(frozen=True, slots=True)
class KeptList:
    """A stored todo list, and where its latest call is logged."""

    todo_list: TodoList
    number: int = 0
    """The number of the latest call on it, or 0 before the first."""
    session: str = ""
    """Where that call is logged."""
    agent: str = ""


def kept_list(key: ApiKey, style: str, address: Address) -> KeptList:
    """Load the current list at an address. If the latest call was erased, the one before it is used."""
    wanted = list_key(
        key.project_id,
        key.user_id,
        style,
        session=address.session,
        agent=address.agent or "",
        name=address.list_name,
        handle=address.handle,
    )
    versions = ListVersion.objects.filter(key=wanted).select_related("event__session").order_by("-number")
    if (latest := versions.first()) is None:
        return KeptList(TodoList())
    record = latest.record or next(filter(None, (version.record for version in versions.iterator(20))), None)
    todo_list = record.todo_list if record else TodoList()
    return KeptList(todo_list, latest.number, latest.event.session.name, latest.event.agent)
