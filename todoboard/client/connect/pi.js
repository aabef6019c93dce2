// Written by `todoboard connect pi`, which replaces this file. `todoboard disconnect pi` removes it.
// It hands Pi's events to `todoboard hook`, which redacts and spools them.
// With feedback or the second look on, the hook may answer with words for the model.
// With --remote it passes on the board's messages and stops, and with --hold-edits it asks the hook before a call.
import { Relay, checkHold, holdsEdits, runHook } from "./shared.js";

const ONLY_LOOKS = new Set(["read", "grep", "find", "ls", "todo"]);

export default function (pi) {
  const running = new Map();
  let queue = Promise.resolve();
  let isBusy = false;
  let isExtended = false;

  // `pick` gives the event to forward, if any. Hooks run one at a time, since each takes its time from the clock.
  function forward(name, pick = (event) => event) {
    pi.on(name, async (original, { sessionManager, cwd }) => {
      try {
        const event = pick(original);
        if (!event) return;
        const input = JSON.stringify({
          session_id: sessionManager.getSessionId(),
          transcript_path: sessionManager.getSessionFile(),
          cwd,
          // A turn that the person cut short gets no answer, which would start it again.
          hook_event_name: ["aborted", "error"].includes(event.last_message?.stopReason) ? null : name,
          stop_hook_active: isExtended,
          event,
        });
        const printed = await (queue = queue.then(() => runHook(input)).catch(() => ""));
        if (name === "agent_end") isExtended = Boolean(printed);
        if (!printed) return;
        const content = JSON.parse(printed).hookSpecificOutput.additionalContext;
        pi.sendMessage({ customType: "todoboard", content, display: true }, { deliverAs: "steer", triggerTurn: true });
      } catch {
        // Reporting must never disturb the agent.
      }
    });
  }

  pi.on("tool_call", async ({ toolName, input }, { sessionManager, cwd, ui }) => {
    if (!holdsEdits() || ONLY_LOOKS.has(toolName)) return;
    const session = { session_id: sessionManager.getSessionId(), transcript_path: sessionManager.getSessionFile() };
    await queue;
    const { refusal, warning } = await checkHold({ ...session, cwd, tool_name: toolName, tool_input: input });
    if (warning) ui.notify(warning, "warning");
    if (refusal) return { block: true, reason: refusal };
  });

  forward("session_start");
  forward("session_shutdown");
  forward("agent_start", (event) => {
    isBusy = true;
    return event;
  });
  forward("agent_end", ({ type, messages }) => {
    isBusy = false;
    running.clear();
    const { stopReason, errorMessage } = messages.findLast((message) => message.role === "assistant") ?? {};
    return { type, last_message: { stopReason, errorMessage } };
  });
  forward("message_end", (event) => ["user", "assistant"].includes(event.message.role) && event);
  forward("tool_execution_start", (event) => {
    running.set(event.toolCallId, event);
    return event;
  });
  forward("tool_execution_end", (event) => {
    const args = running.get(event.toolCallId)?.args;
    running.delete(event.toolCallId);
    return { ...event, args };
  });
  // A dialog between turns is one that the person opened, so the agent is not waiting.
  forward("ui_prompt_start", (event) => isBusy && { ...event, call: [...running.values()].at(-1) });
  forward("ui_prompt_end", (event) => isBusy && event);

  // Pi has no prompts of its own, and one extension cannot answer another's dialog.
  let context;
  const relay = new Relay(async ({ action, words }) => {
    if (action === "message") pi.sendUserMessage(words, { deliverAs: "steer" });
    else if (context.isIdle()) return false;
    else context.abort();
    return true;
  });

  function listen(current, is_idle) {
    context = current;
    relay.send({ op: "listen", session: current.sessionManager.getSessionId(), cwd: current.cwd, is_idle });
  }

  pi.on("session_start", (_, current) => listen(current, false));
  pi.on("agent_start", (_, current) => listen(current, false));
  // An approval must not start a turn again that the person has stopped.
  pi.on("agent_end", ({ messages }, current) => listen(current, !isExtended && messages.at(-1)?.stopReason === "stop"));
  pi.on("session_shutdown", () => relay.stop());
}
