// An AI SDK agent that knows nothing of todoboard. Arguments: the SDK's major version, the session, then its prompts.

import { execSync } from "node:child_process";

import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { detectResources, envDetector } from "@opentelemetry/resources";
import { BatchSpanProcessor, NodeTracerProvider } from "@opentelemetry/sdk-trace-node";
import { z } from "zod";

const [version, sessionId, ...prompts] = process.argv.slice(2);

const provider = new NodeTracerProvider({
  resource: detectResources({ detectors: [envDetector] }),
  spanProcessors: [new BatchSpanProcessor(new OTLPTraceExporter())],
});
provider.register();

const { generateText, registerTelemetry, stepCountIs, tool } = await import(version === "6" ? "ai-6" : "ai");
const { createOpenAI } = await import(version === "6" ? "ai-6-openai" : "@ai-sdk/openai");
if (version !== "6") {
  const { OpenTelemetry } = await import("@ai-sdk/otel");
  const enrichSpan = ({ runtimeContext }) => ({ "gen_ai.conversation.id": runtimeContext?.sessionId });
  registerTelemetry(new OpenTelemetry({ enrichSpan }));
}

function traced(functionId, context) {
  return version === "6"
    ? { experimental_telemetry: { isEnabled: true, functionId, metadata: context } }
    : { runtimeContext: context, telemetry: { functionId, includeRuntimeContext: { sessionId: true } } };
}

const common = { model: createOpenAI().chat("scripted"), stopWhen: stepCountIs(20) };

const todo_write = tool({
  inputSchema: z.object({ todos: z.array(z.object({ content: z.string(), status: z.string() })) }),
  execute: ({ todos }) => {
    if (todos.filter((todo) => todo.status === "in_progress").length > 1) {
      throw new Error("Only one step may be in progress.");
    }
    return "Saved.";
  },
});

const shell = tool({
  inputSchema: z.object({ command: z.string() }),
  execute: ({ command }) => execSync(command, { encoding: "utf8" }),
});

const delegate = tool({
  inputSchema: z.object({ task: z.string() }),
  execute: async ({ task }) =>
    (await generateText({ ...common, ...traced("scout"), tools: { todo_write }, prompt: task })).text,
});

const messages = [];
for (const content of prompts) {
  messages.push({ role: "user", content });
  const tools = { todo_write, shell, delegate };
  const result = await generateText({ ...common, ...traced("builder", { sessionId }), tools, messages });
  messages.push(...(result.responseMessages ?? result.response.messages));
}
await provider.shutdown();
