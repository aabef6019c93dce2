"""The real frameworks, with a scripted model."""

import pytest
from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from pydantic_ai import Agent
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

from tests.support.events import todos
from todoboard.client.toolkit import TodoToolkit
from todoboard.client.toolkit.langchain import TodoMiddleware
from todoboard.client.toolkit.pydantic_ai import Todos

REFUSED = [{"todos": "?"}] * 3
SCRIPT = [{"todos": todos("> A", "B")}, *REFUSED, {"todos": todos("x A", "> B")}]


async def test_pydantic_ai():
    requests, script = [], iter(SCRIPT)

    def model(messages, info):
        requests.append((messages, info))
        arguments = next(script, None)
        return ModelResponse([ToolCallPart("todo_write", arguments) if arguments else TextPart("Done")])

    toolkit = TodoToolkit()
    result = await Agent(FunctionModel(model), instructions="Be brief.", capabilities=[Todos(toolkit)]).run("Go")

    assert [(todo.content, todo.status) for todo in toolkit.todos] == [("A", "completed"), ("B", "in_progress")]
    assert {info.instructions for _, info in requests} == {f"Be brief.\n\n{toolkit.guidance}"}
    messages, info = requests[-1]
    assert info.function_tools[0].parameters_json_schema == toolkit.anthropic_tools()[0]["input_schema"]
    assert messages[-1].parts[-1].content == toolkit.reminder()
    assert str(messages).count("<system-reminder>") == 1
    assert b"system-reminder" not in result.all_messages_json()
    assert result.all_messages()[4].parts[0].outcome == "failed"
    assert Todos(TodoToolkit()).restore(result.all_messages()) == toolkit.todos


class ScriptedChat(BaseChatModel):
    requests: list = []
    offered: list = []
    _llm_type = "scripted"

    def bind_tools(self, tools, **options):
        self.offered = tools
        return self

    def _generate(self, messages, stop=None, run_manager=None, **options):
        turn = len(self.requests)
        self.requests.append(messages)
        calls = [{"name": "todo_write", "args": arguments, "id": f"c{turn}"} for arguments in SCRIPT[turn : turn + 1]]
        return ChatResult(generations=[ChatGeneration(message=AIMessage("" if calls else "Done", tool_calls=calls))])


@pytest.mark.parametrize("awaited", [False, True], ids=["sync", "async"])
async def test_langchain(awaited):
    model, toolkit = ScriptedChat(), TodoToolkit()
    agent = create_agent(model, system_prompt="Be brief.", middleware=[TodoMiddleware(toolkit)])
    prompt = {"messages": [{"role": "user", "content": "Go"}]}
    history = (await agent.ainvoke(prompt) if awaited else agent.invoke(prompt))["messages"]

    assert [(todo.content, todo.status) for todo in toolkit.todos] == [("A", "completed"), ("B", "in_progress")]
    assert {request[0].text for request in model.requests} == {f"Be brief.\n\n{toolkit.guidance}"}
    assert model.offered[0].args_schema == toolkit.anthropic_tools()[0]["input_schema"]
    assert model.requests[-1][-1].text == toolkit.reminder()
    assert model.requests[-1][1:-1] == history[:-1]
    assert [message.status for message in history if message.type == "tool"] == ["success", *["error"] * 3, "success"]
    assert TodoMiddleware(TodoToolkit()).restore(history) == toolkit.todos
