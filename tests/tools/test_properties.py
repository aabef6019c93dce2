from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sessions.actions.todo_tools import ToolRequest, call_tool
from sessions.models import ListVersion
from sessions.projections.rebuild import rebuild
from sessions.queries.todo_lists import Address, kept_list
from tests.tools.sequences import outline, played, scripts, with_ids
from todoboard.events.cleaning import clean
from todoboard.plans.fold import apply_call
from todoboard.plans.plan import Plan
from todoboard.tools.mcp_names import handle_note
from todoboard.tools.style import Settings
from todoboard.tools.styles import STYLES
from todoboard.tools.todos import TodoList
from todoboard.tools.transcript import list_after

HANDLE = "plan-0123456789abcdef"

each_style = pytest.mark.parametrize(
    "style", [kind(Settings(max_items=4)) for kind in STYLES.values()], ids=list(STYLES)
)


def as_mcp_clients_tell_it(call, is_first):
    """With a prefix and the handle, and with neither an error flag nor our structured result."""
    told = replace(call, tool=f"mcp__todoboard__{call.tool}", is_error=False, data=None)
    if is_first:
        blocks = [call.output, handle_note(HANDLE)]
        if len(call.output) % 2:  # As Gemini CLI does.
            blocks = [f"<untrusted_context>\n{block}\n</untrusted_context>" for block in blocks]
        return replace(told, output="\n".join(blocks))
    return replace(told, input=call.input | {"plan": HANDLE}) if isinstance(call.input, dict) else told


@each_style
@settings(max_examples=25)
@given(data=st.data())
def test_no_sequence_of_calls_breaks_a_styles_rules(style, data):
    issued = set()
    for before, _, answer in played(data, style):
        todos = answer.todo_list.todos
        active = [todo for todo in todos if todo.status == "in_progress"]
        assert answer.output
        assert not answer.is_error or answer.todo_list == before
        assert all(todo.content.strip() for todo in todos)
        assert len(active) <= 1 or style.name in ("tree", "priority")
        assert len(todos) <= 4 or style.name != "capped"
        assert all(todo.priority for todo in todos) or style.name != "priority"
        if not style.replaces_list:
            new_ids = [todo.id for todo in todos if not before.find(todo.id)]
            assert issued.isdisjoint(new_ids)
            assert len({todo.id for todo in todos}) == len(todos)
            assert all(answer.todo_list.find(todo.id) for todo in before.todos if todo.is_open)
            assert all({*todo.depends_on, todo.parent} - {None} <= issued for todo in todos)
            issued.update(new_ids)
            for started in (todo for todo in active if before.find(todo.id).status != "in_progress"):
                assert not any(todo.is_open for todo in todos if todo.id in started.depends_on)


@each_style
@settings(max_examples=25)
@given(data=st.data())
def test_the_boards_list_is_the_tools_under_any_tool_name(style, data):
    plan = Plan()
    for _, call, answer in played(data, style):
        plan = apply_call(plan, replace(call, tool="renamed")).plan
        assert outline(plan.todos) == outline(answer.todo_list.todos)
        assert [step.priority for step in plan.todos] == [todo.priority for todo in answer.todo_list.todos]


@each_style
@settings(max_examples=25)
@given(data=st.data())
def test_the_board_reads_the_same_list_from_an_agents_transcript_alone(style, data):
    plan = Plan()
    for number, (_, call, answer) in enumerate(played(data, style)):
        plan = apply_call(plan, as_mcp_clients_tell_it(call, is_first=number == 0)).plan
        assert outline(plan.todos) == outline(answer.todo_list.todos)


@each_style
@settings(max_examples=25)
@given(data=st.data())
def test_a_transcript_rebuilds_the_list_exactly(style, data):
    _, calls, answers = zip(*played(data, style), strict=True)
    assert list_after(calls, style) == answers[-1].todo_list
    told = [as_mcp_clients_tell_it(call, is_first=number == 0) for number, call in enumerate(calls)]
    assert list_after(told, style) == answers[-1].todo_list


@each_style
def test_the_stored_board_is_the_tools_list_after_each_call_and_after_a_rebuild(style, team):
    key, names = team.submission().key, iter(range(10**6))

    @given(data=st.data())
    @settings(max_examples=4)
    def check(data):
        address, todo_list = Address(f"s{next(names)}"), TodoList()
        for tool, scripted in data.draw(scripts(style, length=8)):
            arguments = with_ids(scripted, todo_list)
            todo_list = call_tool(key, ToolRequest(style, tool, clean(arguments), address, "tool")).todo_list
            assert outline(team.session(address.session).plan.todos) == outline(todo_list.todos)
        ListVersion.objects.all().delete()
        rebuild(team.session(address.session))
        assert outline(team.session(address.session).plan.todos) == outline(todo_list.todos)
        assert kept_list(key, style.name, address).todo_list == todo_list

    check()
