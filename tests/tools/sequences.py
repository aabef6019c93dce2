"""Sequences of calls, sound and unsound, as a model might make them."""

from datetime import UTC, datetime, timedelta

from hypothesis import strategies as st

from todoboard.events.calls import Call
from todoboard.tools.record import Record
from todoboard.tools.todos import TodoList

START = datetime(2026, 1, 1, tzinfo=UTC)

_TEXTS = st.sampled_from(
    [
        "Run the tests",
        "run the tests.",
        "Run all the tests",
        "Fix login",
        "Écrire 日本語",
        "Error: none found",
        "Two\n[>] lines",
        "[x] Ticked",
        "T1 (open) — Task",
        '{"text": "JSON"}',
        "#1: a",
        " padded ",
    ]
) | st.text(max_size=8)
_JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["todos", "items", "content", "id", "action", "title", "status"]), inner)
    ),
    max_leaves=6,
)


def _fields(required, **optional):
    return st.fixed_dictionaries(required, optional=optional)


def _one_of(words):
    return st.sampled_from(words.split())


class _Nth(int):
    """Stands for the id of one of the list's items, whichever there are by then."""


_IDS = st.integers(0, 3).map(_Nth) | _one_of("1 99")
_STATUS, _TREE_STATUS = _one_of("pending in_progress completed"), _one_of("in_progress done pending cancelled")


def _list_of(tool, field, item):
    return st.tuples(st.just(tool), _fields({field: st.lists(item, max_size=5)}))


# These fit the tools' schemas, though maybe not their rules.
_SOUND_CALLS = {
    "replace": _list_of("todo_write", "todos", _fields({"content": _TEXTS}, status=_STATUS, active_form=_TEXTS)),
    "capped": _list_of("todo", "items", _fields({"text": _TEXTS}, status=_STATUS, id=_one_of("1 2 a"))),
    "priority": _list_of(
        "todowrite",
        "todos",
        _fields(
            {"content": _TEXTS}, status=_STATUS | st.just("cancelled"), priority=_one_of("high low"), reason=_TEXTS
        ),
    ),
    "actions": st.tuples(
        st.just("todo"),
        _fields({"action": _one_of("add add list")}, description=_TEXTS)
        | _fields({"action": _one_of("start start complete"), "id": _IDS}),
    ),
    "tree": st.one_of(
        st.tuples(st.just("todo_add"), _fields({"title": _TEXTS})),
        st.tuples(
            st.just("todo_add"), _fields({"title": _TEXTS, "dependsOn": st.lists(_IDS, max_size=2)}, parentId=_IDS)
        ),
        st.tuples(st.just("todo_update"), _fields({"id": _IDS, "status": _TREE_STATUS})),
        st.tuples(_one_of("todo_list todo_clear"), _fields({}, status=_TREE_STATUS)),
    ),
}


def scripts(style, length=12):
    sound, junk = _SOUND_CALLS[style.name], st.tuples(st.sampled_from(list(style.tools)), _JUNK)
    call = st.integers(0, 5).flatmap(lambda throw: junk if throw == 5 else sound)
    return st.lists(call, min_size=length, max_size=length)


def with_ids(arguments, todo_list):
    if isinstance(arguments, _Nth):
        return todo_list.todos[arguments % len(todo_list.todos)].id if todo_list.todos else "1"
    if isinstance(arguments, dict):
        return {name: with_ids(value, todo_list) for name, value in arguments.items()}
    return [with_ids(value, todo_list) for value in arguments] if isinstance(arguments, list) else arguments


def played(data, style):
    """For each call: the list before it, the call as the log holds it, and the answer."""
    todo_list = TodoList()
    for number, (tool, scripted) in enumerate(data.draw(scripts(style))):
        arguments = with_ids(scripted, todo_list)
        at = START + timedelta(seconds=number)
        answer = style.run(todo_list, tool, arguments, at)
        result = {"output": answer.output, "is_error": answer.is_error, "data": Record.of(style, answer).as_data()}
        yield (
            todo_list,
            Call(call_id=f"c{number}", tool=tool, input=arguments, started_at=at, finished_at=at, **result),
            answer,
        )
        todo_list = answer.todo_list


def outline(todos):
    """What a tool's list and the board's both say, with references as positions."""
    places = {todo.id: place for place, todo in enumerate(todos) if todo.id}
    return [
        (
            todo.content,
            todo.status,
            places.get(todo.parent),
            [places[other] for other in todo.depends_on if other in places],
        )
        for todo in todos
    ]
