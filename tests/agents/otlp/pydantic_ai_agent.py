"""A pydantic-ai agent that knows nothing of todoboard. Arguments: the session, then its prompts."""

import subprocess
import sys

from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from pydantic_ai import Agent, ModelRetry

provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)
Agent.instrument_all()

agent = Agent("openai-chat:scripted", name="builder")
scout = Agent("openai-chat:scripted", name="scout")


@agent.tool_plain
@scout.tool_plain
def todo_write(todos: list[dict[str, str]]) -> str:
    if [todo["status"] for todo in todos].count("in_progress") > 1:
        raise ModelRetry("Only one step may be in progress.")
    return "Saved."


@agent.tool_plain
def shell(command: str) -> str:
    return subprocess.getoutput(command)


@agent.tool_plain
async def delegate(task: str) -> str:
    return (await scout.run(task)).output


history = None
for prompt in sys.argv[2:]:
    history = agent.run_sync(prompt, conversation_id=sys.argv[1], message_history=history).all_messages()
provider.shutdown()
