"""A LangChain agent that knows nothing of todoboard. Arguments: the session, then its prompts."""

import subprocess
import sys

from langchain.agents import create_agent
from langchain.agents.middleware import TodoListMiddleware
from langgraph.checkpoint.memory import InMemorySaver
from openinference.instrumentation.langchain import LangChainInstrumentor
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
LangChainInstrumentor().instrument(tracer_provider=provider)

scout = create_agent("openai:scripted", middleware=[TodoListMiddleware()], name="scout")


def shell(command: str) -> str:
    """Run a command."""
    return subprocess.getoutput(command)


def delegate(task: str) -> str:
    """Hand a task to another agent."""
    return scout.invoke({"messages": [("user", task)]})["messages"][-1].text


agent = create_agent(
    "openai:scripted", [shell, delegate], middleware=[TodoListMiddleware()], checkpointer=InMemorySaver()
)
for prompt in sys.argv[2:]:
    agent.invoke({"messages": [("user", prompt)]}, {"configurable": {"thread_id": sys.argv[1]}})
provider.shutdown()
